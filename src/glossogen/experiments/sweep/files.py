"""A copy of a sweep's file, and of those that it names, beside its runs. An export carries it."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from glossogen.catalog.config import load_config
from glossogen.catalog.scenarios import load_scenario, presets_of
from glossogen.catalog.text_files import with_files_read
from glossogen.experiments.analysis.superseded import kept_files_folder
from glossogen.experiments.sweep.spec import SweepSpec
from glossogen.support.documents import read_document
from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically


def keep_sweep_files(source: Path | Mapping[str, Any], spec: SweepSpec, runs_dir: Path) -> None:
    """They keep their places beside one another, so the copy can be run as it is."""
    kept = kept_files_folder(runs_dir, spec.name)
    try:
        kept.mkdir(parents=True, exist_ok=True)
        if not isinstance(source, Path):
            settings = spec.model_dump(mode="json", exclude_defaults=True)
            write_atomically(kept / f"{spec.name}.json", json.dumps(settings, indent=2))
            return
        files = [each.resolve() for each in (source, *_named_by(source, spec))]
        if files[0].is_relative_to(kept.resolve()):
            return  # It is the copy that is being run.
        root = os.path.commonpath([each.parent for each in files])
        for file in filter(Path.is_file, files):
            copy = kept / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    except OSError as error:
        raise InputError(f"{kept}: the sweep's file cannot be kept here: {error.strerror}.") from error


def _named_by(source: Path, spec: SweepSpec) -> Iterator[Path]:
    """The files of its prompts, and the user's own configs with all that those name."""
    if not source.is_file():
        return
    texts: list[Path] = []
    with_files_read(read_document(source).data, source.parent, read=texts)
    yield from texts
    for name in spec.grid.get("scenario", [spec.scenario]):
        for config in spec.grid.get("config", [spec.config]):
            if name and config and (path := source.parent / str(config)).is_file():
                scenario = load_scenario(str(name))
                presets = presets_of(scenario).values()
                yield from (each for each in load_config(scenario, str(path)).files if each not in presets)
