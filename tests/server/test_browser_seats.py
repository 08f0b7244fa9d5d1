"""People play in Chromium, each in a context of their own."""

import re
import subprocess
import sys
from contextlib import suppress
from html import unescape
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect

from glossogen.journal.reader import read_run
from glossogen.models.event import InjectionDelivered, RoundResultRecorded
from tests.server.browser import PHONE, forgive, hold_an_answer, needs_chromium, overflows
from tests.server.support import API, MARKUP

pytestmark = [needs_chromium, pytest.mark.slow]

SEATS = "field_observer", "stabilization_engineer"
TOKEN = "a-token-for-these-tests"


def sit_down(new_page, link, **options):
    """The page, and the body of every answer that its browser receives."""
    page, received = new_page(**options), []

    def keep(route):
        with suppress(Error):  # The page may have closed, or gone on to another.
            response = route.fetch()
            received.append(response.text())
            route.fulfill(response=response)

    page.route(lambda url: "/static/" not in url, keep)
    page.goto(link)
    return page, received


def event_named(folder, name):
    return next(each for each in read_run(folder).events if each.event_type == name)


def say(page, text):
    expect(page.locator(".pill")).to_have_text("your move")
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".own .said").last).to_have_text(text)


def test_two_people_win_a_round_of_veyru_from_the_start_form(serve, new_page):
    web = serve(token=TOKEN)
    host = new_page(base_url=str(web.base_url))
    host.goto(f"/scenarios/veyru?token={TOKEN}")
    host.get_by_label("round_count").fill("1")
    for seat in ("Field Observer", "Stabilization Engineer"):
        host.get_by_label(seat).check()
    host.get_by_role("button", name="Start the run").click()
    expect(host.locator("#heading")).to_contain_text("played by a person")
    links = [host.get_by_label(f"The link of {seat}").input_value() for seat in SEATS]
    (observer, to_observer), (engineer, to_engineer) = (
        sit_down(new_page, links[0], viewport=PHONE),
        sit_down(new_page, links[1]),
    )
    (folder,) = Path("runs/veyru").iterdir()
    case = event_named(folder, "veyru_case_started")

    expect(observer.locator("#budget")).to_contain_text(f"{case.time_budget_seconds} left")
    observer.get_by_label("Message").fill("a draft")
    observer.reload()
    expect(observer.get_by_label("Message")).to_have_value("a draft")
    assert not overflows(observer)
    say(observer, MARKUP[:20])
    say(observer, "help")
    expect(engineer.locator("#feed .said")).to_have_text([MARKUP[:20], "help"])
    say(engineer, "ok")
    expect(observer.locator("#budget")).to_contain_text(f"{case.time_budget_seconds - 26} left")

    procedures = [stage["judge_expected_actions"] for stage in case.stages]
    assert not any(procedures[0] in body for body in to_observer)
    for count, procedure in enumerate(procedures, 1):
        observer.get_by_label("Action").fill(procedure)
        observer.keyboard.press("Enter")
        expect(observer.locator(".own.text")).to_have_count(count)
    for person in (observer, engineer):
        person.get_by_role("button", name="I have nothing more to say").click()
    for person in (observer, engineer):
        expect(person.locator(".pill")).to_have_text("finished")
    expect(host.locator("#r1 .verdict")).to_contain_text("Won")

    run = read_run(folder)
    assert run.settings.scenario_config["max_round_duration_seconds"] == 1800
    told = {each.agent_id: each.text for each in reversed(run.of_type(InjectionDelivered))}
    for own, other, received in ((*SEATS, to_observer), (*reversed(SEATS), to_engineer)):
        mine, theirs = (f"{run.seats[seat].system_prompt}\n{told[seat]}" for seat in (own, other))
        secrets = [line for line in theirs.splitlines() if line not in mine]
        everything = unescape("".join(received))
        assert len(secrets) >= 2
        assert [line for line in secrets if line in everything] == []
        assert all(line in everything for line in mine.splitlines())
    assert links[1] not in "".join(to_observer)
    for path in ("/", f"/runs/veyru/{folder.name}", f"{API}/runs/veyru/{folder.name}", "/openapi.json"):
        assert observer.request.get(str(web.base_url.join(path))).status == 401


