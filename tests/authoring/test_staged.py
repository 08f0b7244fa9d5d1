"""What the scenarios built on `StagedScenario` have in common, checked in each of them."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from glossogen.authoring.staged import Attempt, Verdict
from glossogen.runs.rehearsal import rehearse
from tests.support.cases import briefing, dealt, success_rate, with_message_replaced
from tests.support.game import Game, build, of_type, play, results


class Staged(NamedTuple):
    name: str
    actor: str
    tool: str
    link: str
    judged: str
    triggers: tuple[str, str]

    def start(self, *, judge=True, **knobs):
        """A game whose first round has several stages."""
        return Game(build(self.name, seed=1, easy_round_numbers=[], **knobs), judge=judge)

    def act(self, game, action):
        return game.call(self.actor, self.tool, action=action)

    def solve(self, game):
        return [self.act(game, stage.judge_expected_actions) for stage in game.scenario.round.stages]


GAMES = [
    Staged(
        "veyru",
        "field_observer",
        "stabilize_veyru",
        "link",
        "veyru_stabilization_judged",
        ("veyru_stabilized", "veyru_collapsed"),
    ),
    Staged(
        "orbital_anomaly",
        "astronaut",
        "actuate_panel",
        "link",
        "orbital_anomaly_actuation_judged",
        ("vehicle_stabilized", "vehicle_lost"),
    ),
    Staged(
        "drive_module_repair",
        "field_technician",
        "service_component",
        "bay",
        "drive_module_replacement_judged",
        ("device_repaired", "device_failed"),
    ),
]


@pytest.fixture(params=GAMES, ids=lambda each: each.name)
def staged(request):
    return request.param


@pytest.mark.parametrize(
    ("votes", "match"), [("y", True), ("nyy", True), ("ynn", False), ("yn", False), ("yyy", True)]
)
def test_the_majority_decides(votes, match):
    cast = [Verdict(explanation=vote, match=vote == "y") for vote in votes]
    assert Attempt(0, 1, "", "", cast).verdict == Verdict(explanation="y" if match else "n", match=match)


def test_clearing_every_stage_wins_and_only_the_actor_sees_what_is_next(staged):
    game = staged.start()
    *earlier, last = (answer.data for answer in staged.solve(game))
    assert earlier
    assert [each["next"] for each in earlier] == [game.scenario.observe(n + 1) for n in range(len(earlier))]
    assert "next" not in last
    assert game.triggers == [staged.triggers[0]]
    (result,) = game.results
    assert (result.success, result.reason, result.flags) == (True, "saved", [])
    assert result.details["stage_count"] == result.details["stages_cleared"] == len(earlier) + 1
    assert game.told(staged.actor).count(last["detail"]) == 3  # The result, one notice, the postmortem.
    assert staged.act(game, "Once more.").refused


def test_one_verdict_clears_one_stage_and_wrong_attempts_are_free_but_visible(staged):
    game = staged.start()
    stages = game.scenario.round.stages
    call = (staged.tool, {"action": stages[0].judge_expected_actions})
    first, again = game.reply(staged.actor, call, call)
    assert first.data["accepted"]
    assert again.data == {"accepted": False, "detail": "That had no effect. You may try again."}
    for stage in stages[1:]:
        staged.act(game, stage.judge_expected_actions)
    logged = [(each.stage_index, each.attempt, each.judge_match) for each in game.of_type(staged.judged)]
    assert logged[:3] == [(0, 1, True), (1, 1, False), (1, 2, True)]
    (result,) = game.results
    assert (result.success, result.characters, result.flags) == (True, 0, ["won_after_retries"])
    assert result.details["attempts_per_stage"][:2] == [1, 2]


def test_the_attempt_cap_counts_each_stage_apart(staged):
    game = staged.start(max_attempts_per_stage=2)
    assert "number 2" in game.told(staged.actor)
    for action in ("Wrong.", game.scenario.round.stages[0].judge_expected_actions, "Wrong."):
        staged.act(game, action)
    assert not game.results
    staged.act(game, "Wrong.")
    assert (game.triggers, game.results[0].reason) == ([staged.triggers[1]], "out_of_attempts")


def test_an_overrun_loses_and_no_judge_is_paid_for_a_late_or_empty_action(staged):
    game = staged.start(round_time_budget_seconds=10)
    assert staged.act(game, " ").refused
    send = ("send_message", {"channel_id": staged.link, "text": "x" * 11})
    act = (staged.tool, {"action": game.scenario.round.stages[0].judge_expected_actions})
    assert game.reply(staged.actor, send, act)[1].refused
    assert (game.triggers, game.results[0].reason) == ([staged.triggers[1]], "over_budget")
    assert not game.of_type("judge_asked")


def test_a_model_judge_sees_only_the_two_texts_and_nothing_moves_without_its_verdict(staged):
    game = staged.start(judge=False)
    assert staged.act(game, "Anything.") is None
    (asked,) = game.of_type("judge_asked")
    expected = game.scenario.round.stages[0].judge_expected_actions
    assert asked.shown == {"expected": expected, "action": "Anything."}
    assert not game.of_type(staged.judged)
    for _ in range(game.scenario.votes):
        game.verdict(explanation="For the log only.", match=True)
    assert game.of_type(staged.judged)[0].judge_explanation == "For the log only."
    assert "For the log only." not in game.told(staged.actor)


def test_resuming_restores_progress_and_the_last_outcome(staged):
    game = staged.start()
    staged.act(game, game.scenario.round.stages[0].judge_expected_actions)
    game = game.replayed()
    game.advance_to(2)
    assert (game.results[0].reason, game.results[0].details["stages_cleared"]) == ("unfinished", 1)
    assert game.scenario.render("outcome.jinja", outcome="unfinished") in briefing(game, staged.actor)


def test_an_easy_round_has_one_stage_and_leaves_the_others_alone(staged):
    def stages(easy):
        scenario = build(staged.name, seed=1, easy_round_numbers=easy)
        return [case.stages for case in dealt(scenario, 4)]

    plain, eased = stages([]), stages([1])
    assert len(eased[0]) == 1 < len(plain[0])
    assert eased[1:] == plain[1:]


def test_the_reference_team_wins_and_the_silent_one_makes_few_guesses(staged):
    assert success_rate(play(staged.name, round_count=6)) == 1
    events = play(staged.name, "silent", round_count=6)
    assert success_rate(events) < 0.5
    most = max(each.attempt for each in of_type(events, staged.judged))
    assert most == (1 if staged.name == "drive_module_repair" else 5)


@pytest.mark.parametrize(
    "knobs",
    [
        {"channel_noise_level": 1},
        {"channel_noise_level": 0.3, "noise_replacement_mode": "random_letter"},
        {"round_time_budget_seconds": 1},
    ],
)
def test_programs_play_on_in_bad_conditions(staged, knobs):
    assert len(results(play(staged.name, round_count=3, **knobs))) == 3


@pytest.mark.parametrize("text", ["z", "      ", "Hello! What do you {see}? \u2603"])
def test_programs_play_on_beside_any_partner(staged, text):
    for role in build(staged.name).programs:
        scenario = with_message_replaced(build(staged.name, round_count=1), role, text)
        assert len(results(rehearse(scenario, "reference"))) == 1


@pytest.mark.parametrize(
    ("name", "suffix", "accepted"),
    [
        ("veyru", "", 20),
        ("veyru", "_held_out", 20),
        ("orbital_anomaly", "", 17),
        ("orbital_anomaly", "_held_out", 20),
        ("drive_module_repair", "", 18),
        ("drive_module_repair", "_held_out", 20),
    ],
)
def test_the_rules_judge_accepts_no_wrong_answer_and_as_many_right_ones_as_its_readme_says(
    name, suffix, accepted
):
    answers = json.loads(
        (Path(__file__).parents[1] / f"scenarios/judge_answers/{name}{suffix}.json").read_text()
    )
    rules = build(name).action_judge.rules
    passed = [each for each in answers if rules(each["expected"], each["action"]).match]
    assert [each["action"] for each in passed if not each["right"]] == []
    assert len(passed) == accepted


@pytest.mark.parametrize(("name", "count"), [("veyru", 28), ("drive_module_repair", 18)])
def test_probes_render_for_every_role(name, count):
    scenario = build(name)
    questions = json.loads((scenario.folder() / "probe_questions.json").read_text())
    assert len({each["id"] for each in questions}) == count
    assert {each["agent_role_filter"] for each in questions} == set(scenario.programs)
    for each in questions:
        text = scenario.render(f"{each['agent_role_filter']}_probe.jinja", **each["inputs"])
        assert all(value in text for value in each["inputs"].values())
        assert "Describe how" in scenario.render(f"{each['agent_role_filter']}_explain.jinja")
