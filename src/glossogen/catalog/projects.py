"""A scenario's package as a folder, read from its `pyproject.toml` with no install."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any, Self, TypeVar

from glossogen.catalog.scenarios import is_scenario_group
from glossogen.support.documents import Document, read_document
from glossogen.support.errors import InputError

T = TypeVar("T")

CLASS_PATH = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def setting(table: Any, default: T, *keys: str) -> T:
    """A nested value, or `default` if there is none of its type. Of a list, only the strings."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    if isinstance(table, list):
        table = [each for each in table if isinstance(each, str)]
    return table if isinstance(table, type(default)) else default


def normalized(project_name: str) -> str:
    return re.sub(r"[-_.]+", "_", project_name).lower()


def folder_of(point: EntryPoint, search_path: Iterable[str | Path]) -> Path | None:
    """The folder of its module, found without importing anything."""
    module = Path(*point.value.partition(":")[0].strip().split("."))
    files = (Path(root, each) for root in search_path for each in (f"{module}.py", module / "__init__.py"))
    return next((file.resolve().parent for file in files if file.is_file()), None)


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
        shown = root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root
        return cls(root, read_document(shown / "pyproject.toml"))

    @property
    def entry_points(self) -> list[EntryPoint]:
        """The declared scenarios whose modules exist, including any that are in a misspelled group."""
        points = (
            EntryPoint(name, value, group)
            for group, name, value in self.declared
            if CLASS_PATH.fullmatch(value)
        )
        return [point for point in points if folder_of(point, self.source_roots)]

    @property
    def declared(self) -> list[tuple[str, str, str]]:
        groups = self.setting({}, "project", "entry-points")
        return [
            (group, name, str(value).replace(" ", ""))
            for group in filter(is_scenario_group, groups)
            for name, value in self.setting({}, "project", "entry-points", group).items()
        ]

    @property
    def source_roots(self) -> list[Path]:
        named = [
            self.setting("", "tool", "setuptools", "package-dir", ""),
            *self.setting([], "tool", "setuptools", "packages", "find", "where"),
            *(
                Path(each).parent
                for each in self.setting([], "tool", "hatch", "build", "targets", "wheel", "packages")
            ),
        ]
        return list(dict.fromkeys(self.root / each for each in ("src", *named)))

    def setting(self, default: Any, *keys: str) -> Any:
        return setting(self.pyproject.data, default, *keys)
