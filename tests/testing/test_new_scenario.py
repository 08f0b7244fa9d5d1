import json
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from glossogen.testing.validation import determinism, scaffold


def dependencies(folder):
    return tomllib.loads(Path(folder, "pyproject.toml").read_text())["project"]["dependencies"]


def test_it_writes_a_small_package_that_asks_no_index_for_glossogen(cli):
    assert cli("new-scenario", "reactor_purge", "--target-dir", ".").code == 0
    source = Path("reactor-purge/reactor_purge")
    files = {
        "__init__.py",
        "scenario.py",
        "events.py",
        "reference.py",
        "knobs_default.json",
        "README.md",
        "prompts",
    }
    assert {path.name for path in source.iterdir()} == files
    assert sum(len(path.read_text().splitlines()) for path in source.glob("*.py")) < 80
    assert dependencies("reactor-purge") == []


@pytest.mark.parametrize(
    "name", ["Reactor", "reactor-purge", "../up", "2fast", "class", "json", "jinja2", "veyru"]
)
def test_a_name_that_would_not_work_is_refused(cli, tmp_path, name):
    outcome = cli("new-scenario", name)
    assert (outcome.code, list(tmp_path.iterdir())) == (2, [])
    assert name in outcome.err


@pytest.mark.parametrize("name", ["round", "seat", "none", "lever_pulled"])
def test_a_name_that_the_starter_uses_itself_still_works(cli, monkeypatch, name):
    monkeypatch.setattr(determinism, "HASH_SEEDS", ())
    assert cli("validate", f"./{cli('new-scenario', name, '--json').json['folder']}").code == 0


def test_nothing_is_overwritten(cli, package):
    package.write("scenario.py", "mine")
    assert cli("new-scenario", "reactor_purge").code == 2
    assert package.path("scenario.py").read_text() == "mine"


def test_a_ref_needs_a_known_repository(cli, monkeypatch):
    url = "git+https://example.org/glossogen"
    assert "Give a whole URL" in cli("new-scenario", "first", "--glossogen-ref", "v1").err
    cli("new-scenario", "first", "--glossogen-ref", f"{url}@v1")
    origin = json.dumps({"url": url.removeprefix("git+"), "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    monkeypatch.setattr(scaffold, "distribution", lambda _: SimpleNamespace(read_text=lambda _: origin))
    cli("new-scenario", "second", "--glossogen-ref", "v2")
    cli("new-scenario", "third")
    pinned = [dependencies(folder) for folder in ("first", "second", "third")]
    assert pinned == [[f"glossogen @ {url}@{ref}"] for ref in ("v1", "v2", "abc")]
