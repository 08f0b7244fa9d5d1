"""The pages in real Chromium."""

import re
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.server.browser import needs_chromium
from tests.server.support import MARKUP
from tests.support.brains import COOPERATE, WAIT, say, this_round
from tests.support.wire import Reply

pytestmark = [needs_chromium, pytest.mark.slow]


def test_start_a_run_from_the_form_watch_it_stream_and_switch_seats(server, page):
    may_play = {1: threading.Event(), 2: threading.Event()}

    def brain(request):
        entries = this_round(request)
        if len(entries) > 1:
            return Reply([WAIT])
        may_play[int(re.search(r"Round (\d) of", entries[0].text)[1])].wait(120)
        seat = "A" if "You are Player A" in request.system else "B"
        return Reply([say(MARKUP, force=True), COOPERATE, WAIT], thinking=f"The secret of {seat}. {MARKUP}")

    server.brain = brain
    page.goto("/")
    page.get_by_role("link", name="Choose a scenario").click()
    page.get_by_role("link", name="prisoners_dilemma").click()
    page.get_by_label("Provider").select_option("self-hosted")
    page.get_by_label("Model", exact=True).fill("local-model")
    page.get_by_label("round_count").fill("2")
    page.get_by_label("seed").fill("9007199254740993")
    page.get_by_label("seed").press("Enter")
    expect(page.locator("output")).to_contain_text("Every check passed")
    assert not Path("runs").exists()
    page.get_by_role("button", name="Start the run").click()

    expect(page.locator(".pill")).to_have_text("running")
    expect(page.locator(".lede")).to_contain_text("seed 9007199254740993")
    expect(page.locator(".message")).to_have_count(0)
    page.evaluate("window.neverReloaded = true")
    may_play[1].set()
    expect(page.locator("#r1 .said")).to_have_text([MARKUP] * 2)
    expect(page.locator("#r1 .verdict")).to_be_visible()
    expect(page.locator("#r1 .thought:visible")).to_have_count(2)

    page.get_by_role("radio", name="Player B").check()
    may_play[2].set()
    expect(page.locator(".pill")).to_have_text("complete")
    expect(page.locator(".thought:visible")).to_contain_text(["The secret of B"] * 2)
    expect(page.locator(".thought:visible")).to_have_count(2)
    expect(page.locator(".truth:visible, .verdict:visible")).to_have_count(0)
    assert page.url.endswith("?seat=player_b")
    page.keyboard.press("s")
    expect(page.locator(".verdict:visible")).to_have_count(2)
    expect(page.locator("#lexicon")).to_contain_text("Too little evidence")
    assert page.evaluate("window.neverReloaded")


def test_filter_the_runs_and_compare_two_cells(runs, page):
    page.goto("/")
    page.get_by_label("Knob comparison").fill("round_count>=3")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/?knob=round_count%3E%3D3")
    page.get_by_role("link", name="Compare all").click()
    expect(page.get_by_label("Grouping 1")).to_have_value("knob.channel_noise_level")
    page.get_by_label("Grouping 2").select_option("knob.seed")
    expect(page.locator(".measure tbody tr")).to_have_count(4)
    page.get_by_label("Grouping 2").select_option("")
    expect(page.locator(".measure tbody tr")).to_have_count(2)
    page.get_by_label("Test the differences").click()
    expect(page.locator("#contrasts tbody tr")).to_contain_text(["channel_noise_level=0.5"])
    page.goto(page.url)
    expect(page.locator(".measure tbody td b").first).to_have_text("100%")
    page.get_by_label("Grain").select_option("round")
    expect(page.locator(".chart polyline")).to_have_count(2)


def test_jump_to_a_round_then_annotate_and_delete_the_run(runs, page):
    page.goto(f"/runs/{runs.clean}?seat=field_observer")
    page.get_by_title("Round 3: won").click()
    expect(page).to_have_url(f"/runs/{runs.clean}?seat=field_observer#r3")
    page.keyboard.press("s")
    expect(page.locator("#r3 > header")).to_be_in_viewport()
    page.get_by_label("Labels").fill(MARKUP)
    page.get_by_label("Note").fill(f"\n</textarea>{MARKUP}")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#annotations output")).to_have_text("Saved.")
    page.reload()
    expect(page.locator(".heading .tag")).to_have_text(MARKUP)
    expect(page.get_by_label("Note")).to_have_value(f"\n</textarea>{MARKUP}")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".runs tbody tr")).to_have_count(4)


def test_read_the_gym_dashboard_and_settle_a_trial(runs, page):
    page.goto("/gym")
    expect(page.locator("#agents tbody b").first).to_have_text("careful (program)")
    expect(page.locator("#agents .rate").first).to_contain_text("100%")
    expect(page.locator("#calibration")).to_contain_text("review first")
    waiting = page.locator("#review .trial")
    count = waiting.count()
    waiting.first.locator("summary").first.click()
    expect(waiting.first.get_by_role("heading", name="Reply")).to_be_visible()
    waiting.first.get_by_role("button", name="Pass").click()
    expect(waiting).to_have_count(count - 1)
    page.get_by_label("outcome").select_option("fail")
    expect(page.locator("#trials .pill.pass")).to_have_count(0)
    expect(page.locator("#trials .pill").first).to_have_text("fail")


def test_a_report_works_from_a_file_and_asks_for_nothing(runs, page, terminal):
    report = Path(terminal("report", Path("runs", runs.noisy)).out.strip()).resolve()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".round").first).to_have_css("border-radius", "8px")
    expect(page.locator(".arrived mark").first).to_be_visible()
    page.keyboard.press("m")
    expect(page.locator(".truth:visible, .call:visible")).to_have_count(0)
    expect(page.locator(".arrived mark").first).to_be_visible()
    page.keyboard.press("m")
    page.get_by_role("radio", name="Field Observer").check()
    expect(page.locator("mark:visible")).to_have_count(0)
    assert asked == [report.as_uri()]


def test_an_entry_of_the_dictionary_leads_to_its_glossed_uses(page):
    shutil.copytree(Path(__file__).parents[2] / "examples/runs/veyru", "runs/veyru")
    page.goto("/runs/veyru/1798215598")
    entry = page.locator(".dictionary details", has_text="Spark Scatter").last
    entry.locator("summary").click()
    entry.get_by_role("link", name="10").first.click()
    expect(page.locator(".entry:target .gloss .noise")).to_contain_text("noise destroyed it")
    expect(page.locator("#r10 .gloss").nth(1).locator("b")).to_have_text(
        ["Lattice Drift", "front", "moderate", "8", "(again)"]
    )
    page.keyboard.press("s")
    expect(page.locator(".gloss:visible")).to_have_count(0)
