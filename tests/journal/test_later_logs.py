"""Logs of GlossoGen after 0.5."""

import csv
import json
from pathlib import Path

import pytest

from glossogen.journal.conversation import conversation_of
from glossogen.journal.reader import read_run
from tests.evaluation.logs import scores
from tests.support.later_glossogen import later_run


def test_a_seat_has_the_prompts_and_tools_that_were_logged():
    run = read_run(later_run())
    assert (run.started.package_version, run.started.package_commit) == ("0.31.0", "abc123")
    pusher, newcomer = (conversation_of(run, seat) for seat in ("pusher", "lookout"))
    assert [turn.text for turn in pusher.turns] == ["Start now.", "Done.", *["Go on.", "Done."] * 2]
    assert [tool.description for tool in pusher.registered.tools] == ["Say something.", "Wait."]
    assert pusher.registered.system_prompt == "You are the pusher.\n\nUse the tools."
    assert newcomer.registered.system_prompt == "You are new.\n\nUse the tools."
    assert newcomer.registered.model_settings.given == {"temperature": 0.25}


@pytest.mark.parametrize(
    ("logged", "taken", "limit"),
    [
        ({"max_tokens": 500, "thinking": "xhigh"}, {"max_tokens": 500, "thinking": "xhigh"}, 500),
        ({}, {}, 700),
        ({"top_k": 3, "service_tier": "scale", "newer": 1, "extra_body": {"tools": []}}, {"top_k": 3}, 700),
    ],
)
def test_no_model_setting_makes_a_log_unreadable(logged, taken, limit):
    seat = read_run(later_run(settings=logged)).seats["pusher"]
    assert (seat.model_settings.given, seat.max_tokens) == (taken, limit)
    assert getattr(seat, "logged_model_settings", taken) == logged


def test_a_probe_has_the_seats_own_settings(cli, server):
    assert cli("evaluate", later_run(), "--metrics", "protocol_explanation").code == 0
    assert sorted(request.body["temperature"] for request in server.requests) == [0.25, 0.5]


@pytest.mark.parametrize(
    ("scenario", "channels", "characters"),
    [
        ("move_a_box", ("floor", "postmortem"), 4),
        ("textcraft_shared_workspace", ("workspace", "other"), 4),
        ("move_a_box", ("floor", "ceiling"), None),
    ],
)
def test_it_opens_untouched_in_every_reader(scenario, channels, characters, cli):
    folder = later_run(scenario, channels)
    before = (folder / f"{scenario}.jsonl").read_bytes()
    shown = cli("show", folder, "--full").out
    for words in (
        "GlossoGen 0.31.0",
        "thinks: Left, surely.",
        "[aside] members: pusher, lookout",
        "Brevity.",
    ):
        assert words in shown
    assert cli("evaluate", folder, "--metrics", "all").code == 0
    measured = {name: each.score for name, each in scores(folder).items()}
    assert (measured["round_success"], measured["round_ended_idle"]) == (2 / 3, 3)
    assert measured.get("mean_chars_per_round") == characters
    (cell,) = cli("analyze", "--measure", "run_column:total_cost_usd:sum", "--json").json["cells"]
    assert cell["estimates"][0]["value"] == 0.25
    assert ("lookout: 3 messages" in cli("dictionary", folder).out) == bool(characters)
    assert cli("export", "--out", "tables").code == 0
    with Path("tables/message_level.csv").open(encoding="utf-8-sig") as table:
        assert [row["pristine_text"] for row in csv.DictReader(table)] == [
            "left",
            "between us",
            "left",
            "left",
        ]
    refused = cli("fork-at-round", "--source-run-dir", folder, "--after-round", 1)
    assert (refused.code, "recorded by GlossoGen 0.31.0" in refused.err) == (2, True)
    assert (folder / f"{scenario}.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    "rounds", [{"after_round": 1, "rounds_after": 2}, {"round_start": 2, "rounds_after_swap": 1}]
)
def test_its_forks_count_only_their_own_rounds(rounds, cli):
    later_run()
    manifest = {"source_run_id": "move_a_box/1", "source_run_dir": "/elsewhere/1", **rounds}
    (later_run(name="2") / "replace_manifest.json").write_text(json.dumps(manifest))
    names = "--group-by", "lineage.after_round", "--group-by", "lineage.rounds_after"
    cells = cli("analyze", *names, "--json").json["cells"]
    assert [(*each["group"].values(), each["estimates"][0]["value"]) for each in cells] == [
        (None, None, 2 / 3),
        (1, 2, 1 / 2),
    ]
