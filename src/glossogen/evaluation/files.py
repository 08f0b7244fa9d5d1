"""Files that users write or edit for metrics."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from glossogen.authoring.documents import read_document
from glossogen.models.errors import InputError

T = TypeVar("T")


def read_as(shape: type[T], path: Path) -> T:
    """Raises `InputError`, with the line of each fault."""
    document = read_document(path)
    try:
        return TypeAdapter(shape).validate_python(document.data)
    except ValidationError as error:
        raise InputError(
            *(
                ": ".join(filter(None, [document.place(at), ".".join(map(str, at)), f"{fault['msg']}."]))
                for fault in error.errors()
                for at in [fault["loc"]]
            )
        ) from error
