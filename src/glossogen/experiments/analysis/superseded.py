"""The runs that bear a sweep's name, but that it did not ask for when it was last run."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically

SWEEPS_FOLDER = "sweeps"
"""In the runs folder. It holds each sweep's lock, figure, files and list of superseded runs."""

_SUFFIX = ".superseded.json"


class _Superseded(BaseModel):
    run_ids: list[str]


def kept_files_folder(runs_dir: Path, sweep_name: str) -> Path:
    return runs_dir / SWEEPS_FOLDER / f"{Path(sweep_name).name}.files"


def read_superseded(runs_dir: Path) -> set[str]:
    run_ids: set[str] = set()
    for path in (runs_dir / SWEEPS_FOLDER).glob(f"*{_SUFFIX}"):
        try:
            run_ids.update(_Superseded.model_validate_json(path.read_bytes()).run_ids)
        except ValidationError as error:
            raise InputError(f"{path}: the file is damaged. Delete it, and run that sweep again.") from error
    return run_ids


def write_superseded(runs_dir: Path, sweep_name: str, run_ids: Iterable[str]) -> None:
    path = runs_dir / SWEEPS_FOLDER / f"{sweep_name}{_SUFFIX}"
    if listed := sorted(run_ids):
        write_atomically(path, json.dumps({"run_ids": listed}, indent=1))
    else:
        path.unlink(missing_ok=True)
