"""Commands for people who write scenarios."""

from typer import Typer

commands = Typer()
