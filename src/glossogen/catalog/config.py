"""From `--config` and `key=value` overrides to validated knobs, with every problem found on the way."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.scenarios import presets_of
from glossogen.catalog.text_files import TEXT_KNOBS, with_files_read
from glossogen.support.documents import (
    MAX_DEPTH,
    Document,
    KeyPath,
    parse_document,
    parse_json_value,
    plain_value,
)
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import without_surrogates
from glossogen.support.validation import explain

COMMAND_LINE = "command line"
_SEAT_KNOB = "model_overrides"


@dataclass
class Config:
    """Knob values as written, and where each came from."""

    name: str
    values: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    overridden: set[str] = field(default_factory=set)
    presets: list[Document] = field(default_factory=list)
    """The `documents` that are shipped presets, and not the user's files."""

    @property
    def chosen(self) -> set[str]:
        """The knobs that the user set, in a file or by an override."""
        return self.overridden.union(*(each.data for each in self.documents if each not in self.presets))

    def place(self, path: KeyPath) -> str:
        if path and path[0] in self.overridden:
            return COMMAND_LINE
        sources = [each for each in reversed(self.documents) if path and path[0] in each.data]
        return sources[0].place(path) if sources else self.documents[-1].name if self.documents else self.name


def load_config(scenario: type[AnyScenario], name: str, option: str = "--config") -> Config:
    """A preset by name, or a file; either may say `extends`."""
    presets = presets_of(scenario)
    config = Config(name.removesuffix(".json") if name in presets else Path(name).name)
    wanted, folder, place = name, Path(), option
    seen: set[Path] = set()
    while wanted is not None:
        path = _locate(str(wanted), folder, presets, place, seen)
        seen.add(path.resolve())
        document = _read_knobs(path, config)
        if path in presets.values():
            document.name = path.stem
            config.presets.append(document)
        config.documents.insert(0, document)
        wanted, folder, place = document.data.pop("extends", None), path.parent, document.place(("extends",))
    for document in config.documents:
        _merge(config.values, deepcopy(document.data))
    return config


def overlay(config: Config, changes: Config) -> None:
    """Change the knobs that `changes` lists, and leave the rest."""
    config.documents += changes.documents
    config.problems += changes.problems
    _merge(config.values, changes.values)


