"""`glossogen new-scenario`: the files in `starter/`, under a name of the user's."""

import json
import keyword
import os
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from string import Template

from glossogen.support.errors import InputError
from glossogen.testing.validation.project import SCENARIO_NAME, name_holder

_STARTER = Path(__file__).parent / "starter"
_LONGEST_NAME = 60
_NAMES_IN_THE_STARTER = {"base_knobs", "budget", "channel", "field", "knobs", "lever_pulled", "random"}
_NAMES_IN_THE_STARTER |= {"refused", "result", "round", "scenario", "seat", "tool_turn"}

_NO_DEPENDENCY = """\
# Install this package into the environment that has glossogen. It is not listed here because it is not on
# PyPI, where its name could fetch a stranger's code. To depend on it, give a URL: "glossogen @ git+https://...".
dependencies = []"""


def write_package(name: str, target_dir: Path, glossogen_ref: str | None) -> Path:
    folder = target_dir.expanduser() / name.replace("_", "-")
    _check_name(name)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(
            f"{folder} is already there, and was left as it is. Choose another name or --target-dir."
        )
    url = _glossogen_url(glossogen_ref)
    words = {
        "name": name,
        "project": folder.name,
        "Class": _class_name(name),
        "dependencies": f"dependencies = [{json.dumps(f'glossogen @ {url}', ensure_ascii=False)}]"
        if url
        else _NO_DEPENDENCY,
    }
    try:
        for source in _STARTER.rglob("*.in"):
            parts = source.relative_to(_STARTER).with_suffix("").parts
            path = folder.joinpath(
                *({"package": name, "gitignore": ".gitignore"}.get(part, part) for part in parts)
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(source.read_text(encoding="utf-8")).substitute(words), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}.") from error
    return folder


def install_command() -> list[str]:
    """Installs the current folder beside this glossogen. An environment that uv made has no pip."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--editable", ".[test]"]
    return [os.environ.get("UV", "uv"), "pip", "install", "--python", sys.executable, "--editable", ".[test]"]


def _class_name(name: str) -> str:
    plain = "".join(word.capitalize() for word in name.split("_"))
    return plain + "Game" if keyword.iskeyword(plain) or name in _NAMES_IN_THE_STARTER else plain


def _check_name(name: str) -> None:
    if not SCENARIO_NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise InputError(
            f"{name[:80]!r} cannot name a scenario. Use up to {_LONGEST_NAME} lowercase letters, digits and "
            "single underscores, beginning with a letter, as in reactor_purge."
        )
    if holder := name_holder(name, package=name):
        raise InputError(f"the name {name!r} is taken by {holder}. Choose another.")
    spec = find_spec(name)
    if keyword.iskeyword(name) or name in ("tests", *sys.stdlib_module_names) or (spec and spec.origin):
        raise InputError(f"Python already has a use for the name {name!r}. Choose another.")


def _glossogen_url(ref: str | None) -> str | None:
    """Never a bare name, which an installer would look up on PyPI."""
    if ref and "://" in ref:
        return ref
    origin = json.loads(distribution("glossogen").read_text("direct_url.json") or "{}")
    if source := origin.get("vcs_info"):
        return f"{source['vcs']}+{origin['url']}@{ref or source['commit_id']}"
    if ref:
        raise InputError(
            f"--glossogen-ref is {ref!r}, but this glossogen was not installed from git, so its repository "
            f"is unknown. Give a whole URL, git+https://HOST/PATH@{ref}, or leave the option out."
        )
    return None
