"""Seeded families of tasks, each with a computed answer."""
