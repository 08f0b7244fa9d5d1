"""`glossogen serve`, `mcp` and `report`."""

from typer import Typer

commands = Typer()