@pytest.fixture
def observer(web, new_page):
    start = {"scenario": "veyru", "people": list(SEATS), "knobs": {"round_count": 1}}
    host = new_page()
    host.goto(f"/runs/{web.post(f'{API}/runs', json=start).json()['run_id']}")
    observer = new_page()
    observer.goto(host.get_by_label(f"The link of {SEATS[0]}").input_value())
    expect(observer.locator(".pill")).to_have_text("your move")
    return observer


def test_a_message_sent_before_the_last_is_answered_goes_once_and_in_order(observer):
    answer = hold_an_answer(observer, "POST")
    for text in ("one", "two"):
        observer.get_by_label("Message").fill(text)
        observer.keyboard.press("Enter")
        observer.keyboard.press("Enter")
        observer.keyboard.type(", and more\n")
    observer.get_by_label("Message").fill("a draft")
    answer()
    expect(observer.locator("form[aria-busy]")).to_have_count(0)
    expect(observer.locator(".own .said")).to_have_text(["one", "two"])
    expect(observer.get_by_label("Message")).to_have_value("a draft")


def test_a_refusal_is_not_hidden_by_a_message_that_waited_behind_it(observer, complaints):
    answer = hold_an_answer(observer, "POST")
    for text in ("one", "two"):
        observer.get_by_label("Message").fill(text)
        observer.keyboard.press("Enter")
    answer(status=409, json={"detail": "Not now."})
    expect(observer.locator("form[aria-busy]")).to_have_count(0)
    expect(observer.locator(".chat output")).to_have_text("Not now.")
    expect(observer.get_by_label("Message")).to_have_value("two")
    forgive(complaints, "409")


