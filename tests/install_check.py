"""Install as a stranger would, and use it from outside the checkout. Run it with `make test-install`.

It needs a package index, so it is not among the default tests. The git install takes the last commit.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from contextlib import closing
from pathlib import Path

import pytest

from glossogen.catalog.scenarios import scenario_entry_points
from tests.support.brains import brisk_cooperator
from tests.support.server import ModelServer

CHECKOUT = Path(__file__).parents[1]
UV = os.environ.get("UV", CHECKOUT / ".tools/bin/uv")
SWEEP = """\
name: noise
scenario: container_yard_stacking
config: knobs_default
provider: builtin
model: reference
knobs: {round_count: 2}
grid: {channel_noise_level: [0, 0.1]}
seeds: [1, 2]
metrics: [round_success]
"""
PETTINGZOO = """\
from glossogen.environment.pettingzoo_env import PettingZooEnv
from pettingzoo.test import api_test
api_test(PettingZooEnv("veyru", knobs={"round_count": 1}), num_cycles=10)
"""


def run(*words, expect=0):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(params=["wheel", "git"])
def glossogen(request, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("VIRTUAL_ENV", "PYTHON", "PYTEST"))]:
        monkeypatch.delenv(name)
    source = f"git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", CHECKOUT)
        (source,) = Path("dist").glob("*.whl")
    run(UV, "venv", "--python", sys.executable, "clean")
    run(UV, "pip", "install", "--compile-bytecode", "--python", "clean/bin/python", source)
    return tmp_path / "clean/bin/glossogen"


def test_a_clean_install_works(glossogen):
    for name in scenario_entry_points():
        assert ": complete" in run(glossogen, "run", name, "--config", "knobs_default", "round_count=1")
    assert "cc-028-protocol-test" in run(glossogen, "gym", "demo")
    Path("noise.yaml").write_text(SWEEP)
    assert "round_success" in run(glossogen, "sweep", "noise.yaml")

    veyru = next(Path("runs/veyru").iterdir())
    assert "'.[metrics-ml]'" in run(glossogen, "evaluate", veyru, "--metrics", "perplexity", expect=1)
    assert "'.[cluster]'" in run(
        glossogen, "sweep", "noise.yaml", "--scheduler", "tcp://127.0.0.1:9", expect=2
    )

    with subprocess.Popen(
        [glossogen, "serve", "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            address = next(
                found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+", line))
            )
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"veyru" in direct.open(f"{address}/api/g/local/runs", timeout=60).read()
            assert b"field_observer" in direct.open(f"{address}/runs/veyru/{veyru.name}", timeout=60).read()
        finally:
            server.terminate()

    check_a_new_scenario(glossogen)


@pytest.mark.parametrize("glossogen", ["wheel"], indirect=True)
def test_the_adapters_work_with_their_extras(glossogen):
    python = glossogen.with_name("python")
    assert "glossogen dictionary" in run(python, CHECKOUT / "examples/signalling/learn.py")
    assert "'.[pettingzoo]'" in run(python, "-c", PETTINGZOO, expect=1)
    (wheel,) = Path("dist").glob("*.whl")
    run(UV, "pip", "install", "--python", python, f"{wheel}[inspect,pettingzoo]")
    assert "Passed API test" in run(python, "-c", PETTINGZOO)
    server = ModelServer()
    server.brain = brisk_cooperator
    with closing(server), pytest.MonkeyPatch.context() as patched:
        for name, value in server.environment.items():
            patched.setenv(name, value)
        task = ["glossogen/prisoners_dilemma", "-T", "seeds=1", "-T", "knobs={round_count: 1}"]
        model = ["--model", "anthropic/claude-sonnet-4-6", "-M", "streaming=false", "--max-tokens", "1000"]
        run(
            glossogen.with_name("inspect"),
            "eval",
            *task,
            *model,
            "--max-retries",
            "0",
            "--log-format",
            "json",
        )
    (log,) = Path("logs").glob("*.json")
    assert json.loads(log.read_text())["results"]["scores"][0]["metrics"]["mean"]["value"] == 1


def check_a_new_scenario(glossogen):
    pytest_script = glossogen.with_name("pytest")
    assert not pytest_script.exists()
    run(glossogen, "new-scenario", "reactor_purge", "--target-dir", ".")
    assert run(glossogen, "validate", "./reactor-purge") == "./reactor-purge: passed.\n"
    assert run(glossogen, "lint-prompts", "reactor-purge") == "2 templates: passed.\n"
    run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", "its-dist", "reactor-purge")
    shutil.rmtree("reactor-purge/reactor_purge")
    (wheel,) = Path("its-dist").glob("*.whl")
    run(UV, "pip", "install", "--python", "clean/bin/python", f"{wheel}[test]")

    run(glossogen, "run", "reactor_purge", "--config", "knobs_default")
    events = map(json.loads, next(Path("runs").rglob("reactor_purge.jsonl")).read_text().splitlines())
    assert [each["success"] for each in events if each["event_type"] == "round_result_recorded"] == [True] * 5
    assert "3 passed" in run(pytest_script, "reactor-purge")
