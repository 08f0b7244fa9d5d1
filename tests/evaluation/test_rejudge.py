from pathlib import Path

import pytest

from glossogen.authoring import JudgeKnobs
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from tests.evaluation.logs import JUDGE, shown
from tests.support.brains import verdict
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


def test_a_run_with_no_judge_is_refused(cli):
    folder = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=1").folder
    outcome = cli("rejudge", folder, "--provider", "rules")
    assert (outcome.code, "holds no judged submission" in outcome.err) == (2, True)