def _read_knobs(path: Path, config: Config) -> Document:
    document = parse_document(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: expected knob names with their values, as in a preset.")
    document.data.pop("$schema", None)
    _rename_agents(document.data)
    document.data = with_files_read(document.data, path.parent)
    config.problems += document.duplicates
    return document


def _locate(name: str, folder: Path, presets: dict[str, Path], place: str, seen: set[Path]) -> Path:
    file, exists = folder / name, False
    with suppress(RuntimeError, OSError):  # No such user's home, or a name that no file can have.
        file = folder / Path(name).expanduser()
        exists = bool(name) and file.exists()
    candidates = [presets.get(name), file if exists else None, presets.get(name.removesuffix(".json"))]
    found = [path for path in candidates if path]
    if fresh := [path for path in found if path.resolve() not in seen]:
        return fresh[0]
    if found:
        raise InputError(f"{place}: extends {name!r}, which leads back here.")
    if Path(name).suffix or len(Path(name).parts) > 1:
        raise InputError(f"{place}: no such file: {file}. The presets are: {', '.join(presets)}.")
    raise InputError(f"{place}: {unknown_name('preset', name, presets)}")


def _rename_agents(values: dict[str, Any]) -> None:
    if "agents" in values:
        _merge(values, {_SEAT_KNOB: values.pop("agents")})


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> None:
    for key, value in changes.items():
        if value and isinstance(value, dict) and isinstance(base.get(key), dict):
            _merge(base[key], value)
        else:
            base[key] = value


def apply_overrides(config: Config, overrides: Sequence[str]) -> None:
    """Each is `knob=value`, as typed. A value is JSON if it reads as JSON, else text."""
    _set_all(config, _parsed(overrides, config.problems))


def set_knobs(config: Config, knobs: Mapping[str, object]) -> None:
    """Dots in a name nest, and `agents.<id>` sets one seat."""
    _set_all(config, plain_value(COMMAND_LINE, dict(knobs)).items())


def _parsed(overrides: Sequence[str], problems: list[str]) -> Iterator[tuple[str, Any]]:
    for override in map(without_surrogates, overrides):
        key, equals, text = (part.strip() for part in override.partition("="))
        if not equals:
            problems.append(f"{COMMAND_LINE}: expected knob=value, without spaces, not {override[:80]!r}.")
        elif key.rpartition(".")[2] in ("model", "judge_model"):  # A model called 3.10 is not the number 3.1.
            yield key, text.strip('"')
        elif key.removesuffix(".file").rpartition(".")[2] in TEXT_KNOBS and not text.startswith(('"', "{")):
            name = key.removesuffix(".file")
            yield name, with_files_read(text if name == key else {"file": text}, Path(), name)
        else:
            try:
                value = parse_json_value(f"{COMMAND_LINE}: {key}", text)
            except InputError as error:
                if text.startswith(("[", "{")):
                    problems.append(str(error).replace(f"{key}:1:", f"{key}:"))
                else:
                    yield key, text
            else:
                yield key, with_files_read(value, Path(), key)


def _set_all(config: Config, changes: Iterable[tuple[str, Any]]) -> None:
    given: set[tuple[str, ...]] = set()
    for key, value in changes:
        path = key.split(".")
        if not all(path) or len(path) > MAX_DEPTH:
            config.problems.append(f"{COMMAND_LINE}: expected knob=value, where {key[:80]!r} names no knob.")
            continue
        knob = (_SEAT_KNOB if path[0] == "agents" else path[0], *path[1:])
        if knob in given:
            config.problems.append(f"{COMMAND_LINE}: duplicate key {key!r}.")
        given.add(knob)
        for part in reversed(knob[1:]):
            value = {part: value}
        config.overridden.add(knob[0])
        _merge(config.values, {knob[0]: value})


def validate_knobs(scenario: type[AnyScenario], config: Config) -> BaseKnobs | None:
    """Adds each fault to `config.problems`. An unknown name is dropped, so that it hides no other fault."""
    knobs_class: type[BaseKnobs] = scenario.knobs_class()
    values = dict(config.values)
    while True:
        try:
            return knobs_class.model_validate(values)
        except ValidationError as error:
            faults = error.errors()
        unknown = [fault for fault in faults if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1]
        for fault in unknown or faults:
            config.problems += _word(fault, knobs_class, config)
        if not unknown:
            return None
        for fault in unknown:
            del values[str(fault["loc"][0])]


def _word(fault: ErrorDetails, knobs_class: type[BaseKnobs], config: Config) -> Iterator[str]:
    if not fault["loc"]:  # A rule between knobs, which is placed at the first of them that the user set.
        for line in fault["msg"].removeprefix("Value error, ").splitlines():
            named = [word for word in re.findall(r"\w+", line) if word in config.values]
            culprits = [word for word in named if word in config.overridden] or named
            yield f"{config.place(tuple(culprits[:1]))}: {line.rstrip('.')}."
        return
    is_missing = fault["type"] == "missing" and len(fault["loc"]) == 1
    can_extend = is_missing and all(each.name != "knobs_default" for each in config.documents)
    advice = ' Give it, or add "extends": "knobs_default".' if can_extend else ""
    yield explain(fault, knobs_class, config.place, "knob") + advice


def preset_knobs(scenario: type[AnyScenario], preset: str) -> BaseKnobs:
    config = load_config(scenario, preset)
    knobs = validate_knobs(scenario, config)
    if knobs is None or config.problems:
        raise InputError(*config.problems)
    return knobs
