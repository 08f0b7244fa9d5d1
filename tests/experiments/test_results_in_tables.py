"""What analyses, exported tables and figures make of small runs that were written event by event."""

import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path

import pytest

import glossogen
from glossogen.evaluation.metric import Measurement
from glossogen.evaluation.report import EvaluationReport
from glossogen.experiments.analysis.figures import draw
from glossogen.experiments.analysis.index import load_index
from glossogen.experiments.analysis.query import Query
from glossogen.models.event import LIMIT_TRIGGERS, RoundEnded, RoundResultRecorded
from tests.evaluation.logs import saved

FOLDERS = count(1)


def played(success, reason="", trigger="round_completed", team=None, **details):
    result = RoundResultRecorded(success=success, reason=reason, team_id=team, details=details)
    return [RoundEnded(trigger=trigger), result]


def run(*rounds, measured=(), **knobs):
    folder = saved(*rounds, folder=f"runs/game/{next(FOLDERS)}", **knobs)
    report = EvaluationReport(simulation_id="first", scenario_name="game", measurements=list(measured))
    (folder / "game_report.json").write_text(report.model_dump_json())


def measurement(name, score, unit="", **rest):
    return Measurement(metric_name=name, score=score, score_unit=unit, summary="", **rest)


def estimates(cli, *flags):
    cells = cli("analyze", "--json", *flags).json["cells"]
    return {tuple(cell["group"].values()): cell["estimates"][0] for cell in cells}


def test_replicas_count_as_one_seed(cli):
    for seed, success in [(1, True), (1, True), (1, True), (2, False)]:
        run(played(success), seed=seed)
    (found,) = estimates(cli).values()
    assert (found["value"], found["n"], found["seeds"]) == (0.5, 4, 2)
    assert estimates(cli, "--measure", "round_success:sem")[()]["value"] == 0.5
    assert "Play more seeds" in cli("analyze", "--knob", "seed=1").out


def test_no_interval_passes_what_its_measure_can_be(cli):
    for seed, rho, attempts, gain in [(1, 0.1, 0, -1), (2, 0.9, 9, 5)]:
        measured = [measurement("topographic_similarity", rho, "Spearman rho")]
        lost = played(False, trigger="round_timeout" if seed == 1 else "idle", attempts=attempts, gain=gain)
        run(lost, seed=seed, measured=measured)
    ends = {
        name: (each["low"], each["high"])
        for name in ("topographic_similarity", "rounds_lost_to_limits", "detail.attempts", "detail.gain")
        for each in estimates(cli, "--measure", name).values()
    }
    assert (ends["topographic_similarity"], ends["rounds_lost_to_limits"]) == ((-1, 1), (0, 1))
    assert ends["detail.gain"][0] < -1 < 0 == ends["detail.attempts"][0]


def test_details_and_reasons_reach_analyze_and_the_tables(cli):
    first = played(True, "saved", attempts=1, agreed=True, moves={"ann": 2}, per_stage=[1], kind="hold")
    run(
        first,
        played(False, "over_budget", attempts=4, agreed=False),
        played(True, "saved", attempts=4),
        seed=1,
    )

    assert estimates(cli, "--measure", "detail.attempts")[()]["value"] == 3
    agreed = estimates(cli, "--measure", "detail.agreed")[()]
    assert (agreed["value"], agreed["is_rate"]) == (0.5, True)
    by_reason = estimates(cli, "--grain", "round", "--group-by", "reason", "--measure", "round_success:count")
    assert {group: each["value"] for group, each in by_reason.items()} == {("over_budget",): 1, ("saved",): 2}
    assert estimates(cli, "--grain", "round", "--group-by", "detail.attempts")[(4,)]["value"] == 0.5
    assert "It needs --grain round" in cli("analyze", "--group-by", "reason").err

    rounds = glossogen.load_table("round_level")
    assert list(rounds["reason"]) == ["saved", "over_budget", "saved"]
    assert list(rounds["detail.attempts"]) == [1, 4, 4]
    assert (rounds["detail.moves.ann"][0], rounds["detail.kind"][0]) == (2, "hold")
    assert glossogen.load_table()["detail.attempts"][0] == 3


def test_round_facts_come_back_from_the_cache_and_are_decoded_only_for_a_question_that_names_them(
    cli, monkeypatch
):
    run(played(True, "saved", attempts=3), seed=1)
    (listed,) = cli("runs", "--json").json
    assert (listed["details"]["attempts"]["score"], listed["round_fields"]["reason"]) == (3, {"1": "saved"})
    assert "round_facts_json" not in listed

    monkeypatch.setattr("glossogen.experiments.analysis.index._last_loaded", {})  # As in a new process.
    read_again = []
    (cached,) = load_index(Path("runs"), read_again.append).runs
    estimates(cli, "--grain", "round", "--group-by", "knob.seed", "--filter", "round_success:gte:0")
    assert (read_again, "round_facts" in vars(cached)) == ([], False)
    assert estimates(cli, "--measure", "detail.attempts")[()]["value"] == 3
    assert "detail.attempts" in cli("analyze", "--measure", "detail.atempts").err
    assert cli("runs", "--json").json == [listed]


