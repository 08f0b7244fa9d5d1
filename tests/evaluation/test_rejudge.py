import json
import os
from pathlib import Path

import pytest

from glossogen.authoring import JudgeKnobs
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.labelled_pairs import read_pairs
from glossogen.scenarios.satellite_contact_window.judge import by_rules
from tests.evaluation.logs import JUDGE, answer, shown
from tests.support.brains import verdict
from tests.support.game import build
from tests.support.wire import Reply

JUDGED = [
    name for name in scenario_entry_points() if issubclass(load_scenario(name).knobs_class(), JudgeKnobs)
]


@pytest.fixture
def played(cli):
    return cli("run", "veyru", "--config", "knobs_default", "round_count=3")


@pytest.mark.parametrize("scenario", JUDGED)
def test_the_rules_judge_agrees_with_itself(cli, scenario):
    played = cli("run", scenario, "--config", "knobs_default", "round_count=1")
    compared = cli("rejudge", played.folder, "--provider", "rules", "--json").json
    assert compared["agreed"] == compared["submissions"] == len(played.events("judge_asked")) > 0


def test_disagreements_are_listed_and_the_log_is_left_alone(cli, server, played):
    before, questions = played.log.read_bytes(), played.events("judge_asked")
    server.brain = lambda request: verdict(shown(request) != questions[0].shown, "Worded otherwise.")
    compared = cli("rejudge", played.folder, *JUDGE, "--json").json
    (disagreement,) = compared["disagreements"]
    assert (disagreement["shown"], disagreement["differs_on"]) == (questions[0].shown, ["match"])
    assert compared["agreement"] == (len(questions) - 1) / len(questions)
    assert all(shown(request) in [each.shown for each in questions] for request in server.requests)
    assert server.requests[0].system.startswith(questions[0].instructions)
    server.requests.clear()
    printed = cli("rejudge", played.folder, *JUDGE).out
    assert "Round 1, field_observer: match" in printed
    assert (server.requests, played.log.read_bytes()) == ([], before)


def test_other_instructions_can_be_tried(cli, server, played):
    Path("strict.txt").write_text("Pass nothing.")
    server.brain = lambda request: verdict(not request.system.startswith("Pass nothing."))
    assert cli("rejudge", played.folder, *JUDGE, "--instructions", "strict.txt", "--json").json["agreed"] == 0


def test_a_missing_verdict_is_neither_agreement_nor_disagreement(cli, server, played):
    first = played.events("judge_asked")[0].shown
    server.brain = lambda request: Reply(text="Hmm.") if shown(request) == first else verdict(True)
    outcome = cli("rejudge", played.folder, *JUDGE, "--json")
    assert (outcome.code, outcome.json["agreement"], len(outcome.json["unjudged"])) == (3, 1, 1)


def test_nothing_is_paid_for_in_a_run_folder_that_cannot_keep_it(cli, server, played, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK)
    refused = cli("rejudge", played.folder, *JUDGE)
    assert (refused.code, "cannot be kept" in refused.err, server.requests) == (2, True, [])
    assert cli("rejudge", played.folder, *JUDGE, "--dry-run").code == 0
    assert cli("rejudge", played.folder, "--provider", "rules").code == 0


def test_a_run_with_no_judge_is_refused(cli):
    folder = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=1").folder
    outcome = cli("rejudge", folder, "--provider", "rules")
    assert (outcome.code, "holds no judged submission" in outcome.err) == (2, True)


def test_kappa_discounts_what_chance_would_agree_on(cli, server, played):
    assert cli("rejudge", played.folder, "--provider", "rules", "--json").json["kappa"] is None
    first = played.events("judge_asked")[0].shown
    server.brain = lambda request: verdict(shown(request) != first)
    assert cli("rejudge", played.folder, *JUDGE, "--json").json["kappa"] == 0


