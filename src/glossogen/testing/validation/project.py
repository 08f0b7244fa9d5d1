"""A scenario's package as a folder, read from its `pyproject.toml` with no install."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any, Self

from glossogen.catalog.scenarios import (
    GROUP,
    is_built_in,
    is_scenario_group,
    provider_of,
    scenario_entry_points,
)
from glossogen.support.documents import Document, read_document
from glossogen.support.errors import InputError
from glossogen.testing.validation.findings import Finding, place_of
from glossogen.testing.validation.wheels import check_wheel, normalized, setting

SCENARIO_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")

_VALUE = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_FROM_AN_INDEX = re.compile(r"\s*glossogen(?![\w.-])[^@]*", re.IGNORECASE)


def folder_of(point: EntryPoint, search_path: Iterable[str | Path]) -> Path | None:
    """The folder of its module, found without importing anything."""
    module = Path(*point.value.partition(":")[0].strip().split("."))
    files = (Path(root, each) for root in search_path for each in (f"{module}.py", module / "__init__.py"))
    return next((file.resolve().parent for file in files if file.is_file()), None)


def name_holder(name: str, package: str) -> str | None:
    """Who has this name for a scenario already, if that is not `package` itself."""
    point = scenario_entry_points().get(name)
    if point is None or normalized(provider_of(point)) == normalized(package):
        return None
    return "a built-in scenario" if is_built_in(point) else f"the installed package {provider_of(point)}"


@dataclass(frozen=True)
class Project:
    root: Path
    pyproject: Document

    @classmethod
    def read(cls, target: Path) -> Self:
        root = (target.parent if target.name == "pyproject.toml" else target).resolve()
        if not root.is_dir():
            raise InputError(f"{target}: no such folder.")
        if not (root / "pyproject.toml").is_file():
            raise InputError(f"{target}: it has no pyproject.toml. Name the folder that does.")
        return cls(root, read_document(place_of(root / "pyproject.toml")))

    @property
    def entry_points(self) -> list[EntryPoint]:
        """Those that can be loaded, even from the wrong group."""
        points = (
            EntryPoint(name, value, group) for group, name, value in self._declared if _VALUE.fullmatch(value)
        )
        return [point for point in points if folder_of(point, self._source_roots)]

    @property
    def _declared(self) -> list[tuple[str, str, str]]:
        groups = self._setting({}, "project", "entry-points")
        return [
            (group, name, str(value).replace(" ", ""))
            for group in filter(is_scenario_group, groups)
            for name, value in self._setting({}, "project", "entry-points", group).items()
        ]

    @property
    def _source_roots(self) -> list[Path]:
        named = [
            self._setting("", "tool", "setuptools", "package-dir", ""),
            *self._setting([], "tool", "setuptools", "packages", "find", "where"),
            *(
                Path(each).parent
                for each in self._setting([], "tool", "hatch", "build", "targets", "wheel", "packages")
            ),
        ]
        return list(dict.fromkeys(self.root / each for each in ("src", *named)))

    def _setting(self, default: Any, *keys: str) -> Any:
        return setting(self.pyproject.data, default, *keys)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """The folder's code is what gets imported, and not an installed copy; afterwards it is forgotten."""
        packages = {point.module.partition(".")[0] for point in self.entry_points} - {"glossogen"}

        def take_modules() -> dict[str, Any]:
            names = [name for name in sys.modules if name.partition(".")[0] in packages]
            return {name: sys.modules.pop(name) for name in names}

        modules, path = take_modules(), list(sys.path)
        sys.path[:0] = map(str, self._source_roots)
        invalidate_caches()
        try:
            yield
        finally:
            sys.path[:] = path
            take_modules()
            sys.modules.update(modules)

    def check(self) -> Iterator[Finding]:
        if not self._declared:
            mend = f'Under [project.entry-points."{GROUP}"], add name = "package.scenario:Class".'
            yield Finding(self.pyproject.name, "it declares no scenario.", mend)
        for group, name, value in self._declared:
            yield from self._check_entry(group, name, value)
        for point in self.entry_points:
            yield from self._check_package(point)
        if any(_FROM_AN_INDEX.fullmatch(each) for each in self._setting([], "project", "dependencies")):
            yield Finding(
                self.pyproject.place(("project", "dependencies")),
                "glossogen is not on PyPI, so an installer may fetch a stranger's package of that name.",
                'Leave it out, or write "glossogen @ URL".',
                "warning",
            )

    def _check_entry(self, group: str, name: str, value: str) -> Iterator[Finding]:
        place = self.pyproject.place(("project", "entry-points", *group.split("."), name))
        if group != GROUP:
            yield Finding(
                place, f"{name} is in the entry-point group {group}, which is not read.", f"Use {GROUP}."
            )
        if not SCENARIO_NAME.fullmatch(name):
            yield Finding(place, f"{name!r} is not a lowercase identifier.", "Name it like reactor_purge.")
        if holder := name_holder(name, self._setting("", "project", "name")):
            yield Finding(place, f"the name {name!r} is taken by {holder}.", "Choose another.")
        if not _VALUE.fullmatch(value):
            yield Finding(place, f"{value!r} does not name a class.", 'Write "package.scenario:Class".')
        elif not folder_of(EntryPoint(name, value, group), self._source_roots):
            yield Finding(
                place, f"the module of {value!r} is not in this folder or its src/.", "Correct the name."
            )

    def _check_package(self, point: EntryPoint) -> Iterator[Finding]:
        source_root = next(root for root in self._source_roots if folder_of(point, [root]))
        folder = folder_of(point, [source_root])
        assert folder
        init = folder / "__init__.py"
        if not init.is_file():
            yield Finding(
                place_of(init), "it is missing.", "Keep the scenario in a package, with an empty one."
            )
        elif init.read_bytes().removeprefix(b"\xef\xbb\xbf").strip():
            problem = "it is not empty, and it runs whenever events.py is imported to read a log."
            yield Finding(place_of(init), problem, "Move what it holds to another module.")
        if source_root.resolve().is_relative_to(self.root) and folder.is_relative_to(source_root):
            yield from check_wheel(self.pyproject, self.root, source_root, folder)
