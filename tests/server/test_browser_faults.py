"""In Chromium: a page loses nothing that was typed, and says nothing that has ceased to be so."""

import json
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

import glossogen
from glossogen.gym.results import Results
from glossogen.gym.review import review_queue
from glossogen.journal.reader import read_run
from tests.server.browser import PHONE, forgive, hold_an_answer, needs_chromium, overflows
from tests.server.support import API, damage, final_status
from tests.support.brains import brisk_cooperator
from tests.support.server import HANG

pytestmark = [needs_chromium, pytest.mark.slow]

LOCAL = {"scenario": "prisoners_dilemma", "provider": "self-hosted", "model": "local-model"}


def test_a_save_sends_only_what_was_edited_and_never_overwrites_unseen(runs, page, web, terminal, complaints):
    run, note = f"{API}/runs/{runs.clean}", page.get_by_label("Note")
    page.goto(f"/runs/{runs.clean}")
    note.fill("mine")
    page.get_by_role("button", name="Compute the metrics").click()
    expect(page.locator("#evaluation")).to_contain_text("round_success")
    page.goto(f"/runs/{runs.clean}?from=2")
    expect(note).to_have_value("mine")
    terminal("runs", "--run-id", runs.clean, "--add-label", "two  spaces")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#annotations output")).to_have_text("Saved.")
    expect(page.get_by_label("Labels")).to_have_value("clean\ntwo  spaces")

    note.fill("mine, again")
    web.put(f"{run}/note", json={"content": "theirs"})
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#annotations output")).to_contain_text("changed elsewhere, to: theirs")
    expect(note).to_have_value("mine, again")
    assert web.get(f"{run}/note").json() == {"content": "theirs"}
    forgive(complaints, "409")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#annotations output")).to_have_text("Saved.")

    page.goto("/")
    page.go_back()
    page.get_by_label("Labels").fill("two  spaces")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#heading .tag")).to_have_text(["two  spaces"])
    assert web.get(f"{run}/note").json() == {"content": "mine, again"}
    page.goto("/?utm_source=mail")
    page.get_by_label("Label", exact=True).select_option("two  spaces")
    expect(page.locator(".runs tbody tr")).to_have_count(1)


def test_what_is_typed_and_saved_during_a_slow_save_is_saved_too(runs, page, web):
    page.goto(f"/runs/{runs.clean}")
    answer = hold_an_answer(page, "PUT")
    for text in ("first", "first, and more"):
        page.get_by_label("Note").fill(text)
        page.get_by_role("button", name="Save").click()
    answer()
    expect(page.locator("#annotations")).not_to_have_attribute("aria-busy", "true")
    expect(page.locator("#annotations output")).to_have_text("Saved.")
    assert web.get(f"{API}/runs/{runs.clean}/note").json() == {"content": "first, and more"}


def test_a_verdict_given_elsewhere_is_not_overturned(runs, page, terminal, complaints):
    first, second, *_ = review_queue(Results(Path("results")).trials())
    page.goto("/gym")
    terminal("gym", "review", first.trial_id, "fail", "--note", "wrong sum")
    for trial in (first, second):
        row = page.locator(f"[id='queued-{trial.trial_id}']")
        row.locator("summary").first.click()
        row.get_by_label("Note").fill("looks right")
        row.get_by_role("button", name="Pass").click()
        if trial is first:
            expect(row.locator("output")).to_contain_text("Already settled as fail")
    expect(page.locator(f"[id='queued-{second.trial_id}']")).to_have_count(0)
    forgive(complaints, "400")
    reviews = {
        each.trial_id: (each.outcome, each.review.note)
        for each in Results(Path("results")).trials()
        if each.review
    }
    assert reviews == {first.trial_id: ("fail", "wrong sum"), second.trial_id: ("pass", "looks right")}


