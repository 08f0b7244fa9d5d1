"""`glossogen gym`. Each command is the function of its own name in the module of that name."""

from importlib import import_module

from typer import Typer

from glossogen.cli.gym import bus

_NAMES = (
    *("demo", "init", "run", "report", "calibrate", "compare", "gate", "review", "regrade"),
    *("scenarios", "validate", "new_check", "agent"),
)

commands = Typer(no_args_is_help=True)
for _name in _NAMES:
    commands.command()(getattr(import_module(f"glossogen.cli.gym.{_name}"), _name))
commands.add_typer(bus.commands, name="bus")
