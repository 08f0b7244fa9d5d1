"""What the engine does about replies and events that would waste money or strand a run."""

from typing import Literal

import pytest
from pydantic import ValidationError

from glossogen.authoring import tool
from glossogen.engine.engine import Engine
from glossogen.engine.repetition import WARNING
from glossogen.engine.turns import MAX_CALLS_A_REPLY
from glossogen.journal.conversation import conversation_of
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.values import ToolCall
from tests.support.brains import COOPERATE, WAIT, cooperator, say
from tests.support.game import Game, build
from tests.support.wire import Reply

REREAD = ("read_channel", {"channel_id": "link"})
LOOPS = {
    "a refused call": lambda turn: [("submit_decision", {"decision": "maybe"})],
    "a refused call and a wait": lambda turn: [
        ("no_such_tool", {}),
        ("read_notifications", {"timeout_s": 0}),
    ],
    "rereading": lambda turn: [REREAD],
    "short waits": lambda turn: [("read_notifications", {"timeout_s": 0.1})],
    "two calls by turns": lambda turn: [[REREAD, ("list_channels", {})][turn % 2]],
}


def replies_so_far(request):
    return sum(entry.kind == "call" for entry in request.entries)


@pytest.mark.parametrize("loop", LOOPS)
def test_a_seat_that_repeats_itself_is_told_and_then_parked(loop, run_with_model, server, cli):
    run = run_with_model(lambda request: Reply(LOOPS[loop](replies_so_far(request))), rounds=2)

    assert [each.trigger for each in run.events("round_ended")] == ["repeated_calls"] * 2
    assert len(server.requests) < 2 * 40
    assert sum(each.text == WARNING for each in run.events("agent_prompted")) == 4
    assert "kept repeating the same calls: rounds 1, 2" in run.out
    assert cli("replay", run.folder).code == 0


def test_a_parked_seat_wakes_for_news_and_plays_on(run_with_model):
    def a_dawdles_while_b_polls(request):
        if "You are Player A" in request.system:
            nap = ("read_notifications", {"timeout_s": 60})
            return Reply([[nap], [say("Now."), COOPERATE, WAIT]][bool(replies_so_far(request))])
        return Reply([COOPERATE, WAIT] if "Now." in request.last.text else [REREAD])

    run = run_with_model(a_dawdles_while_b_polls)

    assert run.verdicts == [True]
    assert [each.reason for each in run.events("agent_prompted")][-2:] == ["reminder", "notifications"]


def test_a_call_that_changes_the_game_may_be_repeated(run_with_model):
    def chatty(request):
        return Reply([say("Hello.", force=True)]) if replies_so_far(request) < 12 else cooperator(request)

    run = run_with_model(chatty)
    assert (run.verdicts, WARNING in run.log.read_text()) == ([True], False)


def test_calls_past_the_limit_are_refused_and_none_is_compared_with_another(monkeypatch):
    game = Game(build("prisoners_dilemma"))
    answers = game.reply("player_a", WAIT, *[("list_channels", {})] * 399)
    assert [each.refused for each in answers[1:]] == [False] * (MAX_CALLS_A_REPLY - 1) + [True] * 300

    monkeypatch.setattr(ToolCall, "__eq__", lambda *calls: pytest.fail("That takes cubic time."))
    _, reply, *results = conversation_of(Recording(game.log), "player_a").turns
    assert [each.call.call_id for each in results] == [call.call_id for call in reply.calls]


def test_true_is_not_a_number():
    game = Game(build("prisoners_dilemma"))
    refused = game.call("player_a", "read_channel", channel_id="link", last_n=True)
    assert (refused.refused, "last_n: expected a number" in refused.text) == (True, True)
    assert not game.send("player_a", "A switch is still a switch.").refused
    with pytest.raises(ValidationError, match="expected a number"):
        build("veyru", easy_round_numbers=[True])


class Measured(EventBase):
    event_type: Literal["measured"] = "measured"
    sizes: list[float | int]
    largest: float | int | None = None


@pytest.mark.parametrize("size", [float("inf"), float("nan"), 3**50])
def test_an_event_that_would_not_read_back_is_refused_where_it_is_made(size):
    scenario = Game(build("prisoners_dilemma")).scenario
    scenario.emit(Measured(sizes=[0.1, 2**62]))
    with pytest.raises(ValueError, match=r"Measured\.sizes cannot be logged"):
        scenario.emit(Measured(sizes=[1, size]))
    with pytest.raises(ValueError, match=r"Measured\.largest cannot be logged"):
        scenario.emit(Measured(sizes=[], largest=size))


def test_a_copy_that_catches_up_agrees_on_which_calls_are_repeats(monkeypatch):
    @tool
    def measure(self, seat):
        """Its only effect is an event of the scenario's own."""
        self.emit(Measured(sizes=[]))

    dilemma = type(build("prisoners_dilemma"))
    monkeypatch.setattr(dilemma, "submit_decision", measure)
    game = Game(build("prisoners_dilemma"), provider="self-hosted")
    for _ in range(10):
        game.call("player_a", "measure")

    copy = Engine(build("prisoners_dilemma"))
    copy.catch_up(game.inputs)
    assert copy.turn_requests.keys() == game.engine.turn_requests.keys() == {"player_a", "player_b"}