def test_the_start_form_starts_one_run_with_just_what_it_showed(page, web, complaints):
    page.goto("/scenarios/veyru")
    page.get_by_label("two_teams").check()
    expect(page.locator("#people input")).to_have_count(4)
    page.get_by_label("two_teams").uncheck()
    expect(page.locator("#people input")).to_have_count(2)
    page.get_by_label("round_count").fill("1")
    page.get_by_label("Label", exact=True).fill("typed")
    page.get_by_text("Knobs that every scenario has").click()
    visibility = page.get_by_label("replace_agent_default_channel_visibility")
    assert len(json.loads(visibility.input_value())) > 1
    visibility.fill('{"link": true}')
    page.get_by_label("scheduled_events").fill('[{"type": "set_postmortem", "at_rund": 2, "enabled": false}]')
    page.get_by_role("link", name="strict", exact=True).click()
    expect(page.get_by_label("take_turns")).to_be_checked()
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("output")).to_contain_text("Did you mean 'at_round'")
    expect(page.locator("output")).to_be_in_viewport()
    page.get_by_label("scheduled_events").fill("[]")
    expect(page.locator("output")).to_be_empty()
    page.get_by_role("combobox", name="Provider").select_option("openai")
    page.get_by_role("button", name="Check and estimate").click()
    expect(page.locator("output")).to_contain_text("“Provider” openai needs “Model”")
    forgive(complaints, "400")
    page.get_by_role("combobox", name="Provider").select_option("builtin")

    page.evaluate("setInterval(() => document.querySelector('#start .primary').click(), 5)")
    expect(page.locator(".pill")).to_have_text("complete")
    (folder,) = Path("runs/veyru").iterdir()
    started = read_run(folder).started
    assert (started.config_name, started.scenario_config["round_count"]) == ("knobs_strict", 1)
    assert started.scenario_config["replace_agent_default_channel_visibility"] == {"link": True}
    expect(page.locator("#heading .tag")).to_have_text("typed")


def test_stop_keeps_its_button_says_what_it_waits_for_and_a_resume_shows(server, page, web, terminal):
    asked, may_answer = threading.Event(), threading.Event()

    def b_hangs(request):
        asked.set()
        return (
            HANG
            if "You are Player B" in request.system
            else may_answer.wait(120) and brisk_cooperator(request)
        )

    server.brain = b_hangs
    run_id = web.post(f"{API}/runs", json=LOCAL | {"knobs": {"round_count": 1}}).json()["run_id"]
    asked.wait(120)
    page.goto(f"/runs/{run_id}")
    page.get_by_label("Note").fill("typed")
    stop = page.locator("#stop button")
    stop.focus()
    may_answer.set()
    expect(page.locator("#r1 .said")).to_have_text("Deal?")
    expect(stop).to_be_focused()
    answer = hold_an_answer(page, "POST")
    page.keyboard.press("Enter")
    expect(page.locator("#stopping")).to_contain_text("replies in flight")
    expect(stop).to_have_text("Stop at once")
    expect(stop).to_be_focused()
    stop.click()
    answer()
    expect(page.locator(".pill")).to_have_text("paused")
    server.brain = brisk_cooperator
    assert terminal("run", "--resume", Path("runs", run_id)).code == 0
    expect(page.locator(".pill")).to_have_text("complete")
    expect(page.get_by_label("Note")).to_have_value("typed")


def test_every_round_arrives_though_the_server_was_out_of_reach(page, web, terminal, complaints):
    played = terminal("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=2")
    page.goto(f"/runs/prisoners_dilemma/{played.folder.name}")
    page.context.set_offline(True)
    expect(page.locator(".pill")).to_have_text("state unknown")
    expect(page.locator("#lost-touch")).to_be_visible()
    terminal("run", "--resume", played.folder, "round_count=150")
    page.context.set_offline(False)
    expect(page.locator(".round h3")).to_have_text([f"Round {number}" for number in range(1, 151)])
    expect(page.locator(".pill")).to_have_text("complete")
    expect(page.locator("#lost-touch")).to_be_hidden()
    forgive(complaints, "ERR_INTERNET_DISCONNECTED")


