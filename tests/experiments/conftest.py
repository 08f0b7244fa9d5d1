import json
from pathlib import Path

import pytest

from tests.testing.conftest import installed, package  # noqa: F401

GAME = {
    "name": "game",
    "scenario": "prisoners_dilemma",
    "config": "knobs_default",
    "knobs": {"round_count": 2},
}


@pytest.fixture
def sweep(cli):
    """Run a small sweep, changed by `settings`, and get its JSON."""

    def run(*flags, **settings):
        spec = {name: value for name, value in (GAME | settings).items() if value is not None}
        Path("sweep.json").write_text(json.dumps(spec, indent=1))
        return cli("sweep", "sweep.json", "--json", "--plot", "figure.svg", *flags)

    return run
