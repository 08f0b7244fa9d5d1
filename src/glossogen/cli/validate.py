"""`glossogen validate`."""

from typing import Annotated

from typer import Argument

from glossogen.cli.shared.findings import print_findings
from glossogen.cli.shared.flags import Json
from glossogen.testing.validation import validate_target


def validate(
    target: Annotated[
        str,
        Argument(metavar="TARGET", help="An installed scenario, or a package's folder, such as ./my-game."),
    ],
    as_json: Json = False,
) -> None:

    print_findings(target, validate_target(target), as_json=as_json)
