"""Finding, comparing, drawing and exporting many runs."""
