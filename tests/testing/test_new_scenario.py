import json
import os
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from glossogen.testing import scaffold
from glossogen.testing.validation import determinism

REPOSITORY = Path(__file__).parents[2]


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


def test_its_wheel_runs_in_a_clean_environment(tmp_path):
    """The one test that needs a package index, unless uv's cache has all that it asks for."""
    uv = os.environ.get("UV") or shutil.which("uv") or shutil.which("uv", path=REPOSITORY / ".tools/bin")
    if not uv:
        pytest.skip("needs uv, which `make test` provides")
    scripts = tmp_path / "clean" / "bin"
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))
    }

    def run(*words):
        done = subprocess.run(words, capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def side_by_side(*commands):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda words: run(*words), commands))

    def install(*words):
        run(uv, "pip", "install", "--python", scripts / "python", *words)

    run(uv, "venv", "--python", sys.executable, scripts.parent)
    locked = run(uv, "export", "--project", REPOSITORY, "--frozen", "--no-dev", "--no-emit-project")
    Path("locked.txt").write_text(locked)
    install("--requirements", "locked.txt", REPOSITORY)
    assert not (scripts / "pytest").exists()

    run(scripts / "glossogen", "new-scenario", "reactor_purge", "--target-dir", ".")
    validated, linted, _ = side_by_side(
        (scripts / "glossogen", "validate", "./reactor-purge"),
        (scripts / "glossogen", "lint-prompts", "reactor-purge"),
        (uv, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", "reactor-purge"),
    )
    assert (validated, linted) == ("./reactor-purge: passed.\n", "2 templates: passed.\n")
    shutil.rmtree("reactor-purge/reactor_purge")
    install(f"{next(Path('dist').glob('*.whl'))}[test]")

    _, tested = side_by_side(
        (scripts / "glossogen", "run", "reactor_purge", "--config", "knobs_default"),
        (scripts / "pytest", "-p", "no:anyio", "reactor-purge"),
    )
    events = map(json.loads, next(Path("runs").rglob("reactor_purge.jsonl")).read_text().splitlines())
    assert [each["success"] for each in events if each["event_type"] == "round_result_recorded"] == [True] * 5
    assert "3 passed" in tested
