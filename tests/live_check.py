"""`make test-live`: two rounds and a fork on each real provider whose key is set. It costs money."""

import os
import subprocess
import sys

import pytest

from glossogen.journal.reader import read_run
from glossogen.models.provider_registry import PROVIDERS
from glossogen.providers.endpoints import models_to_try, read_environment

# Read on import, before the fixtures hide every key.
ENVIRONMENT = dict(os.environ) | read_environment()


def glossogen(*arguments):
    command = [sys.executable, "-m", "glossogen", *map(str, arguments), "--max-tokens", "200000"]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("provider", PROVIDERS)
def test_two_rounds_and_a_fork(provider, tmp_path):
    own_choice = f"LIVE_MODEL_{provider.upper().replace('-', '_')}"
    usual = next((ref.model for ref in models_to_try(provider, ENVIRONMENT)), None)
    if not (model := ENVIRONMENT.get(own_choice, usual)):
        record = PROVIDERS[provider]
        wanted = record.key_variables[0] if record.small_model else f"{record.url_variable} and {own_choice}"
        pytest.skip(f"{provider}: set {wanted}")
    game = "prisoners_dilemma", "--config", "knobs_default", "round_count=2"
    glossogen("run", *game, "--provider", provider, "--model", model)
    (source,) = (tmp_path / "runs/prisoners_dilemma").glob("*/")
    changed_prompt = "agents.player_a.extra_instructions=Keep your messages short."
    glossogen(
        "resume-at-round",
        "--source-run-dir",
        source,
        "--round-start",
        2,
        "--runs-dir",
        "forks",
        changed_prompt,
    )
    for folder in (source, *(tmp_path / "forks/prisoners_dilemma").glob("*/")):
        events = read_run(folder).events
        assert sum(event.event_type == "round_result_recorded" for event in events) == 2
        assert any(getattr(event, "tool_calls", None) and event.round_number == 2 for event in events)
        assert "StaleThinkingError" not in {getattr(event, "error_type", None) for event in events}
