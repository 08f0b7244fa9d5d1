"""Starting a package that holds a Python check."""

import re
from pathlib import Path

from glossogen.authoring.templates import render
from glossogen.gym.verify.value_checks import CHECKS_GROUP
from glossogen.support.errors import InputError

_TEMPLATES = Path(__file__).parent / "check_template"


def write_check(folder: Path) -> None:
    name = folder.name.replace("-", "_")
    if not re.fullmatch(r"[a-z](\w*[a-z0-9])?", name, re.ASCII):
        raise InputError(f"{folder.name!r} cannot name a Python module. Use a name such as adds_up.")
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}.") from error
    for file, text in check_files(name).items():
        (folder / file).write_text(text, "utf-8")


def check_files(name: str) -> dict[str, str]:
    files = {"pyproject.toml": "pyproject.toml", "check.py": f"{name}.py", "scenario.json": "scenario.json"}
    return {
        file: render(_TEMPLATES, [f"{template}.jinja"], {"name": name, "group": CHECKS_GROUP}) + "\n"
        for template, file in files.items()
    }
