"""Reading a file as text, and writing one so that a crash never leaves half of it."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic_core import from_json, to_json

from glossogen.support.errors import InputError
from glossogen.support.text import decode_file


def write_atomically(path: Path, text: str) -> None:
    """Readers see the old file or the new one, never part of either."""
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_rows(path: Path) -> list[dict[str, Any]]:
    """The objects of a JSON Lines file, without any whose write was cut short."""
    rows = []
    for line in path.read_bytes().removeprefix(BOM_UTF8).splitlines() if path.exists() else ():
        try:
            rows.append(from_json(line))  # Like `to_json`, and unlike orjson, it takes NaN and Infinity.
        except ValueError:
            continue
    return [row for row in rows if isinstance(row, dict)]


def write_rows(path: Path, rows: Iterable[object]) -> None:
    """Replace a JSON Lines file whole."""
    write_atomically(path, "".join(to_json(row).decode() + "\n" for row in rows))


def append_rows(path: Path, rows: Sequence[object]) -> None:
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        after_a_torn_line = file.read(1) not in (b"", b"\n")
        lines = b"".join(to_json(row) + b"\n" for row in rows)
        file.write(b"\n" + lines if after_a_torn_line else lines)
        file.flush()
        os.fsync(file.fileno())


def read_text(path: Path) -> str:
    """A file that a person saved. Raises `InputError`, naming it."""
    try:
        return decode_file(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}:{line}: this line is not UTF-8. It may be in a Windows code page, which cannot be told "
            "from another. Save the file as UTF-8."
        ) from error
