"""Deciding whether a reply passes."""
