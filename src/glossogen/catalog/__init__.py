"""Finding scenarios and presets, and reading the files that users write."""
