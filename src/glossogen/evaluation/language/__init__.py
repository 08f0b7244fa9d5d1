"""Deciphering a run's messages against what their senders had to say. docs/dictionary.md has the method."""
