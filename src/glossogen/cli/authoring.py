"""Commands for people who write scenarios."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from glossogen.cli.flags import Json
from glossogen.support.errors import InputError
from glossogen.support.text import counted

if TYPE_CHECKING:
    from glossogen.testing.validation.findings import Finding

commands = Typer()

_STYLES = {"error": "red", "warning": "yellow", "advice": ""}


@commands.command()
def new_scenario(
    name: Annotated[str, Argument(metavar="NAME", help="A lowercase identifier, such as reactor_purge.")],
    target_dir: Annotated[Path, Option(metavar="DIR", help="Where its folder is made.")] = Path(),
    glossogen_ref: Annotated[
        str | None,
        Option(metavar="REF", help="Depend on glossogen at this URL, or this git ref of the installed one."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a package with a small working scenario and its tests."""
    import shlex

    from glossogen.cli.output import command, print_json, say
    from glossogen.testing.validation.scaffold import install_command, write_package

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


@commands.command()
def validate(
    target: Annotated[
        str,
        Argument(metavar="TARGET", help="An installed scenario, or a package's folder, such as ./my-game."),
    ],
    as_json: Json = False,
) -> None:
    """Check a scenario by playing every preset. It needs no key."""
    from glossogen.testing.validation import validate_target

    _report(target, validate_target(target), as_json=as_json)


@commands.command()
def lint_prompts(
    folder: Annotated[Path, Argument(metavar="DIR", help="Searched for prompts/ folders.")] = Path(),
    as_json: Json = False,
) -> None:
    """Check prompt templates against the code that names them, without running it."""
    from glossogen.testing.validation import linting

    count, findings = linting.lint_prompts(folder)
    if not (count or findings):
        raise InputError(f"{folder}: there is no prompts/ folder with .jinja templates in or under it.")
    _report(counted(count, "template"), findings, as_json=as_json)


def _report(subject: str, findings: Sequence["Finding"], *, as_json: bool) -> None:
    from glossogen.cli.output import print_json, say

    errors, warnings = (sum(each.severity == kind for each in findings) for kind in ("error", "warning"))
    if as_json:
        print_json({"passed": not errors, "findings": findings})
    else:
        for each in findings:
            when = f" ({each.when})" if each.when else ""
            say(f"{each.severity}: {each.place}: {each.problem}{when}", _STYLES[each.severity])
            say(f"  {each.mend}")
        counts = [counted(n, noun) for n, noun in ((errors, "error"), (warnings, "warning")) if n]
        say(f"{subject}: {', '.join(['failed' if errors else 'passed', *counts])}.", "bold")
    if errors:
        raise Exit(1)
