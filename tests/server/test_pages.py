import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossogen.catalog.scenarios import load_scenario
from glossogen.journal.reader import read_run
from glossogen.models.event import MessageSent, ToolCallInvoked
from glossogen.models.recording import Recording
from glossogen.server.markdown import markdown_as_html
from glossogen.server.rendering import _environment
from glossogen.server.views.charts import Scale
from glossogen.server.views.run import Track
from glossogen.server.views.transcript import Transcript
from tests.journal.test_legacy import event, send
from tests.server.support import API, MARKUP, stream_of, tags_in


def test_every_page_opens_with_nothing_to_show(web):
    for path, words in (("/", "No runs yet"), ("/compare", "Nothing to compare"), ("/gym", "No trials yet")):
        assert words in web.get(path).text
    assert web.get("/runs/veyru/1").status_code == 404
    assert list(Path().iterdir()) == []


def test_a_query_that_cannot_be_answered_keeps_its_form(runs, web):
    for path in ("/?knob=sed%3D1", "/compare?group_by=knob.sed"):
        page = web.get(path).text
        assert "Did you mean" in page
        assert 'name="scenario"' in page


def test_noise_is_marked_between_what_was_written_and_what_arrived(runs):
    run = read_run(Path("runs", runs.noisy))
    entries = [entry for number in (1, 2, 3) for entry in Transcript(run).round(number).entries]
    garbled = [sent for sent in run.of_type(MessageSent) if sent.message.text != sent.pristine_text]
    assert garbled
    for sent in garbled:
        (marked,) = (entry.noise for entry in entries if entry.event is sent)
        assert ["".join(side) for side in zip(*marked, strict=True)] == [
            sent.pristine_text,
            sent.message.text,
        ]


def test_a_call_keeps_its_own_result_though_a_newcomer_uses_its_id_again(runs, cli):
    newcomer = "--replaced-agent-id", "field_observer", "--provider", "builtin", "--model", "silent"
    source = "--source-run-dir", Path("runs", runs.clean), "--round-start", 2
    fork = cli("replace-agent", *source, *newcomer).recording
    ids = [call.call_id for call in fork.of_type(ToolCallInvoked)]
    assert len(set(ids)) < len(ids)
    inherited, original = (
        [(entry.title, entry.result) for entry in Transcript(run).round(1).entries if entry.kind == "call"]
        for run in (fork, read_run(Path("runs", runs.clean)))
    )
    assert [(title, each.result) for title, each in inherited] == [
        (title, each.result) for title, each in original
    ]


def test_runs_are_told_apart_by_their_knobs_and_a_source_leads_to_its_forks(runs, web):
    listed = web.get("/").text
    assert 'title="channel_noise_level=0.5, seed=2"' in listed
    assert f'href="/?forked_from={runs.noisy}"' in listed
    forks = tags_in(web.get("/", params={"forked_from": runs.noisy}).text)
    assert [each["value"] for _, each in forks if each.get("name") == "run_id"] == [runs.fork]
    page = web.get(f"/runs/{runs.fork}").text
    assert "With knobs_default, <code>channel_noise_level=0.5</code>, seed 2." in page
    assert page.count(">inherited<") == 1


def test_compare_shows_and_keeps_what_only_its_address_can_ask(runs, web):
    page = web.get("/compare?detect=0.1&sort=measure_ascending").text
    hidden = {each["name"]: each["value"] for _, each in tags_in(page) if each.get("type") == "hidden"}
    assert hidden == {"detect": "0.1", "sort": "measure_ascending"}
    assert "Seeds to show 0.1" in page
    assert "Lost to limits" in page
    assert "too few seeds to tell" in page
    assert "leave nothing to measure" in web.get("/compare?filter=knob.seed:in:99").text


def test_a_readme_brings_no_markup_and_no_link_that_leads_nowhere():
    links = "[a](../veyru/README.md#scoring) [b](https://example.org) [c](notes.md) [d](javascript:x)"
    tags = tags_in(markdown_as_html(f"{links} ![e](e.png) {MARKUP}"))
    assert {name for name, _ in tags} == {"p", "a"}
    assert [each["href"] for _, each in tags if each] == ["/scenarios/veyru", "https://example.org"]


def test_a_long_run_is_paged_and_each_entry_links_to_its_uses(cli, web):
    played = cli("run", "veyru", "--config", "knobs_default", "round_count=23")
    path, sent = f"/runs/veyru/{played.folder.name}", played.events("message_sent")
    pages = {
        first: {each.get("id") for _, each in tags_in(web.get(f"{path}?from={first}").text)}
        for first in (1, 20, 21, "latest")
    }
    shown = [[number for number in range(40) if f"r{number}" in ids] for ids in pages.values()]
    assert shown == [[*range(1, 11)], [*range(11, 21)], [*range(21, 24)], [*range(11, 24)]]
    links = [
        attributes["href"] for name, attributes in tags_in(web.get(f"{path}/lexicon").text) if name == "a"
    ]
    entries = json.loads(cli("dictionary", played.folder, "--json").out)["entries"]
    uses = [f"m{seq}" for entry in entries for seq in entry["messages"]]
    assert len(set(uses)) > 0.9 * len(sent)
    assert sorted(link.partition("#")[2] for link in links) == sorted(uses)
    rounds = {f"m{each.seq}": each.round_number for each in sent}
    assert all(query == f"?from={rounds[anchor]}" for query, anchor in (link.split("#") for link in links))
    assert set(uses) <= set().union(*pages.values())


