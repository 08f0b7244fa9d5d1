import csv
import io
import re
import shutil
from pathlib import Path

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossogen.experiments.analysis.export import to_csv
from glossogen.experiments.analysis.index import INDEX_FILE, load_index
from glossogen.experiments.analysis.scores import baseline_scores
from glossogen.models.event import BaselineRecorded
from glossogen.models.recording import Recording
from tests.support.brains import COOPERATE, WAIT, after, say, this_round
from tests.support.server import error
from tests.support.wire import Reply

FORMULA = '=HYPERLINK("x");@SUM(1)'


@pytest.fixture
def played(cli):
    def play(seed, noise):
        knobs = "round_count=3", f"seed={seed}", f"channel_noise_level={noise}"
        return cli("run", "container_yard_stacking", "--config", "knobs_default", *knobs)

    return {(seed, noise): play(seed, noise) for seed in (1, 2) for noise in (0, 0.2)}


def test_cells_hold_what_the_logs_do(cli, played):
    answer = cli(
        "analyze", "--group-by", "knob.channel_noise_level", "--detect", 0.1, "--plot", "a.pdf", "--json"
    ).json
    noisy = [won for seed in (1, 2) for won in played[seed, 0.2].verdicts]
    assert [cell["estimates"][0]["value"] for cell in answer["cells"]] == pytest.approx([1, sum(noisy) / 6])
    assert answer["contrasts"][0]["pairs"] == 2
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")

    by_run, by_round = (
        cli("analyze", "--grain", grain, "--json").json["cells"] for grain in ("run", "round")
    )
    assert by_round == by_run  # Twelve rounds are still four runs.
    chosen = "--knob", "channel_noise_level>0.1", "--filter", "knob.seed:not_in:1"
    assert cli("analyze", *chosen, "--json").json["run_ids"] == [played[2, 0.2].recording.started.run_id]


def test_a_misspelled_name_gets_the_nearest(cli, played):
    for flag, typed, nearest in [
        ("--group-by", "knob.sead", "knob.seed"),
        ("--group-by", "seed", "knob.seed"),
        ("--measure", "round_sucess:mean", "round_success"),
        ("--measure", "round_success:meen", "mean"),
        ("--filter", "statos:in:x", "status"),
        ("--knob", "sead=1", "seed"),
        ("--scenario", "container_yard", "container_yard_stacking"),
    ]:
        outcome = cli("analyze", flag, typed)
        assert (outcome.code, f"Did you mean {nearest!r}?" in outcome.err) == (2, True), outcome.err


def test_unfinished_and_flagged_runs_are_left_out_visibly(cli, run_with_model):
    run_with_model(after([]))
    run_with_model(after([Reply(finish="filter")]))
    run_with_model(after([error(401, "no")]))
    outcome = cli("analyze")
    assert "Left out as unfinished (paused): 1" in outcome.out
    assert "Left out as flagged (content_filter): 1" in outcome.out
    for flags, counts in [((), (1, 2)), (("--include-flagged",), (2, 1))]:
        (estimate,) = cli("analyze", "--json", *flags).json["cells"][0]["estimates"]
        assert (estimate["n"], estimate["missing"]) == counts


def test_the_index_follows_the_folders_and_can_be_lost(cli, played, monkeypatch):
    first, second, third, _ = played.values()
    assert len(cli("runs", "--json").json) == 4
    cli("runs", "--knob", "seed=2", "--add-label", "arm=b")
    cli("run", "--resume", first.folder, "round_count=4")
    second.log.write_text("not a log\n")
    shutil.rmtree(third.folder)
    listed = cli("runs", "--json")
    assert [(run["rounds_played"], run["labels"]) for run in listed.json] == [(3, ["arm=b"]), (4, [])]
    assert f"skipped: {second.log}" in listed.err
    Path("runs", INDEX_FILE).write_text("damaged " * 100)
    monkeypatch.setattr("glossogen.experiments.analysis.index._last_loaded", {})  # As in a new process.
    assert cli("runs", "--json").json == listed.json
    monkeypatch.setattr("glossogen.experiments.analysis.index._last_loaded", {})
    read_again = []
    assert len(load_index(Path("runs"), read_again.append).runs) == 2
    assert read_again == []


def test_an_agents_text_is_exact_in_parquet_and_harmless_in_csv(cli, run_with_model):
    def brain(request):
        return Reply([say(FORMULA, force=True), COOPERATE, WAIT] if len(this_round(request)) == 1 else [WAIT])

    run_with_model(brain)
    assert (
        cli("export", "--out", "out").code == cli("export", "--out", "out", "--format", "parquet").code == 0
    )
    with Path("out/message_level.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["pristine_text"] for row in csv.DictReader(file)} == {"'=HYPERLINK(\"x\");'@SUM(1)"}
    assert duckdb.sql("SELECT DISTINCT pristine_text FROM 'out/message_level.parquet'").fetchall() == [
        (FORMULA,)
    ]


def test_messages_have_both_texts(cli, played):
    cli("export", "--out", "out", "--knob", "channel_noise_level=0.2", "--frames", "message_level")
    with Path("out/message_level.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert any("_" in row["delivered_text"] and "_" not in row["pristine_text"] for row in rows)


@given(st.text('=+-@;,"\t\r\n a', max_size=12), st.sampled_from(",;\t"))
def test_no_cell_begins_as_a_formula_whatever_the_separator(text, separator):
    lines = io.StringIO(to_csv([{"id": 1, "text": text}]), newline="")
    assert not any(
        re.match(r" *[-=+@]", cell) for row in csv.reader(lines, delimiter=separator) for cell in row
    )


def test_baseline_columns_come_in_one_order_whatever_the_hash_seed():
    for team in (f"team_{number}" for number in range(40)):
        won = BaselineRecorded(round_number=1, program="silent", team_id=team, success=True, characters=None)
        assert list(baseline_scores(Recording([won]))["silent"]) == ["round_success", f"round_success_{team}"]
