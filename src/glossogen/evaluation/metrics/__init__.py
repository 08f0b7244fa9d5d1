"""The built-in metrics, and the readings of a run that they share."""
