"""A new folder for a gym: the shipped scenarios, the schemas, and a check to start from."""

from pathlib import Path

from glossogen.gym.library import SCHEMA_FILES, SHIPPED
from glossogen.gym.new_check import check_files
from glossogen.support.errors import InputError

CHECK_FOLDER = Path("verification", "my_check")


def write_starter(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files written, and those that were there already. None is ever overwritten."""
    files = {
        Path("scenarios", path.name): path.read_text("utf-8") for path in (*SHIPPED.values(), *SCHEMA_FILES)
    }
    files |= {CHECK_FOLDER / name: text for name, text in check_files(CHECK_FOLDER.name).items()}
    written, kept = list[Path](), list[Path]()
    for name, text in files.items():
        path = folder / name
        if path.exists():
            kept.append(path)
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}.") from error
        written.append(path)
    return written, kept
