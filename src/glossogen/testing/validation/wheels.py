"""Whether a wheel would hold a scenario's files, read from the packaging settings without building one.

An editable install hides such a fault: it shows only when someone else installs the package.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pathspec import GitIgnoreSpec

from glossogen.catalog.projects import normalized, setting
from glossogen.support.documents import Document
from glossogen.testing.validation.findings import Finding

T = TypeVar("T")

_NEEDED = (".py", ".json", ".jinja")
# These backends pack all of a package's folder, except what is listed under these keys.
_EXCLUDED_AT = {
    "flit_core": (),
    "pdm": ("tool", "pdm", "build", "excludes"),
    "poetry": ("tool", "poetry", "exclude"),
    "uv_build": ("tool", "uv", "build-backend", "wheel-exclude"),
}


@dataclass(frozen=True)
class _Build:
    """Each backend's method returns how to get a file into the wheel, or None if it is already packed."""

    settings: dict[str, Any]
    root: Path
    source_root: Path
    folder: Path

    def hatchling(self, file: Path) -> str | None:
        build = setting(self.settings, dict[str, Any](), "tool", "hatch", "build")
        options = build | setting(build, {}, "targets", "wheel")
        top = self.source_root / file.relative_to(self.source_root).parts[0]

        def listed(key: str) -> list[str]:
            return setting(options, [], key)

        if self._is_under(file, list(setting(options, {}, "force-include"))):
            return None
        only = listed("only-include") or listed("packages")
        is_artifact = self._matches(file, listed("artifacts"))
        if only or listed("include"):
            chosen = (
                self._is_under(file, only) if only else is_artifact or self._matches(file, listed("include"))
            )
        else:
            chosen = top.name == normalized(setting(self.settings, "", "project", "name"))
        if not chosen:
            return f'Under [tool.hatch.build.targets.wheel], set packages = ["{self._relative(top)}"].'
        if is_artifact:
            return None
        if self._matches(file, listed("exclude")):
            return "Take them out of hatch's `exclude`."
        if options.get("only-packages") and not file.with_name("__init__.py").exists():
            return "Turn off hatch's `only-packages`."
        if not options.get("ignore-vcs") and self._matches(file, self._ignored_by_git()):
            return "Take them out of .gitignore, or list them in hatch's `artifacts`."
        return None

    def setuptools(self, file: Path) -> str | None:
        options = setting(self.settings, dict[str, Any](), "tool", "setuptools")
        package = self._package_at(self.folder)

        def is_packed(folder: Path) -> bool:
            def matches(*keys: str, otherwise: Sequence[str] = ()) -> bool:
                patterns = setting(options, list[str](), "packages", *keys) or otherwise
                return any(fnmatchcase(self._package_at(folder), each) for each in patterns)

            if isinstance(options.get("packages"), list):
                return matches()
            # By default, setuptools treats prompts/ as a namespace package.
            is_package = setting(options, True, "packages", "find", "namespaces") or folder == self.folder
            return (
                is_package and matches("find", "include", otherwise=["*"]) and not matches("find", "exclude")
            )

        def is_listed_in(key: str) -> bool:
            owners = (each for each in file.parents if each.is_relative_to(self.folder) and is_packed(each))
            return any(
                file in owner.glob(re.sub(r"\*\*$", "**/*", pattern))
                for owner in owners
                for name in (self._package_at(owner), "*")
                for pattern in filter(None, setting(options, list[str](), key, name))
            )

        if not is_packed(self.folder):
            return f"Name {package} among setuptools' packages."
        if file.suffix == ".py":
            return None
        if is_listed_in("exclude-package-data"):
            return "Take them out of [tool.setuptools.exclude-package-data]."
        if is_listed_in("package-data") or (
            options.get("include-package-data", True) and self._in_sdist(file)
        ):
            return None
        return f'Under [tool.setuptools.package-data], set "{package}" = ["*.json", "prompts/**/*.jinja"].'

    def excluding(self, file: Path, keys: Sequence[str]) -> str | None:
        excluded = self._matches(file, setting(self.settings, [], *keys))
        return f"Take them out of {'.'.join(keys)}." if excluded else None

    def _in_sdist(self, file: Path) -> bool:
        requires = setting(self.settings, list[str](), "build-system", "requires")
        by_git = any(normalized(each).startswith("setuptools_scm") for each in requires)
        included = by_git and not self._matches(file, self._ignored_by_git())
        for command, *words in filter(None, map(str.split, _lines(self.root / "MANIFEST.in"))):
            if command.startswith("recursive-"):
                patterns = [f"/{words[0].strip('/')}/**/{each}" for each in words[1:]]
            else:
                patterns = words if command.startswith("global-") else [f"/{each}" for each in words]
            if not command.startswith("#") and self._matches(file, patterns):
                included = command == "graft" or command.endswith("include")
        return included

    def _ignored_by_git(self) -> list[str]:
        """The nearest .gitignore within the repository."""
        for folder in (self.root, *self.root.parents):
            if (folder / ".gitignore").is_file() or (folder / ".git").exists():
                return _lines(folder / ".gitignore")
        return []

    def _package_at(self, folder: Path) -> str:
        return ".".join(folder.relative_to(self.source_root).parts)

    def _relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _matches(self, file: Path, patterns: Sequence[str]) -> bool:
        return GitIgnoreSpec.from_lines(patterns).match_file(self._relative(file))

    def _is_under(self, file: Path, paths: Sequence[str]) -> bool:
        return any(file.is_relative_to(self.root / each.lstrip("/")) for each in paths)


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []


def check_wheel(pyproject: Document, root: Path, source_root: Path, folder: Path) -> Iterator[Finding]:
    build = _Build(pyproject.data, root, source_root, folder)
    backend = setting(pyproject.data, "setuptools", "build-system", "build-backend").partition(".")[0]
    why_left_out: Callable[[Path], str | None]
    if backend == "hatchling":
        why_left_out = build.hatchling
    elif backend == "setuptools" and not any(root.glob("setup.*")):
        why_left_out = build.setuptools
    elif backend in _EXCLUDED_AT:
        why_left_out = partial(build.excluding, keys=_EXCLUDED_AT[backend])
    else:
        problem = f"what {backend} would put in a wheel cannot be read from this file."
        yield Finding(
            pyproject.name, problem, "Build one, and look for the prompts and presets in it.", "warning"
        )
        return
    left_out: dict[str, list[str]] = {}
    for file in sorted(
        file for file in (*folder.glob("*"), *folder.glob("prompts/**/*")) if file.suffix in _NEEDED
    ):
        if mend := why_left_out(file):
            left_out.setdefault(mend, []).append(file.relative_to(folder).as_posix())
    for mend, names in left_out.items():
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        yield Finding(pyproject.name, f"a wheel would lack {', '.join(names[:5])}{more}.", mend)
