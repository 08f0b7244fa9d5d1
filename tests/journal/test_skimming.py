"""A log that is skimmed gives the digest that it gives when it is read whole."""

import os
import shutil
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

import glossogen
from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.evaluation.summary import summarise
from glossogen.experiments.analysis.digest import digest_folder
from glossogen.experiments.analysis.index import load_index
from glossogen.journal.reader import read_run
from glossogen.journal.skimming import replies_of_note, skim_run
from glossogen.models.event import LlmResponseReceived
from glossogen.support.errors import InputError
from tests.support.brains import COOPERATE, WAIT, say
from tests.support.wire import Reply

ROOT = Path(__file__).parents[2]
STORED = sorted(
    log
    for folder in ("examples/runs", "tests/fixtures/release_1")
    for log in (ROOT / folder).rglob("*.jsonl")
    if log.read_bytes().startswith(b'{"event_type":"simulation_started"')
)


def digest_of_the_whole(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("glossogen.experiments.analysis.digest.skim_run", read_run)
        return digest_folder(folder)


def played(scenario="prisoners_dilemma"):
    run_id = glossogen.run(scenario, knobs={"round_count": 2}).run_id
    return Path("runs", run_id, f"{scenario}.jsonl")


def test_stored_runs():
    assert len(STORED) > 10
    for log in STORED:
        assert list(skim_run(log).events) == read_run(log).events
        assert digest_folder(log.parent) == digest_of_the_whole(log.parent)
        assert summarise(skim_run(log)) == summarise(read_run(log))


@pytest.mark.parametrize("scenario", scenario_entry_points())
def test_new_runs(scenario):
    log = played(scenario)
    assert not isinstance(skim_run(log).events, list)  # The writer still writes what can be skimmed.
    assert digest_folder(log.parent) == digest_of_the_whole(log.parent)


@pytest.mark.parametrize(
    "change",
    [
        {"stop_reason": "max_tokens"},
        {"tool_calls": [], "text": '<tool_call>{"name": "send_message"}</tool_call>'},
    ],
)
def test_plain_replies_are_skimmed_over_and_odd_ones_are_not(change):
    log = played()
    assert list(replies_of_note(skim_run(log))) == []
    odd = read_run(log).of_type(LlmResponseReceived)[3].model_copy(update=change)
    lines = log.read_bytes().splitlines(keepends=True)
    lines[odd.seq] = f"{odd.model_dump_json()}\n".encode()
    log.write_bytes(b"".join(lines))
    assert list(replies_of_note(skim_run(log))) == [odd]
    assert summarise(skim_run(log)).warnings == summarise(read_run(log)).warnings != []


def test_bills_and_timed_messages_are_not_skimmed_over(run_with_model, server, monkeypatch):
    def on_a_timer(request):
        if "timeout" in request.entries[-1].text:
            return Reply([say("Deal?", force=True), COOPERATE, WAIT])
        return Reply([("read_notifications", {"timeout_s": 1, "wait_for": "next_round"})])

    monkeypatch.setattr("glossogen.evaluation.flags._Evidence._needs_talk", True)  # This game needs none.
    folder = run_with_model(on_a_timer, "timed_waits=true").folder
    digest = digest_folder(folder)
    assert (digest.model_calls, "timed_talk" in digest.verdict_flags) == (len(server.requests), True)
    assert digest == digest_of_the_whole(folder)


@pytest.mark.parametrize(
    ("event_type", "damage"),
    [
        (b"tool_call_invoked", lambda line: b""),
        (b"tool_call_invoked", lambda line: line[:100]),
        (b"tool_call_invoked", lambda line: line[:100] + b"\n"),
        (b"round_result_recorded", lambda line: line.replace(b'"success":true', b'"success":[]')),
    ],
)
def test_damage_is_named_by_its_line(event_type, damage):
    log = played()
    lines = log.read_bytes().splitlines(keepends=True)
    place = next(place for place, line in enumerate(lines) if event_type in line)
    log.write_bytes(b"".join([*lines[:place], damage(lines[place]), *lines[place + 1 :]]))
    with pytest.raises(InputError, match=f":{place + 1}: the log is damaged"):
        digest_folder(log.parent)


def send_and_await_an_answer(connection, item, send=Connection.send):
    send(connection, item)
    if not callable(item):
        connection.poll(None)


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["answer", "die", "never start"])
def test_an_index_built_on_several_cores_is_the_same(workers, monkeypatch):
    folder = played().parent
    for number in range(40):
        shutil.copytree(folder, folder.with_name(str(number)), copy_function=os.link)
    Path("runs/other/1").mkdir(parents=True)
    Path("runs/other/1/other.jsonl").write_text("not a log\n")
    alone = load_index(Path("runs"))

    for cache in Path("runs").glob(".index*"):
        cache.unlink()
    monkeypatch.setattr("glossogen.experiments.analysis.index._last_loaded", {})
    monkeypatch.setattr("glossogen.experiments.analysis.index._RUNS_WORTH_A_WORKER", 10)
    monkeypatch.setattr("glossogen.support.workers.usable_cores", lambda: 3)
    if workers == "answer":  # Otherwise this process could finish before they have started.
        monkeypatch.setattr(Connection, "send", send_and_await_an_answer)
    else:
        stand_in = Path("python").absolute()
        stand_in.write_text(f"#!/bin/sh\nexec {'false' if workers == 'die' else 'tail -f /dev/null'}\n")
        stand_in.chmod(0o755)
        monkeypatch.setattr("sys.executable", str(stand_in))
    assert load_index(Path("runs")) == alone
    assert (len(alone.runs), list(alone.unreadable)) == (41, ["other/1"])
