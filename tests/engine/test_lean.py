"""A model seat gets short results, and loses nothing by it."""

import json

import pytest

from benchmarks.text_sent import GAMES, replay_both_ways
from glossogen.authoring import Seat, tool
from glossogen.models.event import SimulationStarted
from glossogen.models.values import ModelRef
from tests.support.game import WAIT, Game
from tests.support.vault.scenario import Knobs, Vault


class TalkativeVault(Vault):
    @classmethod
    def folder(cls):
        return Vault.folder()

    def seats(self):
        return [Seat("scout"), Seat("runner", [self.knock]), Seat("guard")]

    @tool
    def knock(self, seat: Seat, result: str) -> str:
        """Knock."""
        self.table.announce("link", "The door is hollow.")
        return result


class MixedGame(Game):
    """The scout is external, and the others are models."""

    def step(self, event):
        if isinstance(event, SimulationStarted):
            event.players = dict.fromkeys(event.players, ModelRef(provider="ollama", model="m"))
            event.players["scout"] = ModelRef(provider="external", model="external")
        super().step(event)


@pytest.fixture
def game():
    return MixedGame(TalkativeVault(Knobs(lean_results=True, time_stamps=False)))


def test_a_model_gets_short_results_and_an_external_seat_every_field(game):
    assert "token_count" in game.send("scout", "a").text
    sent, woken = game.reply(
        "runner", ("send_message", {"channel_id": "link", "text": "b", "force": True}), (WAIT, {})
    )
    assert json.loads(sent.text) == {
        "status": "sent",
        "current_round": 1,
        "budget_used": "2 of 20 characters",
    }
    message = {"channel_id": "link", "sender": "Scout", "text": "a"}
    assert json.loads(woken.text) == {"notifications": [message], "current_round": 1}


@pytest.mark.parametrize(
    ("result", "is_woken"), [("You knock. The door is hollow.", False), ("You knock.", True)]
)
def test_its_own_notice_wakes_it_only_if_the_round_would_end_with_that_unread(game, result, is_woken):
    assert game.reply("runner", ("knock", {"result": result}), (WAIT, {}))[1] is None
    assert "hollow" in game.call("scout", WAIT).text
    game.call("scout", WAIT)
    game.call("guard", WAIT)
    assert (game.triggers == []) == is_woken
    assert ("hollow" in game.of_type("tool_result_received")[-1].result) == is_woken


def test_a_real_game_goes_the_same_way_with_less_text():
    full, lean = replay_both_ways(GAMES / "satellite.jsonl")
    assert lean.story() == full.story()
    assert lean.characters < 0.9 * full.characters
