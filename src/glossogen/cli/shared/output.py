"""Printing. Progress goes to stderr and results to stdout; what an agent wrote is only ever text.

Rich is slow to load, and JSON and piped text need none of it, so it is imported where it is used.
"""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pydantic_core import to_jsonable_python

from glossogen.catalog.scenario_folders import with_folder_flags

if TYPE_CHECKING:
    from rich.console import Console

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WIDTH_IN_A_PIPE = 200


def printable(text: str) -> str:
    """With control characters spelled out, so that they cannot move the cursor or restyle the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _WIDTH_IN_A_PIPE
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def say(text: str = "", style: str = "", *, stderr: bool = False, wrap: bool = False) -> None:
    """On a terminal, `wrap` breaks lines between words. A command to be pasted must not be wrapped."""
    stream = sys.stderr if stderr else sys.stdout
    try:
        if (style or wrap) and stream.isatty():
            print_to(console(stderr=stderr), text, style, wrap=wrap)
        else:
            print(printable(text), file=stream)
    except OSError:
        if not stderr:  # Progress that nobody can read must not end a paid run.
            raise


def print_to(terminal: "Console", text: str, style: str, *, wrap: bool) -> None:
    from rich.text import Text

    lines = printable(text).split("\n")
    if wrap:
        lines = [_wrapped(line, terminal) for line in lines]
    terminal.print(Text("\n".join(lines), style), soft_wrap=True)


def _wrapped(line: str, terminal: "Console") -> str:
    """What runs over from an indented line is indented further, so that it cannot pass for a new one."""
    from rich.text import Text

    words = line.lstrip(" ")
    margin = len(line) - len(words)
    hanging = min(margin + 4, terminal.width // 2) if margin else 0
    pieces = Text(words).wrap(terminal, max(terminal.width - max(margin, hanging), 1))
    return " " * margin + f"\n{' ' * hanging}".join(piece.plain.rstrip() for piece in pieces)


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[str]],
    right: Sequence[int] = (),
    whole: Sequence[int] = (),
) -> None:
    """The columns in `whole` hold names, which are not broken over lines."""
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headers))
    for index, header in enumerate(headers):
        table.add_column(
            header, justify="right" if index in right else "left", overflow="fold", no_wrap=index in whole
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    out = console()
    with out.capture() as captured:
        out.print(Padding.indent(table, 2))
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def command(*words: object) -> str:
    """A command line that can be pasted into a shell."""
    return with_folder_flags(*words)
