"""Whoever sits in a seat or judges: models, programs and people."""
