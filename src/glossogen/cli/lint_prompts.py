"""`glossogen lint-prompts`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from glossogen.cli.shared.findings import print_findings
from glossogen.cli.shared.flags import Json
from glossogen.support.errors import InputError
from glossogen.support.text import counted
from glossogen.testing.validation import linting


def lint_prompts(
    folder: Annotated[Path, Argument(metavar="DIR", help="Searched for prompts/ folders.")] = Path(),
    as_json: Json = False,
) -> None:

    count, findings = linting.lint_prompts(folder)
    if not (count or findings):
        raise InputError(f"{folder}: there is no prompts/ folder with .jinja templates in or under it.")
    print_findings(counted(count, "template"), findings, as_json=as_json)