def test_after_back_the_filters_are_those_of_the_numbers(runs, page):
    for path, label, value in (
        ("/", "Label", "noisy"),
        ("/compare", "Label", "noisy"),
        ("/gym", "outcome", "fail"),
    ):
        page.goto(path)
        with page.expect_navigation():
            page.get_by_label(label, exact=True).select_option(value)
        page.go_back()
        expect(page.get_by_label(label, exact=True)).to_have_value("")


def test_deleting_a_source_warns_and_leaves_no_dead_link(runs, page):
    page.goto(f"/runs/{runs.noisy}")
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".runs")).to_contain_text("which is gone")
    assert "source of 1 fork" in asked[0]
    page.goto(f"/runs/{runs.fork}")
    expect(page.locator(".lede")).to_contain_text("no longer in this folder")
    expect(page.get_by_role("link", name="Beside its source")).to_have_count(0)


def test_raise_a_cap_then_edit_a_message_and_see_both_outcomes(runs, server, page, web):
    server.brain = brisk_cooperator
    asked = LOCAL | {"knobs": {"round_count": 2}, "prices": ["3/15"], "max_cost": 0.001}
    run_id = web.post(f"{API}/runs", json=asked).json()["run_id"]
    page.goto(f"/runs/{run_id}")
    expect(page.locator("#paused .warning")).to_contain_text("reaching “Spend cap” 0.001")
    page.get_by_label("Spend cap").fill("5")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".pill")).to_have_text("complete")
    assert final_status(web, run_id) == "scenario_complete"

    page.goto(f"/runs/{runs.clean}")
    page.get_by_label("Edit link-2", exact=True).click()
    page.get_by_label("Arrives as").fill("")
    page.get_by_role("button", name="Play it with the edit").click()
    expect(page.locator("#outcomes h2")).to_have_text(["Source won", "Edited lost"])


def test_no_page_is_wider_than_a_phone(runs, new_page, terminal):
    crowd = terminal(
        "run",
        "spot_the_intersection",
        "--config",
        "knobs_default",
        "round_count=1",
        "team_size=4",
        "two_teams=true",
    )
    signals = terminal("run", "signal_game", "--config", "knobs_default", "round_count=1")
    results = Results(Path("results"))
    for trial in (each for each in results.trials() if each.target == "hasty"):
        for name in "abcd":
            results.add(trial.model_copy(update={"trial_id": trial.trial_id + name, "target": name * 30}))
    for page in (new_page(), new_page(viewport=PHONE)):
        page.goto("/gym")
        hidden = page.locator(".by-agent").evaluate_all(
            "all => all.map(each => each.scrollWidth - each.clientWidth)"
        )
        assert hidden == [0, 0]
    run = f"/runs/spot_the_intersection/{crowd.folder.name}"
    for path in (
        "/",
        "/compare?contrasts=true",
        "/gym",
        "/scenarios/veyru",
        f"/runs/{runs.fork}/fork",
        f"/runs/{runs.fork}/new-fork",
        run,
    ):
        page.goto(path)
        assert not overflows(page), path
    assert page.get_by_role("radio").count() == 9
    for control in page.locator(".toolbar label:visible").all():
        box = control.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]
    page.goto(f"/runs/signal_game/{signals.folder.name}")
    page.get_by_label("Only messages").check()
    moves = [each.direction for each in signals.events("signal_game_move_made")]
    assert " ".join(page.locator(".said:visible").all_inner_texts()).split() == moves != []


def test_damage_that_a_page_did_not_read_is_named_at_its_top(runs, page, complaints):
    run_id = glossogen.run("veyru", knobs={"round_count": 21}).run_id
    number = damage(run_id, "tool_result_received", "call_id", round_number=21)
    page.goto(f"/runs/{run_id}")
    expect(page.locator("#damage")).to_contain_text(f"veyru.jsonl:{number}: the log is damaged: call_id")
    expect(page.locator("#damage")).to_be_in_viewport()
    forgive(complaints, "400")
    page.goto(f"/runs/{runs.noisy}")
    expect(page.locator("#lexicon")).not_to_contain_text("Reading the messages")
    expect(page.locator("#damage")).to_be_hidden()