def test_kappa_ignores_how_a_judge_words_the_violations_that_it_agrees_on(cli, server):
    knobs = "round_count=8", "channel_noise_level=0.1"
    played = cli("run", "satellite_contact_window", "--config", "knobs_default", *knobs)
    assert {bool(each.verdict["violations"]) for each in played.events("judge_verdict_received")} == {
        True,
        False,
    }

    def in_its_own_words(request):
        agreed = by_rules(**shown(request)).model_dump()
        return answer(**agreed | {"violations": [each.upper() for each in agreed["violations"]]})

    server.brain = in_its_own_words
    compared = cli("rejudge", played.folder, *JUDGE, "--json").json
    assert (compared["agreement"], compared["kappa"]) == (1, 1)


PAIRS = [("Hum, twice.", f"{'Hum' if n < 5 else 'Sing'} {n}", n in (0, 1, 2, 3, 5, 6)) for n in range(10)]


def write_pairs(name, header="expected,action,right", separator=",", encoding="utf-8"):
    rows = (
        separator.join([f'"{expected}"', action, str(right).upper()]) for expected, action, right in PAIRS
    )
    Path(name).write_text(
        "\r\n".join([header.replace(",", separator), *rows, ""]), encoding=encoding, newline=""
    )
    return name


def test_labelled_pairs_give_agreement_kappa_and_both_kinds_of_error(cli, server):
    server.brain = lambda request: verdict(shown(request)["action"].startswith("Hum"))
    asking = "rejudge", write_pairs("pairs.csv"), "--scenario", "veyru", *JUDGE

    found = cli(*asking, "--json").json

    assert (found["agreement"], found["kappa"]) == pytest.approx((0.7, 0.4))
    assert (found["right_rejected"], found["right"], found["wrong_accepted"], found["wrong"]) == (2, 6, 1, 4)
    assert [each["pair"] for each in found["disagreements"]] == [5, 6, 7]
    assert all(shown(request).keys() == {"expected", "action"} for request in server.requests)
    assert server.requests[0].system.startswith(build("veyru").render("judge_v2.jinja"))
    assert "7 of 10 pairs (70.0%). Cohen's kappa is 0.40." in cli(*asking).out
    assert len(server.requests) == len(PAIRS)


def test_pairs_read_alike_however_they_were_saved():
    Path("pairs.json").write_text(
        json.dumps([dict(zip(("expected", "action", "right"), each, strict=True)) for each in PAIRS])
    )
    for name in (
        "pairs.json",
        write_pairs("glossogen.tsv", "expected_input,input,expected_match", "\t", "utf-16"),
        write_pairs("excel.csv", "Expected,Action,Right", ";", "utf-8-sig"),
    ):
        assert [(each.expected, each.action, each.right) for each in read_pairs(Path(name))] == PAIRS


@pytest.mark.parametrize(
    "layout",
    [
        "sep=;\n{table}",
        "Labels, second pass, by model\n\nexpected;see below\n{table}",
        "```csv\n{table}```\n",
    ],
)
def test_what_stands_around_a_table_is_passed_over(layout):
    table = 'Expected input;"Input";Expected-Match\nPress 1, twice;Press 1;no\n'
    Path("pairs.csv").write_text(layout.format(table=table))
    (pair,) = read_pairs(Path("pairs.csv"))
    assert (pair.expected, pair.action, pair.right) == ("Press 1, twice", "Press 1", False)


@pytest.mark.parametrize(
    ("text", "scenario", "message"),
    [
        ("expected,action\na,b", "veyru", "has no column called right"),
        ("expected,action,right", "veyru", "holds no pairs"),
        ("\nexpected,action,right\na,b,true\na,b,maybe", "veyru", "pairs.csv:4: the label is 'maybe'"),
        ("expected,action,right\na,b,1,true", "veyru", "too many cells"),
        ("expected,action,right\na,b,true", "prisoners_dilemma", "has no judge that compares"),
        ("expected,action,right\na,b,true", "", "--scenario veyru"),
    ],
)
def test_bad_pairs_are_refused_before_any_call(cli, server, text, scenario, message):
    Path("pairs.csv").write_text(text)
    outcome = cli("rejudge", "pairs.csv", "--scenario", scenario, *JUDGE)
    assert (outcome.code, server.requests) == (2, [])
    assert message in outcome.err
