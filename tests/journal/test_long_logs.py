"""A long log is held as its lines. Here every log counts as long."""

import gc
import pickle
from weakref import ref

import pytest

from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.event import LlmResponseReceived, MessageSent
from glossogen.models.spend import Spend
from glossogen.support.errors import InputError
from tests.support.brains import COOPERATE, WAIT
from tests.support.wire import Reply

NOISY = "run", "veyru", "--config", "knobs_default", "channel_noise_level=0.1"


@pytest.fixture
def make_logs_long(monkeypatch):
    def make():
        monkeypatch.setattr("glossogen.journal.reader._MOST_BYTES_AS_OBJECTS", 0)
        monkeypatch.setattr("glossogen.models.event_log._KEPT_AS_OBJECTS", 1)

    return make


@pytest.fixture
def folder(cli):
    return cli(*NOISY, "round_count=3").folder


def test_it_has_the_same_events(folder, make_logs_long):
    short = read_run(folder)
    make_logs_long()
    long = read_run(folder)
    assert list(long.events) == pickle.loads(pickle.dumps(long.events)) == short.events
    assert (long.events[-2], long.events[5:-5:3]) == (short.events[-2], short.events[5:-5:3])
    assert long.of_type(MessageSent) == short.of_type(MessageSent) != []
    assert long.round(2).events == [event for event in short.events if event.round_number == 2]


def test_lines_that_lack_a_field_are_ruled_out(folder, make_logs_long):
    make_logs_long()
    run = read_run(folder)
    everywhere = range(len(run.events))
    assert run.may_mention("pristine_text", everywhere) == [0, *run.places_of(MessageSent)]


def test_an_event_is_one_object_while_it_is_held_and_is_then_let_go(folder, make_logs_long):
    make_logs_long()
    run = read_run(folder)
    place = run.places_of(LlmResponseReceived)[1]
    reply = run.events[place - len(run.events)]
    assert any(event is reply for event in run.events)
    watched = ref(reply)
    del reply
    gc.collect()
    assert watched() is None


def test_one_that_is_read_over_and_over_keeps_its_events(folder, make_logs_long):
    make_logs_long()
    events = read_run(folder).events
    for _ in range(7):
        watched = [ref(event) for event in events]
    assert all(each() for each in watched)


def test_damage_is_named_when_it_is_opened(folder, make_logs_long):
    make_logs_long()
    log = find_log(folder)
    lines = log.read_text().splitlines(keepends=True)
    number = next(number for number, line in enumerate(lines, 1) if '"tool_result_received"' in line)
    lines[number - 1] = lines[number - 1].replace('"call_id"', '"lost"')
    log.write_text("".join(lines))
    with pytest.raises(InputError, match=f"jsonl:{number}: the log is damaged: call_id"):
        read_run(folder)


def test_it_is_shown_resumed_and_summed_up_the_same(cli, folder, make_logs_long):
    shown, whole = cli("show", folder, "--full").out, cli(*NOISY, "round_count=4", "--json").json
    make_logs_long()
    assert cli("show", folder, "--full").out == shown
    resumed = cli("run", "--resume", folder, "round_count=4", "--json").json
    assert (resumed["teams"], resumed["warnings"]) == (whole["teams"], whole["warnings"])
    assert cli("replay", folder).code == 0


def test_its_brief_transcript_is_the_same(cli, folder, make_logs_long):
    shown = cli("show", folder).out
    make_logs_long()
    assert cli("show", folder).out == shown


def test_its_bills_are_all_counted(run_with_model, server, make_logs_long):
    folder = run_with_model(lambda request: Reply([COOPERATE, WAIT])).folder
    spend = Spend.of_run(read_run(folder))
    make_logs_long()
    assert Spend.of_run(read_run(folder)) == spend
    assert spend.calls == len(server.requests) > 0


def test_nothing_of_a_damaged_one_is_shown(cli, folder, make_logs_long):
    make_logs_long()
    with find_log(folder).open("a") as log:
        log.write("damaged\n")
    shown = cli("show", folder)
    assert (shown.code, shown.out, "the log is damaged" in shown.err) == (2, "", True)
