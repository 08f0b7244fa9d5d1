import re

import pytest

from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_intersection.boards import Piece
from tests.support.game import build, of_type, play

NAME = "spot_the_intersection"
STARTED = "spot_the_intersection_round_started"


def audit(edit=lambda events: None, preset="knobs_default"):
    events = play(NAME, "silent", preset, round_count=2)
    edit(events)
    # A scenario's own events come back from a log untyped.
    read = [EventBase(**each.model_dump()) if each.event_type == STARTED else each for each in events]
    return list(build(NAME, preset).audit(Recording(read)))


def briefing(events, seat):
    delivered = of_type(events, "injection_delivered")
    return next(each for each in delivered if (each.agent_id, each.round_number) == (seat, 2))


@pytest.mark.parametrize("preset", ["knobs_default", "knobs_single_team", "knobs_simulated_opponent"])
def test_an_honest_run_passes_the_audit(preset):
    assert audit(preset=preset) == []


def test_the_audit_finds_a_viewer_with_no_board():
    faults = audit(lambda events: events.remove(briefing(events, "viewer_b_3")))
    assert faults == ["round 2: viewer_b_3 was sent no board"]


def test_the_audit_finds_a_board_sent_to_the_wrong_viewer():
    def misdeliver(events):
        briefing(events, "viewer_b_1").text = briefing(events, "viewer_b_2").text

    faults = audit(misdeliver)
    assert faults[0] == "round 2: viewer_b_1 was sent a board other than the logged one"
    assert re.fullmatch(r"round 2: as sent to team_b, [2-9] objects are on every board, not one", faults[1])
    assert faults[-1] == "round 2: viewer_a_1 and viewer_b_1 were sent different boards"


def test_the_audit_certifies_boards_even_if_the_log_agrees_with_them():
    def drop_the_answer(events):
        started = of_type(events, STARTED)[1]
        line = Piece(**started.answer.model_dump()).line
        started.boards[0].remove(line)
        sent = briefing(events, "viewer_1")
        sent.text = sent.text.replace(f"- {line}\n", "")

    faults = audit(drop_the_answer, "knobs_single_team")
    assert "round 2: as sent to the team, the declared answer is not on every board" in faults
    assert not any("other than the logged" in fault for fault in faults)


def test_the_audit_finds_a_round_with_no_logged_boards():
    assert audit(lambda events: events.remove(of_type(events, STARTED)[0])) == [
        "round 1: no boards were logged"
    ]


def test_an_extended_run_passes_the_audit(cli):
    folder = cli("run", NAME, "--config", "knobs_default", "round_count=1").folder
    extended = cli("run", "--resume", folder, "round_count=2")
    assert len(extended.events("agent_registered")) > len(extended.recording.seats)
    assert cli("audit", folder).code == 0
