"""What a sweep asked for when it was last run, kept so that a page can show its progress."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from glossogen.experiments.analysis.superseded import SWEEPS_FOLDER
from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically


class Outline(BaseModel):
    runs: int
    group_by: list[str]
    metrics: list[str]
    max_cost: float | None = None


def lock_of(runs_dir: Path, name: str) -> Path:
    """Held while the sweep is being run."""
    return runs_dir / SWEEPS_FOLDER / f".{name}.lock"


def workers_lock_of(runs_dir: Path, name: str) -> Path:
    """Held by the sweep's worker processes, which outlive a killed sweep until their last replies are in."""
    return runs_dir / SWEEPS_FOLDER / f".{name}.lock.workers"


def write_outline(runs_dir: Path, name: str, outline: Outline) -> None:
    write_atomically(_path(runs_dir, name), outline.model_dump_json(indent=1))


def read_outline(runs_dir: Path, name: str) -> Outline | None:
    """None for a sweep that was last run by a release that kept none."""
    path = _path(runs_dir, name)
    try:
        return Outline.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        raise InputError(f"{path}: the file is damaged. Delete it, or run that sweep again.") from error


def _path(runs_dir: Path, name: str) -> Path:
    return runs_dir / SWEEPS_FOLDER / f"{name}.outline.json"
