"""A person's seat, through the requests that its page makes."""

import json
from pathlib import Path

import pytest

from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.journal.reader import read_run
from glossogen.models.event import InjectionDelivered, RoundEnded
from glossogen.models.recording import Recording
from glossogen.models.tool_names import WAIT
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.server.views.form_fields import argument_fields
from tests.server.support import API, final_status, tags_in


def looks(web, link, *, by_script=True):
    """Only the page's own script starts the seat's clock."""
    for _ in range(2000):
        yield web.get(link, params={"known": ""} if by_script else {}).text
    pytest.fail("the page never said what was expected")


def look_until(web, link, words, **how):
    """Returns the phase that the page's forms name."""
    page = next(each for each in looks(web, link, **how) if words in each)
    return next((int(each["value"]) for _, each in tags_in(page) if each.get("data-field") == "phase"), None)


def start(web, scenario, people, **knobs):
    started = web.post(f"{API}/runs", json={"scenario": scenario, "people": people, "knobs": knobs}).json()
    return started["run_id"], started["seats"]


def test_people_get_time_unless_the_user_chose_it():
    def limits(**knobs):
        planned = plan_run(RunOptions("veyru", "knobs_default", knobs=knobs), {}).started.scenario_config
        return planned["max_round_duration_seconds"], planned["postmortem_duration_seconds"]

    person = {"agents.field_observer.provider": "person"}
    assert limits() == (300, 300)
    assert limits(**person) == (1800, 600)
    assert limits(**person, max_round_duration_seconds=45) == (45, 600)


def test_no_built_in_tool_asks_a_person_for_json_or_has_their_choice_made_for_them():
    fields = [
        field
        for name in scenario_entry_points()
        for seat in Recording(plan_run(RunOptions(name, "knobs_default"), {}).opening_events()).seats.values()
        for tool in seat.tools
        if tool.name != WAIT
        for field in argument_fields(tool.parameters)
    ]
    assert [field.name for field in fields if field.control == "json"] == []
    assert {field.required for field in fields if field.control == "select"} == {True}


def test_a_seats_board_is_its_briefing_and_betrays_no_answer(cli):
    played = cli("run", "spot_the_intersection", "--config", "knobs_default", "round_count=1").recording
    first = Recording([each for each in played.events if each.round_number == 1])
    for briefing in first.of_type(InjectionDelivered)[: len(played.seats)]:
        (board,) = load_scenario("spot_the_intersection").seat_boards(first, briefing.agent_id)
        lines = [line for line in briefing.text.splitlines() if line.startswith("- ")]
        assert len(lines) == len(board.squares)
        for square in board.squares:
            assert not square.marked
            assert any(all(word in line for word in square.note.replace(":", "").split()) for line in lines)


@pytest.mark.slow
@pytest.mark.parametrize("knobs", [{}, {"take_turns": True}, {"virtual_clock": True}])
def test_a_person_plays_beside_a_program_and_the_run_replays(web, serve, cli, knobs):
    run_id, seats = start(web, "prisoners_dilemma", ["player_a"], round_count=2, **knobs)
    link = seats["player_a"]
    assert web.get(link[:-1] + "x").status_code == serve(read_only=True).get(link).status_code == 404
    decide = {"tool": "submit_decision", "arguments": {"decision": "cooperate"}}
    phase, words = look_until(web, link, "your move"), {"channel_id": "link", "text": "hello", "force": True}
    assert (
        web.post(
            link, json={"phase": phase, "tool": "send_message", "arguments": words, "keeps_turn": True}
        ).status_code
        == 204
    )
    look_until(web, link, "hello")
    assert ("Send and keep my turn" in web.get(link).text) == bool(knobs)
    for number in (1, 2):
        phase = look_until(web, link, f'your move</span>\n  <span class="quiet">Round {number}')
        assert "moved on" in web.post(link, json=decide | {"phase": phase - 1}).text
        assert web.post(link, json=decide | {"phase": phase}).status_code == 204
        then = "The game is over" if number == 2 else "Round 2 of 2"
        for page in looks(web, link):
            if then in page:
                break
            if page.count("submit decision") == number and "held up until you act or pass" in page:
                assert knobs
                web.post(link, json={"phase": phase, "tool": "read_notifications"})
    assert final_status(web, run_id) == "scenario_complete"
    look_until(web, link, "The game is over")
    assert "not running" in web.post(link, json=decide | {"phase": phase}).text
    assert link.rpartition("/")[2].encode() not in web.get(f"{API}/runs/{run_id}/export/zip").content
    edit = {"message_id": "link-1", "text": ""}
    assert "cannot be taken back" in web.post(f"{API}/runs/{run_id}/edit-message", json=edit).text
    assert cli("replay", Path("runs", run_id)).code == 0
    assert "a person" in json.dumps(cli("analyze", "--json").json["played_by"])


@pytest.mark.slow
def test_the_clock_starts_when_the_page_is_open_and_ends_the_round(web):
    run_id, seats = start(
        web, "prisoners_dilemma", ["player_a"], round_count=1, max_round_duration_seconds=0.01
    )
    look_until(web, seats["player_a"], "your move", by_script=False)
    assert all("your move" in web.get(seats["player_a"]).text for _ in range(20))
    look_until(web, seats["player_a"], "The game is over")
    assert [each.trigger for each in read_run(Path("runs", run_id)).of_type(RoundEnded)] == ["round_timeout"]
