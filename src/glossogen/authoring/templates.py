"""Prompt templates: plain text, where an undefined name is an error."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template


@cache
def environment(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(folder, encoding="utf-8-sig"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


@cache
def _first_of(folder: Path, names: tuple[str, ...]) -> Template:
    template = environment(folder).select_template(names)
    # Jinja copies the globals for each rendering, and copies a dict faster than its own ChainMap.
    template.globals = dict(template.globals)
    return template


def render(folder: Path, names: Sequence[str], variables: Mapping[str, object]) -> str:
    """Render the first of `names` that exists in `folder`."""
    return _first_of(folder, tuple(names)).render(variables).strip()
