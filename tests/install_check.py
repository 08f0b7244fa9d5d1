"""Install as a stranger would, and use it from outside the checkout. Run it with `make test-install`.

It needs a package index, so it is not among the default tests. The git install takes the last commit.
"""

import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from glossogen.catalog.scenarios import scenario_entry_points

CHECKOUT = Path(__file__).parents[1]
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


def run(*words, expect=0):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(params=["wheel", "git"])
def glossogen(request, tmp_path, monkeypatch):
    uv = os.environ.get("UV", CHECKOUT / ".tools/bin/uv")
    for name in ("VIRTUAL_ENV", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    source = f"git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        run(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", CHECKOUT)
        (source,) = Path("dist").glob("*.whl")
    run(uv, "venv", "--python", sys.executable, "clean")
    run(uv, "pip", "install", "--compile-bytecode", "--python", "clean/bin/python", source)
    return tmp_path / "clean/bin/glossogen"


def test_a_clean_install_works(glossogen, monkeypatch):
    for name in scenario_entry_points():
        assert ": complete" in run(glossogen, "run", name, "--config", "knobs_default", "round_count=1")
    run(glossogen, "new-scenario", "reactor_purge", "--target-dir", ".")
    assert "passed" in run(glossogen, "validate", "./reactor-purge")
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
