"""Writing a page as a file."""

from pathlib import Path

from glossogen.cli.shared.output import say
from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically


def write_report(path: Path, html: str) -> None:

    if path.suffix.lower() not in (".html", ".htm"):  # A slip must not overwrite a log.
        raise InputError(f"{path}: a report's name ends in .html.")
    try:
        write_atomically(path, html)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error
    say(str(path))
