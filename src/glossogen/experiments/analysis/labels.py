"""Changing a run's labels."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from glossogen.journal.folders import read_labels
from glossogen.support.storage import write_atomically
from glossogen.support.text import without_surrogates


def change_labels(folder: Path, add: Sequence[str] = (), remove: Collection[str] = ()) -> list[str]:
    before = read_labels(folder)
    after = [each for each in dict.fromkeys([*before, *map(without_surrogates, add)]) if each not in remove]
    if after != before:
        write_atomically(folder / "labels.json", json.dumps(after))
    return after
