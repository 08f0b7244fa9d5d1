"""Planning, driving, resuming and replaying runs."""
