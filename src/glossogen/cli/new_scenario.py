"""`glossogen new-scenario`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glossogen.cli.shared.flags import Json
from glossogen.cli.shared.output import command, print_json, say
from glossogen.testing.validation.scaffold import install_command, write_package


def new_scenario(
    name: Annotated[str, Argument(metavar="NAME", help="A lowercase identifier, such as reactor_purge.")],
    target_dir: Annotated[Path, Option(metavar="DIR", help="Where its folder is made.")] = Path(),
    glossogen_ref: Annotated[
        str | None,
        Option(metavar="REF", help="Depend on glossogen at this URL, or this git ref of the installed one."),
    ] = None,
    as_json: Json = False,
) -> None:

    folder = write_package(name, target_dir, glossogen_ref)
    steps = [
        shlex.join(["cd", str(folder)]),
        command("validate", "."),
        shlex.join(install_command()),
        command("run", name, "--config", "knobs_default"),
        "pytest",
    ]
    if as_json:
        print_json({"folder": folder, "next_steps": steps})
        return
    say(f"Wrote {folder}. The game is in {name}/scenario.py. Next, with glossogen's environment active:\n")
    for step in steps:
        say(f"  {step}")
