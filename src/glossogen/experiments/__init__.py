"""Sweeps and their analysis."""
