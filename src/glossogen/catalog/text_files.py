"""Knobs whose text a user keeps in a file. The text is read at once, so the log holds it and not the path."""

import re
from pathlib import Path
from typing import Any

from glossogen.support.errors import InputError
from glossogen.support.user_files import read_prompt

TEXT_KNOBS = ("extra_instructions", "system_prompt")
_FILE_NAME = re.compile(r"@?(\S+\.(?:md|txt))")


def with_files_read(value: Any, folder: Path, name: str = "", read: list[Path] | None = None) -> Any:
    """`value`, with the text in place of each `{file: PATH}` under such a knob.

    Paths start at `folder`, and are added to `read`.
    """
    if isinstance(value, list):
        return [with_files_read(item, folder, name, read) for item in value]
    is_text_knob = name.rpartition(".")[2] in TEXT_KNOBS
    if is_text_knob and isinstance(value, str) and (file := _FILE_NAME.fullmatch(value)):
        raise InputError(
            f"{name} is {value!r}, and agents would be told just that. For the file's text, write "
            f"{name}.file={file[1]}, or in a file {{file: {file[1]}}}."
        )
    if not isinstance(value, dict):
        return value
    if is_text_knob and set(value) == {"file"}:
        path = folder / str(value["file"])
        if read is not None:
            read.append(path)
        return read_prompt(path)
    return {key: with_files_read(item, folder, str(key), read) for key, item in value.items()}
