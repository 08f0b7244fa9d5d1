"""Measurements over recorded events."""
