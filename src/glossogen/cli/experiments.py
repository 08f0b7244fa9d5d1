"""Commands for many runs at once."""

from typer import Typer

commands = Typer()
