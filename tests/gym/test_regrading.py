import json
import shutil
from pathlib import Path

import pytest

from glossogen.gym.results import Results
from glossogen.gym.review import settle
from glossogen.support.errors import InputError
from tests.gym.support import JUDGE, MODEL, RIGHT, WRONG, newer, says, scenario, store, stored, trial, written
from tests.support.server import error
from tests.support.wire import Reply

RULING = Reply(text=json.dumps({"rulings": [{"number": 1, "reason": "So.", "met": True, "confident": True}]}))
MEANING = scenario(type="semantic", expected_output="It is five.")


def run(cli, content, *targets):
    return cli("gym", "run", "--scenario", written(content), *(f"--target={each}" for each in targets))


def regrade(cli, content, *more):
    return cli("gym", "regrade", "--scenario", written(content), "--json", *more)


def test_a_mended_check_changes_verdicts_and_keeps_their_history(cli):
    run(cli, scenario(expected_output={"sum": 6}), says(RIGHT, "right"), says(WRONG, "wrong"), "cmd:false")
    assert len(regrade(cli, scenario(), "--dry-run").json["changes"]) == 2
    assert not any(trial.history for trial in stored())
    found = regrade(cli, scenario()).json
    assert {each["agent"]: each["after"] for each in found["changes"]} == {"right": "pass", "wrong": "fail"}
    assert found["left"] == {"they have no whole reply": 1}
    right = next(trial for trial in stored() if trial.target == "right")
    assert [(each.outcome, each.ended_by) for each in right.history] == [("fail", "regrade")]
    assert ",right,command,False,pass," in Path("results/calibration.csv").read_text()
    log = Path("results/trials.jsonl").read_bytes()
    assert (regrade(cli, scenario()).json["changes"], Path("results/trials.jsonl").read_bytes()) == ([], log)


def test_a_judge_is_added_paid_once_and_its_rulings_stay(cli, server):
    run(cli, MEANING, says("Five."))
    assert regrade(cli, MEANING, *JUDGE, "--dry-run").json["estimate"]["low"]["calls"] == 1
    server.brain = lambda request: error(401, "no")
    assert (regrade(cli, MEANING, *JUDGE).code, stored()[0].outcome) == (3, "needs_review")
    server.brain = lambda request: RULING
    for more in (JUDGE, JUDGE, ()):
        assert (regrade(cli, MEANING, *more).code, stored()[0].outcome) == (0, "pass")
    assert (len(server.requests), len(stored()[0].charges)) == (2, 1)


def test_the_judge_passes_the_spending_gate(cli, server):
    run(cli, MEANING, says("Five.", "a"), says("Five.", "b"))
    server.brain = lambda request: RULING
    assert (regrade(cli, MEANING, *JUDGE, "--max-tokens", 1).code, len(server.requests)) == (3, 1)


def test_a_person_overturns_any_verdict_and_a_regrade_leaves_that(cli):
    run(cli, scenario(), says(WRONG))
    assert cli("gym", "review", stored()[0].trial_id, "pass", "--note", "Near enough.").code == 0
    assert regrade(cli, scenario()).json["left"] == {"a person has settled them": 1}
    assert "Until a review" in cli("gym", "review", stored()[0].trial_id).out
    assert (stored()[0].outcome, stored()[0].history[0].outcome) == ("pass", "fail")


def test_a_verdict_that_changed_since_it_was_seen_is_not_overturned():
    store([settled := trial("fail")])
    with pytest.raises(InputError, match="Already settled as fail"):
        settle(Results(Path("results")), settled.trial_id, passed=True, seen_as="needs_review")


def test_a_reply_is_not_held_to_a_task_that_it_was_not_sent(cli):
    run(cli, newer() | {"turns": ["Sure?"]}, says(RIGHT))
    for change in ({"turns": ["Sure?"], "goal": "Add three and three."}, {"turns": ["Add one."]}):
        assert regrade(cli, newer(expected_output={"sum": 6}) | change).json["verified"] == 0


def test_a_conversation_that_a_wrong_check_ended_cannot_become_a_pass(cli):
    run(cli, newer(expected_output={"sum": 6}) | {"turns": ["Sure?"]}, says(RIGHT))
    regrade(cli, newer() | {"turns": ["Sure?"]})
    assert (stored()[0].outcome, "before turn 1" in stored()[0].reason) == ("error", True)


def test_actions_and_generated_cases_are_verified_from_the_record(cli, server):
    server.brain = lambda request: (
        Reply(calls=[("restart", {"service": "search"})])
        if len(request.entries) == 1 and request.tools
        else RULING
    )
    cli(
        "gym",
        "run",
        "--scenario",
        "safe-restart",
        "--scenario",
        "vote-tally",
        "--size",
        30,
        "--target",
        MODEL,
    )
    found = cli("gym", "regrade", "--json").json
    assert (found["verified"], found["changes"], [trial.history for trial in stored()]) == (2, [], [[], []])


def test_results_of_the_release_can_be_regraded(cli):
    shutil.copytree(Path(__file__).parent / "fixtures/results-format-1", "results")
    assert cli("gym", "regrade", "--scenario", "stock-ledger", "--json").json["verified"] == 1