def test_hundreds_of_rounds_are_drawn_as_bars_with_a_forks_inheritance_apart():
    verdicts = [SimpleNamespace(round_number=number, success=number != 70) for number in range(1, 100)]
    page = (
        _environment()
        .get_template("parts.html")
        .module.success_chart([Track("fork", "c0", verdicts)], 200, own_from=11)
    )
    bars = {each["class"]: each["d"].count("M") for name, each in tags_in(page) if name == "path"}
    assert bars == {"won inherited": 10, "won": 88, "lost inherited": 0, "lost": 1}


def _first_round(cli, scenario):
    played = cli("run", scenario, "--config", "knobs_default", "round_count=1")
    events = [each for each in played.recording.events if each.round_number == 1]
    return played, list(load_scenario(scenario).boards(Recording(events)))


def test_the_yard_that_a_winning_team_left_is_the_goal(cli):
    _, (dealt, goal, left) = _first_round(cli, "container_yard_stacking")
    assert set(left.squares) == set(goal.squares) != set(dealt.squares)


def test_the_scenes_differ_in_their_outlined_squares_alone(cli):
    _, (first, second) = _first_round(cli, "spot_the_difference")
    differing = set(first.squares) ^ set(second.squares)
    assert differing == {each for each in (*first.squares, *second.squares) if each.marked} != set()


def test_the_one_square_on_every_board_is_outlined(cli):
    _, boards = _first_round(cli, "spot_the_intersection")
    (shared,) = set.intersection(*(set(board.squares) for board in boards))
    assert [each for each in boards[0].squares if each.marked] == [shared]


def test_signal_players_stand_on_the_colours_that_were_scored(cli, web):
    played, boards = _first_round(cli, "signal_game")
    (resolved,) = played.events("signal_game_round_resolved")
    stood_on = [each.fill for board in boards for each in board.squares if each.shape]
    assert stood_on == list(resolved.final_colours.values())
    assert web.get(f"/runs/signal_game/{played.folder.name}").text.count('class="board"') == 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('yield Board(title="<b>Core</b>", columns=1, rows=1, squares=[])', "&lt;b&gt;Core&lt;/b&gt;"),
        ('yield "<svg/>"', "The boards cannot be drawn: ValidationError"),
    ],
)
def test_an_outside_scenario_draws_with_data_alone(installed, cli, web, body, expected):
    hook = f"\n    @classmethod\n    def boards(cls, played):\n        {body}\n\n    def score("
    installed.replace("scenario.py", "\n    def score(", hook)
    installed.append("scenario.py", "\nfrom glossogen.authoring import Board\n")
    played = cli("run", "reactor_purge", "--config", "knobs_default", "round_count=1")
    assert expected in web.get(f"/runs/reactor_purge/{played.folder.name}").text


def test_a_run_of_version_0_5_opens_though_its_scenario_is_not_installed(web):
    seat = {"agent_id": "a", "role_name": "Scout", "system_prompt": "Go.", "model": "m", "provider": "openai"}
    knobs = {"scenario_config": {"round_count": 1}, "channel_ids": ["link"]}
    events = [
        event("simulation_started", 0, run_id="gone/7", scenario_name="gone", **knobs),
        event("agent_registered", 0, **seat, channel_ids=["link"], tool_names=["send_message"], max_tokens=9),
        event("round_advanced", 1, trigger="simulation_start"),
        *send(1, "north", "n_rth"),
        event("round_result_recorded", 1, success=True),
        event("simulation_ended", 1, reason="scenario_complete", total_messages=1, total_cost_usd=0.0),
    ]
    Path("runs/gone/7").mkdir(parents=True)
    lines = (json.dumps(each | {"event_id": str(number)}) + "\n" for number, each in enumerate(events))
    Path("runs/gone/7/gone.jsonl").write_text("".join(lines))
    page = web.get("/runs/gone/7").text
    assert "n<mark>o</mark>rth" in page
    assert "n<mark>_</mark>rth" in page
    assert "/runs/gone/7" in web.get("/").text
    assert list(stream_of(web, "gone/7"))[:-1] == web.get(f"{API}/runs/gone/7").json()["events"]


def test_a_fork_stands_beside_its_source_from_where_they_part(runs, web):
    page = web.get(f"/runs/{runs.fork}/fork").text
    rounds = [attributes["id"] for _, attributes in tags_in(page) if attributes.get("class") == "round"]
    assert rounds == ["source-r2", "fork-r2", "source-r3", "fork-r3"]
    assert "goes from 0.5 to 0.0" in page
    assert web.get(f"/runs/{runs.clean}/fork").status_code == 404


def test_reports_are_single_files_that_name_no_other(runs, cli, tmp_path):
    for arguments in (["report", Path("runs", runs.fork)], ["gym", "report", "--html"]):
        html = Path(cli(*arguments).out.strip()).read_text("utf-8")
        targets = [
            value for _, each in tags_in(html) for name, value in each.items() if name in ("href", "src")
        ]
        assert all(target.startswith(("#", "data:")) for target in targets)
        assert str(tmp_path) not in html
        assert "data-request" not in html


def test_a_report_never_takes_the_place_of_a_log(runs, cli):
    log = Path("runs", runs.clean, "veyru.jsonl")
    before = log.read_bytes()
    assert cli("report", log.parent, "--out", log).code == 2
    assert log.read_bytes() == before
    assert "cannot be written" in cli("report", log.parent, "--out", "absent/report.html").err


@given(st.lists(st.integers(-(10**12), 10**12).map(lambda each: each / 1000), min_size=1), st.booleans())
def test_a_scale_holds_its_values_and_a_readable_number_of_ticks(values, snug):
    scale = Scale.around(values, snug=snug)
    assert all(-1e-3 <= scale.share(value) <= 1 + 1e-3 for value in (*values, *scale.ticks))
    assert 2 <= len(scale.ticks) <= 9
