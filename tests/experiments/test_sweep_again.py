"""Running a sweep again, after its file, its scenario or its prices have changed."""

import json
from pathlib import Path

import pytest

import glossogen
from glossogen.authoring import templates
from glossogen.journal.reader import read_run
from tests.support.brains import brisk_cooperator, cooperator
from tests.support.server import error
from tests.support.wire import Reply

MODEL = {"provider": "self-hosted", "model": "local-model"}
PURGE = {"scenario": "reactor_purge", "seeds": [1]}


def logs():
    return {path: path.read_bytes() for path in Path("runs").glob("*/*/*.jsonl")}


def notes(outcome):
    return "\n".join(outcome.json["analysis"]["notes"])


@pytest.mark.parametrize("cap", [("--price", "1/1", "--max-cost", 0.003), ("--max-tokens", 3000)])
def test_a_cap_given_late_counts_what_was_spent_before(cap, sweep, server):
    server.brain = lambda request: Reply(brisk_cooperator(request).calls, usage=(990, 10))
    assert sweep(**MODEL, seeds=[1]).code == 0
    paid = len(server.requests)
    assert (sweep(*cap, **MODEL, seeds=[1, 2]).code, len(server.requests)) == (3, paid)


def test_more_rounds_extend_the_runs_and_fewer_play_anew(sweep):
    first, before = sweep(seeds=[1, 2]), logs()
    longer = sweep(seeds=[1, 2], knobs={"round_count": 3})
    assert longer.json["run_ids"] == first.json["run_ids"]
    assert all(logs()[path].startswith(log) for path, log in before.items())
    assert [len(each) for each in glossogen.load_table("round_level").groupby("run_id").groups.values()] == [
        3,
        3,
    ]

    shorter = sweep(seeds=[1, 2])
    assert set(shorter.json["run_ids"]).isdisjoint(first.json["run_ids"])
    assert sweep(seeds=[1, 2]).json["run_ids"] == shorter.json["run_ids"]


def test_a_dry_run_prices_only_the_rounds_that_are_added(sweep, server):
    def calls(rounds):
        return sweep("--dry-run", **MODEL, knobs={"round_count": rounds}).json["low"]["calls"]

    server.brain, two, three = brisk_cooperator, calls(2), calls(3)
    sweep(**MODEL)
    assert (calls(2), calls(3)) == (0, three - two)


def test_a_value_of_the_grid_is_never_changed_on_resume(sweep):
    first = sweep(knobs={}, grid={"round_count": [1]}).json["run_ids"]
    assert sweep(knobs={}, grid={"round_count": [2]}).json["run_ids"] != first
    assert sweep(knobs={}, grid={"round_count": [2, 1]}).json["run_ids"][1:] == first


def test_compaction_that_a_pause_advises_resumes_the_runs(sweep, server):
    server.brain = lambda request: (
        error(400, "maximum context length") if len(request.entries) > 12 else cooperator(request)
    )
    paused = sweep(**MODEL, knobs={"round_count": 4})
    assert (paused.code, "compaction.enabled=true" in paused.err) == (3, True)
    resumed = sweep(**MODEL, knobs={"round_count": 4, "compaction.enabled": True})
    assert (resumed.code, resumed.json["run_ids"]) == (0, paused.json["run_ids"])

    before, roomier = logs(), {"round_count": 4, "compaction.enabled": True, "agent_max_tokens": 999}
    assert "finished before the file changed agent_max_tokens: 1" in notes(sweep(**MODEL, knobs=roomier))
    assert logs() == before


@pytest.mark.parametrize("corrected", [{"channel_noise_level": 0.1}, {}])
def test_every_reader_takes_the_runs_that_were_last_asked_for(corrected, sweep, cli):
    (old,) = sweep(knobs={"round_count": 2, "channel_noise_level": 0.9}).json["run_ids"]
    (new,) = sweep(knobs={"round_count": 2, **corrected}).json["run_ids"]

    analysis = cli("analyze", "--sweep", "game", "--json")
    assert (analysis.json["run_ids"], old in analysis.err) == ([new], True)
    exported = cli("export", "--sweep", "game", "--out", "tables", "--json")
    assert (exported.json["runs"], old in exported.err) == (1, True)
    with pytest.warns(UserWarning, match=old):
        assert list(glossogen.load_table(sweep="game").run_id) == [new]
    forks = sweep(name="forks", config=None, knobs=None, fork={"of": "game", "round_start": 2})
    (fork,) = forks.json["run_ids"]
    assert (new in Path("runs", fork, "replace_manifest.json").read_text(), old in forks.err) == (True, True)

    assert sweep(knobs={"round_count": 2, "channel_noise_level": 0.9}).json["run_ids"] == [old]
    assert cli("analyze", "--sweep", "game", "--json").json["run_ids"] == [old]


