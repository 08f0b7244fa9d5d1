"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunDir = Annotated[Path, Argument(metavar="RUN_DIR", help="A run's folder.", show_default=False)]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
