"""Sweeps: a grid of runs from one file, played here or on a cluster."""
