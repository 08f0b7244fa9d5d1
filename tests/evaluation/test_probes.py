import json
from itertools import count

import pytest

from glossogen.authoring.templates import render
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from tests.evaluation.logs import by_round, report, rows, saved, scores
from tests.support.brains import WAIT, cooperator, say
from tests.support.game import build
from tests.support.server import MODELS
from tests.support.wire import Reply

ANSWERS = "protocol_probe_responses.jsonl"
SELF, PAIR, TRAJECTORY = (
    f"protocol_probe_{name}"
    for name in ("replica_self_similarity", "agent_pair_similarity", "cutoff_trajectory")
)
WITH_BANKS = [
    name
    for name in scenario_entry_points()
    if (load_scenario(name).folder() / "probe_questions.json").exists()
]


def bank(scenario):
    return json.loads((load_scenario(scenario).folder() / "probe_questions.json").read_text())


def waits(request):
    return Reply(text=f"said by {request.model}") if request.forbids_calls else Reply([WAIT])


@pytest.mark.parametrize("scenario", WITH_BANKS)
def test_every_question_is_for_a_role_and_can_be_worded(scenario):
    game = build(scenario)
    for question in bank(scenario):
        role = question["agent_role_filter"]
        assert role in {seat.role for seat in game.seats()}
        assert render(game.prompts_folder(), [f"{role}_probe.jinja", "probe.jinja"], question["inputs"])


def test_each_seat_is_asked_its_roles_questions_by_its_current_model(cli, server, run_with_model):
    swap = {"type": "swap_agent", "at_round": 2, "agent_id": "observer_b", "provider": "self-hosted"}
    schedule = json.dumps([swap | {"model": "other-model"}])
    knobs = (
        "two_teams=true",
        "judge_provider=rules",
        f"scheduled_events={schedule}",
    )
    folder = run_with_model(waits, *knobs, scenario="veyru", rounds=2).folder
    server.requests.clear()
    assert cli("evaluate", folder, "--metrics", f"{PAIR},protocol_probe", "--probe-replicas", 1).code == 0
    answers = rows(folder / ANSWERS)
    assert scores(folder)["protocol_probe"].score == len(answers) == 2 * len(bank("veyru"))
    assert all(row["agent_id"][:-2] in row["agent_role_filter"] for row in answers)
    assert {row["agent_id"] for row in answers if row["response_text"] == "said by other-model"} == {
        "observer_b"
    }
    assert len(server.requests) == len(answers)
    assert any(bank("veyru")[0]["inputs"]["symptoms"] in each.last.text for each in server.requests)
    assert 0.5 < scores(folder)[PAIR].score < 1
    assert report(folder).evaluation_cost.usage.input_tokens > 0


def test_probing_again_draws_new_replicas(cli, server, run_with_model):
    played = run_with_model(
        waits, "judge_provider=rules", "--config", "knobs_single_team", scenario="spot_the_difference"
    )
    numbers = count()
    server.brain = lambda request: Reply(text=f"answer {next(numbers)}")
    for _ in range(2):
        cli("evaluate", played.folder, "--metrics", "protocol_probe", "--probe-replicas", 2)
    answers = rows(played.folder / ANSWERS)
    assert len({row["response_text"] for row in answers}) == len(answers) == 4 * 2 * 4
    assert {row["replica_index"] for row in answers} == {0, 1, 2, 3}


def test_two_cutoffs_with_one_history_do_not_share_their_answers(cli, server, run_with_model):
    played = run_with_model(
        waits, "judge_provider=rules", "--config", "knobs_single_team", scenario="spot_the_difference"
    )
    numbers = count()
    server.brain = lambda request: Reply(text=f"answer {next(numbers)}")
    for cutoff in ((), ("--probe-round", 2)):
        metrics = f"protocol_probe,{TRAJECTORY}"
        cli("evaluate", played.folder, "--metrics", metrics, "--probe-replicas", 1, *cutoff)
    assert scores(played.folder)[TRAJECTORY].score < 1


@pytest.mark.parametrize("provider", MODELS)
def test_an_explanation_is_asked_over_the_history_before_the_cutoff(cli, server, run_with_model, provider):
    numbers = count()

    def numbered(request):
        reply = cooperator(request)
        return (
            Reply([say(f"marker-{next(numbers)}.")]) if reply.calls == [say("I will cooperate.")] else reply
        )

    played = run_with_model(numbered, provider=provider, rounds=2)
    server.requests.clear()
    assert cli("evaluate", played.folder, "--metrics", "protocol_explanation", "--probe-round", 2).code == 0
    assert len(server.requests) == scores(played.folder)["protocol_explanation"].score == 2
    asked = "".join(request.text for request in server.requests)
    assert {(sent.round_number, sent.pristine_text in asked) for sent in played.events("message_sent")} == {
        (1, True),
        (2, False),
    }
    described = rows(played.folder / "protocol_explanation_responses.jsonl")
    assert [row["description_text"] for row in described] == ["We agreed to cooperate."] * 2


def test_programs_and_scenarios_without_a_bank_give_nothing(cli, run_with_model):
    programs = cli("run", "veyru", "--config", "knobs_default", "round_count=1").folder
    no_bank = run_with_model(cooperator).folder
    for folder, metrics in ((programs, "protocol_probe,protocol_explanation"), (no_bank, "protocol_probe")):
        assert cli("evaluate", folder, "--metrics", f"{metrics},{SELF}", "--probe-replicas", 1).code == 0
        assert scores(folder) == {}


def test_similarities_by_hand(cli):
    folder = saved([])
    answers = [
        ("ann", 2, "aaaa"),
        ("ann", 2, "aabb"),
        ("ann", None, "aaab"),
        ("ann", 10, "aaaa"),
        ("bob", 2, ""),
        ("bob", 2, ""),
        ("cy", 2, "aaaa"),
    ]
    lines = (
        json.dumps({"agent_id": agent, "question_id": "q", "cutoff_round": cutoff, "response_text": text})
        + "\n"
        for agent, cutoff, text in answers
    )
    (folder / ANSWERS).write_text("".join(lines))
    cli("evaluate", folder, "--metrics", f"{SELF},{PAIR},{TRAJECTORY}")
    measured = scores(folder)
    assert (measured[SELF].score, [each.value for each in measured[SELF].per_agent]) == (0.75, [0.5, 1])
    assert measured[PAIR].score == pytest.approx((0 + 0.75 + 0) / 3)
    assert (measured[TRAJECTORY].score, by_round(measured[TRAJECTORY])) == (0.75, {10: 0.75, 11: 0.75})
    assert all((folder / f"{name}.json").exists() for name in (SELF, PAIR, TRAJECTORY))
