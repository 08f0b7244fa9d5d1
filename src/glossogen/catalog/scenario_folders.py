"""Packages that are used from their folders, with no install.

The folders are named in the environment, so that every process that this one starts uses them too.
"""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from glossogen.support.errors import InputError

VARIABLE = "GLOSSOGEN_SCENARIOS"


def folders_in_use() -> tuple[Path, ...]:
    named = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    return tuple(dict.fromkeys(Path(each).expanduser().resolve() for each in named))


def add_folders(folders: Sequence[Path]) -> bool:
    """Whether any was new to this process."""
    if not folders:
        return False
    roots = [folder.expanduser().resolve() for folder in folders]
    if split := next((root for root in roots if os.pathsep in str(root)), None):
        raise InputError(f"--scenarios: {split}: a folder's path cannot hold {os.pathsep!r}.")
    any_new = _mount(roots)
    os.environ[VARIABLE] = os.pathsep.join(dict.fromkeys(map(str, (*folders_in_use(), *roots))))
    return any_new


def mount_folders() -> None:
    """Make those that the environment names look installed."""
    add_folders(folders_in_use())


def with_folder_flags(*words: object) -> str:
    """A command line that can be pasted into a shell, and that uses the same folders."""
    flags = (word for folder in folders_in_use() for word in ("--scenarios", os.path.relpath(folder)))
    return shlex.join(["glossogen", *flags, *map(str, words)])


def _mount(roots: Sequence[Path]) -> bool:
    from glossogen.catalog.folder_distribution import FolderDistribution

    mounted = {each.folder for each in sys.meta_path if isinstance(each, FolderDistribution)}
    new = [root for root in dict.fromkeys(roots) if root not in mounted]
    for root in new:
        try:
            FolderDistribution(root).mount()
        except InputError as error:
            raise InputError(*(f"--scenarios or {VARIABLE}: {each}" for each in error.problems)) from error
    return bool(new)
