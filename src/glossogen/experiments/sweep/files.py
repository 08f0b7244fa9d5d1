"""A copy of a sweep's file, and of those that it names, beside its runs. An export carries it."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from glossogen.catalog.config import load_config
from glossogen.catalog.scenarios import load_scenario
from glossogen.catalog.text_files import with_files_read
from glossogen.experiments.analysis.superseded import kept_files_folder
from glossogen.experiments.sweep.spec import SweepSpec
from glossogen.models.model_settings import with_headers_withheld
from glossogen.support.documents import read_document
from glossogen.support.errors import InputError
from glossogen.support.storage import write_atomically


def keep_sweep_files(source: Path | Mapping[str, Any], spec: SweepSpec, runs_dir: Path) -> None:
    """They keep their places beside one another, so the copy can be run. Headers' values are left out."""
    kept = kept_files_folder(runs_dir, spec.name)
    try:
        kept.mkdir(parents=True, exist_ok=True)
        if not isinstance(source, Path):
            settings = spec.model_dump(mode="json", exclude_defaults=True)
            write_atomically(kept / f"{spec.name}.json", json.dumps(settings, indent=2))
            return
        if not source.is_file() or source.resolve().is_relative_to(kept.resolve()):
            return  # It came through a pipe, or it is the copy that is being run.
        contents = {file.resolve(): content for file, content in _contents(source, spec)}
        root = os.path.commonpath([file.parent for file in contents])
        for file, content in contents.items():
            copy = kept / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
    except OSError as error:
        raise InputError(f"{kept}: the sweep's file cannot be kept here: {error.strerror}.") from error


def _contents(source: Path, spec: SweepSpec) -> Iterator[tuple[Path, bytes]]:
    for file in (source, *_own_configs(source.parent, spec)):
        written, texts = read_document(file).data, list[Path]()
        with_files_read(written, file.parent, read=texts)
        yield from ((each, each.read_bytes()) for each in texts)
        withheld = with_headers_withheld(written)
        yield file, file.read_bytes() if withheld == written else _written_out(withheld, file).encode()


def _own_configs(folder: Path, spec: SweepSpec) -> Iterator[Path]:
    """The user's knob files, with those that they extend."""
    for name in spec.grid.get("scenario", [spec.scenario]):
        for wanted in spec.grid.get("config", [spec.config]):
            if name and wanted and (path := folder / str(wanted)).is_file():
                config = load_config(load_scenario(str(name)), str(path))
                yield from (Path(each.name) for each in config.documents if each not in config.presets)


def _written_out(settings: Mapping[str, Any], file: Path) -> str:
    """JSON is also YAML, and with `=` for `:` it is a TOML value."""
    if file.suffix.lower() != ".toml":
        return json.dumps(settings, indent=2, ensure_ascii=False)
    as_toml = partial(json.dumps, separators=(", ", " = "), ensure_ascii=False)
    return "".join(f"{as_toml(name)} = {as_toml(value)}\n" for name, value in settings.items())
