"""Makes a package's folder look installed, so that `importlib.metadata` finds its entry points."""

import os
import sys
from collections.abc import Iterator
from importlib import invalidate_caches
from importlib.metadata import Distribution, DistributionFinder, EntryPoint, entry_points
from pathlib import Path
from typing import Self

from glossogen.catalog.projects import CLASS_PATH, Project, normalized
from glossogen.support.errors import InputError


class FolderDistribution(Distribution, DistributionFinder):
    """It also serves as the finder, first on `sys.meta_path`, and so hides any installed copy."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._project = Project.read(folder)
        self._name: str = self._project.setting(self._project.root.name, "project", "name")

    def mount(self) -> None:
        if not (points := self._project.entry_points):
            raise InputError(f"{self.folder}: no scenario is both declared and there. Run validate on it.")
        for point in points:
            if holder := self._holder_of(point):
                raise InputError(f"{self.folder}: scenario {point.name!r} clashes with {holder}.")
        sys.path[:0] = map(str, self._project.source_roots)
        sys.meta_path.insert(0, self)
        invalidate_caches()

    def _holder_of(self, point: EntryPoint) -> str | None:
        """Describes the scenario or module that this entry point would clash with, if there is one."""
        for rival in entry_points(group=point.group, name=point.name):
            if isinstance(rival.dist, FolderDistribution):
                return f"the one in {rival.dist.folder}"
            if rival.dist and normalized(rival.dist.name) != normalized(self._name):
                return f"one of that name in the package {rival.dist.name}"
        package = point.module.partition(".")[0]
        imported = getattr(sys.modules.get(package), "__file__", None)
        if imported and not Path(imported).resolve().is_relative_to(self._project.root):
            return f"the module {package}, which this process has imported from {imported}"
        return None

    def read_text(self, filename: str) -> str | None:
        if filename == "METADATA":
            return f"Name: {self._name}\nVersion: {self._project.setting('0', 'project', 'version')}\n"
        return "\n".join(self._entry_point_lines()) if filename == "entry_points.txt" else None

    def _entry_point_lines(self) -> Iterator[str]:
        for group in self._project.setting({}, "project", "entry-points"):
            yield f"[{group}]"
            for name, value in self._project.setting({}, "project", "entry-points", group).items():
                if CLASS_PATH.fullmatch(str(value).replace(" ", "")):
                    yield f"{name} = {value}"

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return self._project.root / path

    def find_distributions(self, context: DistributionFinder.Context | None = None) -> list[Self]:
        wanted = context and context.name
        return [self] if not wanted or normalized(wanted) == normalized(self._name) else []

    def find_spec(self, *_: object) -> None:
        """Its modules are found through `sys.path`."""
