"""`glossogen gym`."""

from typer import Typer

commands = Typer(help="Test, calibrate and gate live agents.", no_args_is_help=True)