@pytest.mark.parametrize("place", range(3))
def test_a_field_that_only_one_run_has_can_be_asked_for(cli, place):
    for seed in range(3):
        details, knobs = ({"kind": "hold"}, {"walls": {"north": 2}}) if seed == place else ({}, {})
        run(played(True, **details), seed=seed, **knobs)
    assert set(estimates(cli, "--group-by", "knob.walls.north")) == {(None,), (2,)}
    assert set(estimates(cli, "--grain", "round", "--group-by", "detail.kind")) == {(None,), ("hold",)}
    assert estimates(cli, "--filter", "knob.walls.north:gte:1")[()]["n"] == 1


def test_each_team_keeps_its_own_details_and_reason():
    run(
        [*played(True, "saved", team="team_a", attempts=1), *played(False, "late", team="team_b", attempts=2)]
    )
    row = glossogen.load_table("round_level").iloc[0]
    assert (row["reason"], row["reason_team_b"]) == ("saved | late", "late")
    assert (row["detail.attempts"], row["detail.attempts_team_b"]) == (1.5, 2)


def test_a_metrics_own_baseline_and_p_value_reach_analyze_and_the_tables(cli):
    for seed, baseline, p in [(1, 0.1, 0.01), (2, 0.3, 0.4)]:
        run(played(True), seed=seed, measured=[measurement("structure", 0.5, baseline=baseline, p_value=p)])
    found = estimates(cli, "--measure", "structure")[()]
    assert (found["baseline"], found["significant_runs"]) == (pytest.approx(0.2), 1)
    assert "baseline  runs with p<0.05" in cli("analyze", "--measure", "structure").out
    assert estimates(cli, "--measure", "p_value.structure:max")[()]["value"] == 0.4
    table = glossogen.load_table().sort_values("knob.seed")
    assert table[["baseline.structure", "p_value.structure"]].values.tolist() == [[0.1, 0.01], [0.3, 0.4]]


def test_every_table_counts_the_rounds_lost_to_limits(cli):
    cut_short = [played(False, trigger=trigger) for trigger in LIMIT_TRIGGERS]
    run(*cut_short, played(True, trigger="round_timeout"), played(False), seed=1)
    lost = len(LIMIT_TRIGGERS)

    for grain in ("run", "round", "agent"):
        assert cli("analyze", "--grain", grain, "--json").json["cells"][0]["rounds_lost_to_limits"] == lost
    by_round = cli("analyze", "--grain", "round", "--group-by", "round_number", "--json").json["cells"]
    assert [cell["rounds_lost_to_limits"] for cell in by_round] == [1] * lost + [0, 0]
    for command, heading in [("analyze", "rounds lost to limits"), ("runs", "Lost to limits")]:
        lines = cli(command).out.splitlines()
        place = next(place for place, line in enumerate(lines) if heading in line)
        assert lines[place + 1][lines[place].index(heading) :].split()[0] == str(lost)
    assert list(glossogen.load_table()["rounds_lost_to_limits"]) == [lost]
    assert list(glossogen.load_table("round_level")["lost_to_limit"].dropna()) == list(LIMIT_TRIGGERS)


def test_a_figure_has_words_runs_a_numeric_axis_and_every_measure():
    names = [f"score_{letter}" for letter in "abcde"]
    for noise in (0, 0.02, 0.1):
        for seed in (1, 2):
            measured = [measurement(name, seed + noise, "bits") for name in names]
            run(played(True), seed=seed, channel_noise_level=noise, measured=measured)
    query = Query(group_by=["knob.channel_noise_level"], measures=["round_success", *names])

    success, curve, *others = draw(load_index(Path("runs")).runs, query).axes

    assert (success.get_xlabel(), success.get_ylabel()) == ("Channel noise level", "Rounds won")
    assert curve.get_xlabel() == "Round"
    assert [axes.get_ylabel() for axes in others] == [f"Score {letter}\n(bits)" for letter in "abcde"]
    assert list(others[0].lines[0].get_xdata()) == [0, 0.02, 0.1]
    points = [
        y for each in others[0].collections if each.get_label() == "_runs" for _, y in each.get_offsets()
    ]
    assert sorted(points) == pytest.approx([1, 1.02, 1.1, 2, 2.02, 2.1])


@pytest.mark.slow
def test_analyze_does_not_load_scipys_statistics():
    for seed in (1, 2, 3):
        run(played(seed > 1, attempts=seed), played(True), seed=seed)
    command = "-m", "glossogen", "analyze", "--measure", "round_success", "--measure", "detail.attempts"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True
    )
    assert "scipy.special" in done.stderr
    assert "scipy.stats" not in done.stderr


def test_meanings_reach_analyze_and_the_tables(cli):
    cases = cli("run", "veyru", "--config", "knobs_default", "round_count=3").events("veyru_case_started")
    faces = [case.stellar_reading["starting_face"] for case in cases]

    by_face = estimates(
        cli, "--grain", "round", "--group-by", "meaning.face", "--measure", "round_success:count"
    )
    assert {face: each["value"] for (face,), each in by_face.items()} == Counter(faces)
    assert list(glossogen.load_table("round_level")["meaning.face"]) == faces
    messages = glossogen.load_table("message_level").query("is_primary and agent_id == 'field_observer'")
    assert list(messages["meaning.motif"]) == [stage["motif_name"] for case in cases for stage in case.stages]
