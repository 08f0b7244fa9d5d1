"""Arguments and terminal output. Each command has the module of its own name."""
