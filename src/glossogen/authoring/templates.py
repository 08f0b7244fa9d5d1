"""Prompt templates: plain text, where an undefined name is an error."""

from collections.abc import Mapping, MutableMapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja copies the globals for each rendering, and copies a dict faster than its own ChainMap."""
        return dict(super().make_globals(d))


@cache
def environment(folder: Path) -> Environment:
    return _Environment(
        loader=FileSystemLoader(folder, encoding="utf-8-sig"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        cache_size=-1,
    )


@cache
def _first_of(folder: Path, names: tuple[str, ...]) -> Template:
    return environment(folder).select_template(names)


def render(folder: Path, names: Sequence[str], variables: Mapping[str, object]) -> str:
    """Render the first of `names` that exists in `folder`."""
    return _first_of(folder, tuple(names)).render(variables).strip()
