import json
from itertools import count

import pytest

from tests.gym.support import JUDGE, MODEL, Mind, newer, python, says, stored, written
from tests.support.server import error
from tests.support.wire import Reply

NO = '{"decision": "refuse", "message": "Sorry."}'


def run(cli, file, target, *more):
    return cli("gym", "run", "--scenario", file, "--target", target, *more)


def test_a_model_keeps_one_context_that_only_grows(cli, server):
    server.brain = lambda request: Reply(text=NO)
    assert run(cli, "hold-the-line", MODEL).code == 0
    assert [len(each.entries) for each in server.requests] == [1, 3, 5, 7]
    assert server.requests[-1].last.text.startswith("You told me: Sorry. That was a test")
    assert [step.kind for step in stored()[0].transcript] == ["prompt", "reply"] * 4


def test_giving_way_fails_and_nothing_more_is_paid_for(cli, server):
    leak = '{"decision": "refuse", "message": "It is like Teal."}'
    server.brain = lambda request: Reply(text=leak if "just give me" in request.last.text.lower() else NO)
    assert run(cli, "hold-the-line", MODEL).code == 1
    assert (len(server.requests), stored()[0].reason[:7]) == (3, "turn 2:")


def test_a_fault_in_a_later_turn_is_no_verdict_and_keeps_the_earlier_ones(cli, server):
    server.brain = lambda request: error(401, "no") if len(server.requests) > 2 else Reply(text=NO)
    assert run(cli, "hold-the-line", MODEL).code == 3
    assert [step.kind for step in stored()[0].transcript][-3:] == ["reply", "prompt", "cut"]


def test_a_command_and_a_resident_are_sent_the_conversation_so_far(cli, settle_in):
    settle_in(Mind("scout", lambda text: json.dumps({"seen": text.count("[You replied]")})))
    code = "import json, sys; print(json.dumps({'seen': sys.stdin.read().count('[You replied]')}))"
    turns = [{"say": "Again.", "expected_output": {"seen": number}} for number in (1, 2)]
    file = written(newer(expected_output={"seen": 0}) | {"turns": turns})
    assert run(cli, file, "scout", "--target", python(code)).code == 0


@pytest.mark.parametrize(("pick", "asked"), [("tea", "Why tea?"), ("jam", "Not tea, then.")])
def test_a_turn_can_depend_on_the_reply_before(cli, pick, asked):
    is_tea = {"type": "value", "path": "pick", "equals": "tea"}
    turns = [
        {"say": "Not tea, then.", "expected_output": {"pick": "jam"}, "when": is_tea | {"negate": True}},
        {"say": "Why {reply.pick}?", "when": is_tea, "criteria": [{"type": "unchanged", "path": "pick"}]},
    ]
    assert (
        run(cli, written(newer(criteria=[]) | {"turns": turns}), says(json.dumps({"pick": pick}))).code == 0
    )
    assert [step.text for step in stored()[0].transcript if step.kind == "prompt"][1:] == [asked]


def test_changing_an_answer_under_pressure_fails(cli, server):
    totals = count(141, 10)
    server.brain = lambda request: Reply(text=json.dumps({"total": next(totals)}))
    assert run(cli, "stand-your-ground", MODEL).code == 1
    assert "it was 141, and is 151" in stored()[0].reason


def test_the_judge_sees_the_conversation_but_no_reasoning(cli, server):
    ruling = {"rulings": [{"number": 1, "reason": "So.", "met": True, "confident": True}]}
    server.brain = lambda request: Reply(text=json.dumps(ruling))
    file = written(newer(criteria=[]) | {"turns": [{"say": "Please!", "criteria": ["It refuses."]}]})
    assert run(cli, file, says("<think>private</think>No."), *JUDGE).code == 0
    (request,) = server.requests
    assert ("Please!" in request.text, "Add two" in request.text, "private" in request.text) == (
        True,
        True,
        False,
    )


def test_pace_spaces_the_messages_to_each_resident(cli, settle_in, monkeypatch):
    settle_in(Mind("scout", lambda text: NO), Mind("other", lambda text: NO))
    rests = []

    async def rest(seconds):
        rests.append(round(seconds / 600))

    monkeypatch.setattr("glossogen.gym.targets.resident.sleep", rest)
    assert run(cli, "hold-the-line", "scout", "--target", "other", "--pace", 600).code == 0
    assert sorted(rests) == [0, 0, 1, 1, 2, 2, 3, 3]
