"""`glossogen gym new-check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def new_check(folder: Annotated[Path, Argument(help="A new folder. Its name becomes the check's.")]) -> None:
    """Start a Python check from a template."""
    import shlex

    from glossogen.cli.shared.output import command, say
    from glossogen.gym.new_check import write_check

    write_check(folder)
    say(f"Wrote {folder}. Next:\n  pip install -e {shlex.quote(str(folder.resolve()))}")
    say(f"  {command('gym', 'validate', folder / 'scenario.json')}")