def test_two_people_win_a_round_of_the_signal_game_started_in_a_terminal(new_page):
    command = ["run", "signal_game", "--config", "knobs_default", "--provider", "person", "round_count=1"]
    with subprocess.Popen(
        [sys.executable, "-m", "glossogen", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            printed = (line.strip() for line in process.stderr if "/seat/" in line)
            links = [next(printed), next(printed)]
            (folder,) = Path("runs/signal_game").iterdir()
            people = [sit_down(new_page, link) for link in links]
            for person, _ in people:
                expect(person.locator(".pill")).to_have_text("your move")
            assert (
                people[0][0]
                .request.get(links[0].partition("/seat/")[0] + f"/runs/signal_game/{folder.name}")
                .status
                == 404
            )
            case = event_named(folder, "signal_game_round_started")
            seats = list(read_run(folder).seats)
            ways = [
                _ways_to_colours(case.grids[seat], case.start_squares[seat], case.moves_per_round)
                for seat in seats
            ]
            colour = min(ways[0].keys() & ways[1].keys())
            for (person, _), way in zip(people, ways, strict=True):
                for direction in way[colour]:
                    person.get_by_role("button", name=direction, exact=True).click()
                if way[colour]:
                    person.get_by_role("button", name="Move", exact=True).click()
                    expect(person.locator("#feed")).to_contain_text(f"your colour: {colour}")
            for (partner, _), way in zip(reversed(people), ways, strict=True):
                for direction in way[colour]:
                    expect(partner.locator("#feed")).to_contain_text(f"direction: {direction}")
            for person, _ in people:
                if person.locator(".pill").inner_text() != "finished":
                    person.get_by_role("button", name="End round").press("Enter")
            for person, _ in people:
                expect(person.locator(".pill")).to_have_text("finished")
                person.goto("about:blank")
            assert "a person" in process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert [each.success for each in read_run(folder).of_type(RoundResultRecorded)] == [True]
    for seat, (_, received) in zip(seats, people, strict=True):
        own = [each for row in case.grids[seat] for each in row]
        for body in (each for each in received if "<svg" in each and "Your grid" in each):
            assert re.findall(r'<rect data-colour="(\w+)"', body) == own
            assert body.count("colour unknown") == len(own)
        briefings = {each.agent_id: each.text for each in read_run(folder).of_type(InjectionDelivered)}
        rows = {
            name: text.split("Your grid:\n")[1].split("\nYou start")[0] for name, text in briefings.items()
        }
        # The game itself shows the partner's grid once the round is over.
        in_play = "".join(each for each in received if "Last round" not in each)
        assert [name for name in rows if rows[name] in in_play] == [seat]


def _ways_to_colours(grid, start, moves):
    """The shortest way to each colour within reach."""
    ways = {}
    for row, colours in enumerate(grid, 1):
        for column, colour in enumerate(colours, 1):
            down, right = row - start[0], column - start[1]
            way = ["down" if down > 0 else "up"] * abs(down) + ["right" if right > 0 else "left"] * abs(right)
            if len(way) < min(moves, len(ways.get(colour, [None] * 99))):
                ways[colour] = way
    return ways


def test_a_person_takes_a_seat_in_a_fork_and_reads_its_history(runs, page, new_page, web):
    page.goto(f"/runs/{runs.clean}")
    page.get_by_label("Fork at round 3").click()
    page.get_by_label("Give a seat to a newcomer").check()
    page.get_by_label("Newcomer's seat").select_option("field_observer")
    page.get_by_role("combobox", name="Provider").select_option("person")
    page.get_by_role("button", name="Start the fork").click()
    link, fork = (
        page.get_by_label("The link of field_observer").input_value(),
        page.url.partition("/runs/")[2],
    )
    person, _ = sit_down(new_page, link)
    earlier = [
        each for each in read_run(Path("runs", runs.clean)).events if each.event_type == "message_sent"
    ]
    expect(person.locator("#inherited .said")).to_have_text(
        [each.message.text for each in earlier if each.round_number < 3 and each.message.channel_id == "link"]
    )

    page.get_by_role("button", name="Stop").click()
    expect(person.locator(".pill")).to_have_text("paused")
    page.get_by_role("button", name="Resume").click()
    say(person, next(each.pristine_text for each in earlier if each.round_number == 3))
    expect(person.locator("#feed .line.message:not(.own)")).to_have_count(1)
    page.goto("/")
    expect(page.locator(".runs tbody tr").first).to_contain_text("played by a person")
    assert web.post(f"{API}/runs/{fork}/stop").status_code == 204


def test_a_person_needs_no_json_and_sends_nothing_by_mistake(page, web):
    asked = {"scenario": "satellite_contact_window", "people": ["telemetry_operator"]}
    knobs = {"round_count": 2, "postmortem_enabled": False}
    started = web.post(f"{API}/runs", json=asked | {"knobs": knobs}).json()
    page.goto(started["seats"]["telemetry_operator"])
    expect(page.locator(".pill")).to_have_text("your move")
    message, submit = page.get_by_label("Message on link"), page.get_by_role("button", name="Send command")
    message.press("Enter")
    message.fill("of round 1")
    page.get_by_label("Commands").fill("reboot, soon")
    submit.click()
    expect(page.locator("output:visible")).to_contain_text("One a line: action, wait seconds")
    page.get_by_label("Commands").fill("reboot, then hold, 5\n\nsafe mode,0")
    submit.click()
    expect(page.locator("#seat")).to_contain_text("Round 2")
    expect(page.locator(".pill")).to_have_text("your move")
    message.press("Enter")
    expect(page.locator("output:visible")).to_contain_text("moved on since you began this")
    message.press("Enter")
    expect(page.locator(".own .said")).to_have_text(["of round 1"])
    assert web.post(f"{API}/runs/{started['run_id']}/stop").status_code == 204
    judged = event_named(Path("runs", started["run_id"]), "satellite_command_sequence_judged")
    assert judged.submitted_sequence == [
        {"action": "reboot, then hold", "wait_seconds": 5},
        {"action": "safe mode", "wait_seconds": 0},
    ]
