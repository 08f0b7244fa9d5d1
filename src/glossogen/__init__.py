"""Find out how LLM agents behave when they must work together."""

from importlib import import_module
from typing import TYPE_CHECKING

from glossogen.support.errors import InputError, NoVerdictError

if TYPE_CHECKING:
    from glossogen.api import load_table, run, sweep
    from glossogen.environment.environment import Environment as env

__all__ = ["InputError", "NoVerdictError", "env", "load_table", "run", "sweep"]

if not TYPE_CHECKING:  # A type checker would take it to mean that any name exists.

    def __getattr__(name: str) -> object:
        """Loaded on first use, since every command imports this package."""
        if name == "env":
            return import_module("glossogen.environment.environment").Environment
        if name in __all__:
            return getattr(import_module("glossogen.api"), name)
        raise AttributeError(f"module 'glossogen' has no attribute {name!r}")
