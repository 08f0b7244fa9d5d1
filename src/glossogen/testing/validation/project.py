"""Checking a scenario's package as a folder, with no install."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.metadata import EntryPoint
from typing import Any

from glossogen.catalog.projects import CLASS_PATH, Project, folder_of, normalized
from glossogen.catalog.scenarios import (
    GROUP,
    is_built_in,
    provider_of,
    scenario_entry_points,
)
from glossogen.testing.validation.findings import Finding, place_of
from glossogen.testing.validation.wheels import check_wheel

SCENARIO_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")

_FROM_AN_INDEX = re.compile(r"\s*glossogen(?![\w.-])[^@]*", re.IGNORECASE)


def name_holder(name: str, package: str) -> str | None:
    """Who has this name for a scenario already, if that is not `package` itself."""
    point = scenario_entry_points().get(name)
    if point is None or normalized(provider_of(point)) == normalized(package):
        return None
    return "a built-in scenario" if is_built_in(point) else f"the installed package {provider_of(point)}"


class CheckedProject(Project):
    @contextmanager
    def importable(self) -> Iterator[None]:
        """The folder's code is what gets imported, and not an installed copy; afterwards it is forgotten."""
        packages = {point.module.partition(".")[0] for point in self.entry_points} - {"glossogen"}

        def take_modules() -> dict[str, Any]:
            names = [name for name in sys.modules if name.partition(".")[0] in packages]
            return {name: sys.modules.pop(name) for name in names}

        modules, path = take_modules(), list(sys.path)
        sys.path[:0] = map(str, self.source_roots)
        invalidate_caches()
        try:
            yield
        finally:
            sys.path[:] = path
            take_modules()
            sys.modules.update(modules)

    def check(self) -> Iterator[Finding]:
        if not self.declared:
            mend = f'Under [project.entry-points."{GROUP}"], add name = "package.scenario:Class".'
            yield Finding(self.pyproject.name, "it declares no scenario.", mend)
        for group, name, value in self.declared:
            yield from self._check_entry(group, name, value)
        for point in self.entry_points:
            yield from self._check_package(point)
        if any(_FROM_AN_INDEX.fullmatch(each) for each in self.setting([], "project", "dependencies")):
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
        if holder := name_holder(name, self.setting("", "project", "name")):
            yield Finding(place, f"the name {name!r} is taken by {holder}.", "Choose another.")
        if not CLASS_PATH.fullmatch(value):
            yield Finding(place, f"{value!r} does not name a class.", 'Write "package.scenario:Class".')
        elif not folder_of(EntryPoint(name, value, group), self.source_roots):
            yield Finding(
                place, f"the module of {value!r} is not in this folder or its src/.", "Correct the name."
            )

    def _check_package(self, point: EntryPoint) -> Iterator[Finding]:
        source_root = next(root for root in self.source_roots if folder_of(point, [root]))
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
