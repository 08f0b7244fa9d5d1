"""What several commands have in common: flags, printing, and playing a run in the terminal."""
