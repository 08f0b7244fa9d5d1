"""Interventions on messages, by knob and by `edit-message`."""

import json

import pytest

from glossogen import env
from glossogen.authoring import Result
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.audit import privacy_breaches
from glossogen.journal.reader import read_run
from glossogen.models.event import MessageSent
from glossogen.models.recording import Recording
from glossogen.runs.edits import aftermath
from glossogen.server.views.occupants import occupants_of, steps_of
from glossogen.server.views.transcript import Transcript
from tests.runs.test_forks import plot, snapshot
from tests.support.brains import COOPERATE, WAIT, brisk_cooperator, say, this_round
from tests.support.game import Game, build, of_type, play, results
from tests.support.wire import Reply

SILENT = ("prisoners_dilemma", "signal_game")
TALKING = [name for name in scenario_entry_points() if name not in SILENT]
CRAFTING = "textcraft_shared_workspace"  # Its programs talk only when hands overlap, and can win without.


def wins(events):
    return sum(result.success for result in results(events))


def talk(action, rounds=3, **rule):
    """Player A says `a<round> ...` in each round, and both then reread the channel."""
    game = Game(build("prisoners_dilemma", round_count=rounds, interventions=[{"action": action, **rule}]))
    for number in range(1, rounds + 1):
        game.advance_to(number)
        assert game.send("player_a", f"a{number} deal").data["status"] == "sent"
        game.send("player_b", f"b{number}")
        reread = {
            seat: [
                each["text"] for each in game.call(seat, "read_channel", channel_id="link").data["messages"]
            ]
            for seat in ("player_a", "player_b")
        }
    assert not list(privacy_breaches(Recording(game.log)))
    return game, reread


@pytest.mark.parametrize("name", [name for name in TALKING if name != CRAFTING])
def test_the_reference_team_fails_when_it_hears_stale_messages(name):
    intact = play(name, round_count=5)
    stale = play(name, round_count=5, interventions=[{"action": "stale", "from_round": 2}])
    assert wins(intact) >= 5
    assert sum(each.success for each in results(stale) if each.round_number > 1) <= (wins(intact) - 1) / 4
    assert not list(privacy_breaches(Recording(stale)))


def test_a_team_that_needs_no_talk_does_not_fail():
    assert wins(play("prisoners_dilemma", round_count=5, interventions=[{"action": "stale"}])) == 5


def test_a_dropped_message_reaches_nobody_and_its_sender_cannot_tell():
    game, reread = talk("drop", sender="player_a", from_round=2, to_round=2)
    assert reread["player_a"] == ["a1 deal", "b1", "a2 deal", "b2", "a3 deal", "b3"]
    assert reread["player_b"] == ["a1 deal", "b1", "b2", "a3 deal", "b3"]
    assert "a2 deal" not in game.told("player_b")
    (dropped,) = [sent for sent in game.of_type("message_sent") if sent.intervention]
    assert (dropped.pristine_text, dropped.message.text, dropped.intervention) == ("a2 deal", "", "drop")


def test_scramble_keeps_the_characters_and_replace_keeps_none():
    game, reread = talk("scramble", sender="player_a")
    assert reread["player_a"][0] == "a1 deal" != reread["player_b"][0]
    assert sorted(reread["player_b"][0]) == sorted("a1 deal")
    assert [each.model_dump() for each in game.replayed().events] == [
        each.model_dump() for each in game.events
    ]
    _, reread = talk("replace", text="no")
    assert reread["player_b"] == ["no", "b1", "no", "b2", "no", "b3"]


def test_a_stale_message_is_the_senders_own_from_an_earlier_round():
    game, _ = talk("stale", rounds=6, sender="player_a")
    first, *later = [sent for sent in game.of_type("message_sent") if sent.intervention]
    assert first.intervention == "drop"
    for sent in later:
        assert sent.message.text in [f"a{number} deal" for number in range(1, sent.round_number)]