def change_the_preset(package, monkeypatch):
    preset = package.path("knobs_default.json")
    preset.write_text(json.dumps(json.loads(preset.read_text()) | {"levers": 7}))
    return "now sets levers to 7"


def change_a_prompt(package, monkeypatch):
    package.append("prompts/briefing.jinja", "Hurry.\n")
    templates.environment.cache_clear()
    templates._first_of.cache_clear()
    return "Hurry."


def change_the_version(package, monkeypatch):
    monkeypatch.setattr("reactor_purge.scenario.ReactorPurge.version", "2")
    return "now at version 2"


@pytest.mark.parametrize("change", [change_the_preset, change_a_prompt, change_the_version])
@pytest.mark.slow
def test_runs_from_before_and_after_an_upgrade_are_not_pooled_unasked(change, sweep, installed, monkeypatch):
    forks = {
        "name": "forks",
        "scenario": None,
        "config": None,
        "knobs": None,
        "fork": {"of": "game", "round_start": 2},
    }
    (old,), _ = sweep(**PURGE).json["run_ids"], sweep(**forks)
    before, what_changed = logs(), change(installed, monkeypatch)

    assert (sweep(**PURGE, metrics=["mean_chars_per_round"]).code, sweep(**forks).code, logs()) == (
        0,
        0,
        before,
    )
    stopped = sweep(**PURGE | {"seeds": [1, 2]})
    assert (stopped.code, logs()) == (2, before)
    assert all(words in stopped.err for words in (what_changed, "--if-changed restart", "--if-changed mix"))

    mixed = sweep("--if-changed", "mix", **PURGE | {"seeds": [1, 2]})
    assert (old in mixed.json["run_ids"], "mixes versions" in notes(mixed)) == (True, True)
    fresh = sweep("--if-changed", "restart", **PURGE | {"seeds": [1, 2]})
    assert (old in fresh.json["run_ids"], "mixes versions" in notes(fresh)) == (False, False)
    assert fresh.json["run_ids"][1] == mixed.json["run_ids"][1]
    assert sweep(**PURGE | {"seeds": [1, 2]}).json["run_ids"] == fresh.json["run_ids"]
    assert read_run(Path("runs", old)).status == "scenario_complete"


@pytest.mark.parametrize("changed_cell", [2, 3])
def test_a_change_that_touches_one_cell_is_noticed(changed_cell, sweep, installed):
    grid = PURGE | {"knobs": None, "grid": {"round_count": [2, 3]}}
    sweep(**grid)
    condition = f"{{% if knobs.round_count == {changed_cell} %}}Hurry.{{% endif %}}"
    briefing = installed.path("prompts/briefing.jinja")
    briefing.write_text(condition + briefing.read_text())
    templates.environment.cache_clear()
    templates._first_of.cache_clear()

    stopped = sweep(**grid | {"seeds": [1, 2]})
    assert (stopped.code, "1 run of game began before" in stopped.err) == (2, True), stopped.err


def test_a_scenario_that_cannot_be_extended_is_left_as_it_was(cli, installed):
    installed.replace(
        "scenario.py",
        "    def seats(",
        "    def __init__(self, knobs):\n        super().__init__(knobs)\n"
        "        self.limits = [None] * (knobs.round_count + 1)\n\n"
        "    def on_idle(self):\n        return self.limits[self.round_number - 1]\n\n    def seats(",
    )
    run, before = cli("run", "reactor_purge", "--config", "knobs_default", "round_count=2"), logs()
    for words in (("run", "--resume"), ("resume-at-round", "--round-start", 2, "--source-run-dir")):
        refused = cli(*words, run.folder, "round_count=8")
        assert (refused.code, "in round 4, IndexError" in refused.err, logs()) == (2, True, before)
