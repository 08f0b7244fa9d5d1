"""Knobs whose text a user keeps in a file. The text is read at once, so the log holds it and not the path."""

from pathlib import Path
from typing import Any

from glossogen.support.user_files import read_prompt

TEXT_KNOBS = ("extra_instructions", "system_prompt")


def with_files_read(value: Any, folder: Path, name: str = "") -> Any:
    """`value`, with the text in place of each `{file: PATH}` under such a knob. Paths start at `folder`."""
    if isinstance(value, list):
        return [with_files_read(item, folder, name) for item in value]
    if not isinstance(value, dict):
        return value
    if name.rpartition(".")[2] in TEXT_KNOBS and set(value) == {"file"}:
        return read_prompt(folder / str(value["file"]))
    return {key: with_files_read(item, folder, str(key)) for key, item in value.items()}