def test_the_audit_finds_a_receiver_that_was_shown_what_was_written():
    game, _ = talk("replace", text="no", sender="player_a")
    shown = next(each for each in game.of_type("tool_result_received") if '"text":"no"' in each.result)
    shown.result = shown.result.replace('"no"', '"a1 deal"')
    (breach,) = privacy_breaches(Recording(game.log))
    assert "player_b was sent message link-1 in a version that was not its own" in breach


@pytest.mark.parametrize(
    ("action", "heard"),
    [({"action": "drop"}, False), ({"action": "replace", "text": "XYZ", "sender": "field_observer"}, True)],
)
def test_the_page_shows_each_seat_its_own_version(action, heard, cli):
    run = cli(
        "run", "veyru", "--config", "knobs_default", "round_count=1", f"interventions=[{json.dumps(action)}]"
    )
    sent = run.events("message_sent")[0]
    engineer, observer = (
        "".join(str(step.turns) for step in steps_of(run.recording, each, range(1, 2))[1])
        for each in occupants_of(run.recording)
    )
    assert "XYZ" not in observer
    assert ("XYZ" in engineer) == heard
    assert f'"text":"{sent.pristine_text}"' not in engineer
    asides = [each.text for each in Transcript(run.recording).round(1).entries if each.title == "Intervened"]
    assert asides[0] == f"link-1: {action['action']}"
    assert [each.success for each in run.events("baseline_recorded") if each.program == "reference"] == [True]
    assert cli("audit", run.folder).code == cli("replay", run.folder).code == 0


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ({"action": "drop", "sender": "player_c"}, "unknown seat 'player_c'"),
        ({"action": "replace"}, "replace needs a text"),
        ({"action": "drop", "text": "x"}, "only replace takes a text"),
        ({"action": "drop", "from_round": 3, "to_round": 2}, "to_round is before from_round"),
        ({"action": "drop", "from_round": 999}, "past round_count"),
        ({"action": "garble"}, "expected 'drop', 'scramble', 'replace' or 'stale'"),
    ],
)
def test_an_intervention_that_cannot_be_meant_is_refused(rule, complaint, cli):
    refused = cli(
        "run", "prisoners_dilemma", "--config", "knobs_default", f"interventions=[{json.dumps(rule)}]"
    )
    assert refused.code == 2
    assert complaint in refused.err


