"""A game as `reset` and `step`, for training and for other tools. It plays the same engine as a run."""
