"""Knobs whose text a user keeps in a file. The text is read at once, so the log holds it and not the path."""

from pathlib import Path
from typing import Any

from glossogen.support.user_files import read_prompt

TEXT_KNOBS = ("extra_instructions", "system_prompt")


def with_files_read(value: Any, folder: Path, name: str = "", read: list[Path] | None = None) -> Any:
    """`value`, with the text in place of each `{file: PATH}` under such a knob.

    Paths start at `folder`, and are added to `read`.
    """
    if isinstance(value, list):
        return [with_files_read(item, folder, name, read) for item in value]
    if not isinstance(value, dict):
        return value
    if name.rpartition(".")[2] in TEXT_KNOBS and set(value) == {"file"}:
        path = folder / str(value["file"])
        if read is not None:
            read.append(path)
        return read_prompt(path)
    return {key: with_files_read(item, folder, str(key), read) for key, item in value.items()}