@pytest.mark.slow
@pytest.mark.parametrize("name", TALKING)
def test_an_edit_that_changes_nothing_reproduces_its_source(name, cli):
    source = cli(
        "run",
        name,
        "--config",
        "knobs_default",
        "round_count=2",
        *(["recipe_holders=2"] if name == CRAFTING else []),
    )
    before, messages = snapshot(source.folder), source.events("message_sent")
    message = messages[len(messages) // 3].message
    fork = cli("edit-message", source.folder, "--message-id", message.message_id, "--text", message.text)
    assert fork.code == 0, fork.err
    assert [each for each in plot(fork) if each["event_type"] != "message_edited"] == plot(source)
    assert snapshot(source.folder) == before
    assert cli("replay", fork.folder).code == 0


def obedient(request):
    """Player A gives an order, and Player B plays whatever arrives."""
    entries = this_round(request)
    if "You are Player A" in request.system:
        return Reply([say("do cooperate", force=True), COOPERATE, WAIT] if len(entries) == 1 else [WAIT])
    heard = "".join(entry.text for entry in entries)
    if "do " not in heard.partition('"text":"do')[1] + " " or "submit_decision" in str(entries[1:]):
        return Reply([WAIT])
    return Reply([("submit_decision", {"decision": "defect" if "do defect" in heard else "cooperate"}), WAIT])


def test_an_edit_changes_the_outcome_and_pays_for_nothing_before_it(run_with_model, server, cli):
    source = run_with_model(obedient, "virtual_clock=true", rounds=3)
    assert source.verdicts == [True] * 3
    paid = {json.dumps(each.entries, default=vars) for each in server.requests}
    earlier = [
        each for each in server.requests if '"round":2' not in each.text and "Round 3" not in each.text
    ]
    server.requests.clear()
    edit = "edit-message", source.folder, "--message-id", "link-2", "--text", "do defect"
    estimate = cli(*edit, "--replicas", 2, "--dry-run", "--json").json["estimate"]
    assert not server.requests

    edited = cli(*edit, "--replicas", 2, "--json").json

    assert edited["source"]["success"] is True
    assert [(each["success"], each["later_successes"]) for each in edited["edited"]] == [(False, 1)] * 2
    assert estimate["low"]["calls"] == len(server.requests) < 2 * len(paid)
    assert not {each.text for each in server.requests} & {
        each.text for each in earlier if "link-2" not in each.text
    }
    assert all("do defect" not in each.text for each in server.requests if "You are Player A" in each.system)
    fork = edited["edited"][0]["run_dir"]
    assert cli("show", fork, "--json").json["model_calls"] == len(server.requests) / 2
    assert cli("audit", fork).code == 0
    assert cli("resume-at-round", "--source-run-dir", fork, "--round-start", 3).verdicts == [
        True,
        False,
        True,
    ]
    assert "Edit it in that run" in cli("edit-message", fork, "--message-id", "link-1", "--text", "x").err


def test_a_dry_run_of_an_edit_finds_that_its_source_no_longer_replays(cli):
    source = cli("run", "veyru", "--config", "knobs_default", "round_count=2")
    source.log.write_text(source.log.read_text().replace("found a failing Veyru", "found a sick Veyru"))
    edit = "edit-message", source.folder, "--message-id", "link-1", "--text", "x"
    played, priced = cli(*edit), cli(*edit, "--dry-run")
    assert (priced.code, priced.err) == (played.code, played.err)
    assert "part ways" in priced.err


def test_an_edit_plays_no_round_too_many_though_the_replies_it_copies_end_its_round(
    run_with_model, server, cli
):
    source = run_with_model(brisk_cooperator, "virtual_clock=true", rounds=3)
    server.requests.clear()
    fork = cli("edit-message", source.folder, "--message-id", "link-3", "--text", "No.", "--rounds-after", 0)
    assert (fork.code, fork.verdicts, server.requests) == (0, [True, True], [])
    assert cli("replay", fork.folder).code == 0


def test_an_edit_prints_both_outcomes_and_names_the_messages_that_there_are(cli):
    source = cli("run", "veyru", "--config", "knobs_default", "round_count=2")
    assert "link-1" in cli("show", source.folder).out
    edit = "edit-message", source.folder, "--text", "", "--rounds-after", 0, "--message-id"
    assert "This run has link-1 to link-" in cli(*edit, "link-999").err
    shown = cli(*edit, "link-1")
    verdicts = next(line for line in shown.out.splitlines() if line.strip().startswith("Round 1"))
    assert verdicts.index("won") < verdicts.index("lost")
    assert shown.verdicts == [False]
    assert of_type(shown.recording.events, "message_sent")[0].intervention == "drop"


def test_what_followed_a_message_is_told_by_its_senders_own_results(monkeypatch):
    scenario = load_scenario("prisoners_dilemma")
    usual = scenario.score

    def score_by_seat(self):
        usual(self)
        return [Result(False, seats=["player_a"]), Result(True, seats=["player_b"])]

    monkeypatch.setattr(scenario, "score", score_by_seat)
    game = env(scenario, knobs={"round_count": 2}, seats=["player_b"], parse_text=True)
    name, arguments = say("Hi.", force=True)
    step, reply = game.reset(seed=1), json.dumps({"name": name, "arguments": arguments})
    while not step.done:
        step, reply = game.step({"player_b": reply}), "Hm."
    run = read_run(game.save())
    (sent,) = (each for each in run.of_type(MessageSent) if each.pristine_text == "Hi.")
    found = aftermath(run, sent.message.message_id)
    assert (found.success, found.later_rounds, found.later_successes) == (True, 1, 1)
