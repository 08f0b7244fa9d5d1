"""Printing. Progress goes to stderr and results to stdout; what an agent wrote is only ever text."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Sequence

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WIDTH_IN_A_PIPE = 200


def printable(text: str) -> str:
    """With control characters spelled out, so that they cannot move the cursor or restyle the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _WIDTH_IN_A_PIPE
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    stream = sys.stderr if stderr else sys.stdout
    if style and stream.isatty():
        console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)
    else:
        print(printable(text), file=stream)


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[int] = ()) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headers))
    for index, header in enumerate(headers):
        table.add_column(header, justify="right" if index in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    out = console()
    with out.capture() as captured:
        out.print(Padding.indent(table, 2))
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def command(*words: object) -> str:
    """A command line that can be pasted into a shell."""
    return shlex.join(["glossogen", *map(str, words)])
