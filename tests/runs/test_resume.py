import errno
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

from glossogen.cli.shared.live_view import LiveView
from glossogen.journal.folders import new_log_path
from glossogen.journal.reader import read_run
from glossogen.journal.writer import LogWriter
from glossogen.players.model import ModelPlayer
from tests.support.brains import cooperator, is_judge, verdict
from tests.support.game import of_type
from tests.support.server import HANG

LLM_JUDGE = "judge_provider=self-hosted", "judge_model=local-model"


def story(folder):
    """The messages and verdicts of a run, with its baselines."""
    events = read_run(folder).events
    return (
        [
            (each.round_number, each.message.sender_agent_id, each.message.text)
            for each in of_type(events, "message_sent")
        ],
        [
            (each.round_number, each.team_id, each.success, each.reason)
            for each in of_type(events, "round_result_recorded")
        ],
        sorted(
            (each.round_number, each.program, each.success) for each in of_type(events, "baseline_recorded")
        ),
    )


def paid_calls(folder):
    return sum(bool(getattr(event, "usage", None)) for event in read_run(folder).events)


def stateless(request):
    if is_judge(request):
        return verdict(len(request.last.text) % 5 > 0)
    return cooperator(request)


@pytest.mark.parametrize(
    "arguments",
    [
        ("container_yard_stacking", "channel_noise_level=0.02"),
        ("veyru", "channel_noise_level=0.05", "two_teams=true", "swap_round=1"),
        ("veyru", *LLM_JUDGE),
        ("prisoners_dilemma", "--provider", "self-hosted", "--model", "local-model", "virtual_clock=true"),
    ],
    ids=["no judge", "rules judge", "model judge", "models"],
)
@pytest.mark.slow
def test_a_log_cut_at_any_byte_resumes_to_the_same_run(arguments, cli, server):
    server.brain = stateless
    run = cli("run", *arguments, "--config", "knobs_default", "round_count=3")
    whole, expected, all_calls = run.log.read_bytes(), story(run.folder), paid_calls(run.folder)
    assert expected[0]
    first_end = whole.index(b"\n") + 1
    rng = Random(1)
    for cut in [first_end, len(whole) - 1, *(rng.randrange(first_end, len(whole)) for _ in range(14))]:
        run.log.write_bytes(whole[:cut])
        already_paid, requests_before = paid_calls(run.folder), len(server.requests)
        resumed = cli("run", "--resume", run.folder)
        assert resumed.code == 0, resumed.err
        assert story(run.folder) == expected
        assert run.log.read_bytes().startswith(whole[: whole.rindex(b"\n", 0, cut) + 1])
        assert (
            len(server.requests) - requests_before
            == paid_calls(run.folder) - already_paid
            <= all_calls - already_paid
        )
        assert len(resumed.events("simulation_ended")) == 1
        assert cli("replay", run.folder).code == 0


@pytest.mark.parametrize(
    ("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGHUP, 130)]
)
@pytest.mark.slow
def test_a_process_stopped_in_mid_request_resumes(how, code, cli, server, run_with_model):
    expected = story(run_with_model(cooperator, "virtual_clock=true", rounds=3).folder)
    reached_round_two = threading.Event()

    def hang_in_round_two(request):
        if "Round 2 of" in request.text:
            reached_round_two.set()
            return HANG
        return cooperator(request)

    server.brain = hang_in_round_two
    original = "run prisoners_dilemma --config knobs_default --provider self-hosted --model local-model"
    original += " round_count=3 virtual_clock=true --runs-dir killed"
    with subprocess.Popen(
        [sys.executable, "-m", "glossogen", *original.split()], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert reached_round_two.wait(120)
            (folder,) = Path("killed/prisoners_dilemma").iterdir()
            second_writer = cli("run", "--resume", folder)
        finally:
            process.send_signal(how)
        said = process.communicate()[1]
    assert (second_writer.code, "another process is writing" in second_writer.err) == (2, True)
    assert process.returncode == code
    if how != signal.SIGKILL:
        assert f"glossogen run --resume {folder}" in said
        assert "Traceback" not in said
    server.brain = cooperator
    assert cli(*original.split(), "--resume", folder).code == 0
    assert story(folder) == expected


@pytest.mark.parametrize("presses", [1, 2])
def test_at_a_terminal_one_ctrl_c_collects_the_replies_in_flight_and_two_do_not(
    presses, cli, server, run_with_model, monkeypatch
):
    first_request, was_told = threading.Lock(), threading.Event()
    tell = LiveView.tell

    def telling(view, text, *arguments, **options):
        tell(view, text, *arguments, **options)
        if "Ctrl-C again" in text:
            was_told.set()

    def press_ctrl_c(request):
        if first_request.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
            assert was_told.wait(60)
            if presses == 2:
                os.kill(os.getpid(), signal.SIGINT)
                return HANG
        return cooperator(request)

    monkeypatch.setattr(LiveView, "tell", telling)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    stopped = run_with_model(press_ctrl_c)
    assert (stopped.code, f"glossogen run --resume {stopped.folder}" in stopped.err) == (130, True)
    assert stopped.events("run_paused")[0].cause == "interrupted"
    assert bool(stopped.events("agent_run_cycle_failed")) == (presses == 2)
    assert cli("run", "--resume", stopped.folder).verdicts == [True]
    assert (len(server.requests) == len(stopped.events("llm_response_received"))) == (presses == 1)


def test_a_full_disk_pauses_and_loses_nothing_that_was_logged(cli, monkeypatch):
    arguments = "run", "veyru", "--config", "knobs_default", "round_count=3"
    expected, room, write = story(cli(*arguments).folder), [60_000], os.write

    def filling_up(descriptor, data):
        if not room[0]:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        written = write(descriptor, data[: room[0]])
        room[0] -= written
        return written

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", filling_up)
        run = cli(*arguments)
    assert (run.code, run.log.stat().st_size) == (3, 60_000)
    assert "No space left" in run.err
    assert cli("run", "--resume", run.folder).code == 0
    assert story(run.folder) == expected


def test_a_paid_reply_is_on_disk_before_it_has_any_effect(run_with_model, monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: (fsync(descriptor), synced.append(os.fstat(descriptor).st_size))
    )
    log, offset = run_with_model(cooperator).log.read_bytes(), 0
    assert b"llm_response_received" in log
    for line in log.splitlines(keepends=True):
        offset += len(line)
        assert offset in synced or b"llm_response_received" not in line


@pytest.mark.parametrize("damage", [lambda line: line[:40] + b"\n", lambda line: b"", lambda line: line * 2])
def test_damage_in_mid_file_is_reported_and_nothing_is_overwritten(damage, cli):
    run = cli("run", "prisoners_dilemma", "--config", "knobs_default")
    lines = run.log.read_bytes().splitlines(keepends=True)
    run.log.write_bytes(damaged := b"".join([*lines[:9], damage(lines[9]), *lines[10:-1], b'{"cut']))
    for command in (("run", "--resume"), ("show",), ("replay",)):
        refused = cli(*command, run.folder)
        assert refused.code == 2
        assert f"{run.log}:10: the log is damaged" in refused.err.replace(":11:", ":10:")
    assert run.log.read_bytes() == damaged


def test_replay_shows_the_first_difference_and_resume_refuses(cli):
    run = cli("run", "prisoners_dilemma", "--config", "knobs_default")
    run.log.write_text(
        forged := run.log.read_text().replace('"player_a_payoff":3.0', '"player_a_payoff":4.0')
    )
    line = next(number for number, text in enumerate(forged.splitlines(), 1) if '_payoff":4.0' in text)
    replayed = cli("replay", run.folder)
    assert replayed.code == 1
    assert f"line {line} " in replayed.err
    assert '- "player_a_payoff": 4.0,\n+ "player_a_payoff": 3.0' in replayed.err
    assert cli("replay", run.folder, "--json").json["line"] == line
    assert cli("run", "--resume", run.folder, "round_count=11").code == 1
    assert run.log.read_text() == forged


def test_a_finished_run_is_left_alone_or_extended(cli):
    arguments = "run", "veyru", "--config", "knobs_default", "channel_noise_level=0.1"
    run = cli(*arguments, "round_count=2")
    finished = run.log.read_bytes()
    assert cli("run", "--resume", run.folder).code == 0
    assert run.log.read_bytes() == finished
    extended = cli("run", "--resume", run.folder, "round_count=4", "agent_max_tokens=99", "--patience", 5)
    (changed,) = extended.events("settings_changed")
    assert changed.changes == {"round_count": (2, 4), "agent_max_tokens": (16384, 99), "patience": (600, 5)}
    assert story(run.folder) == story(cli(*arguments, "round_count=4").folder)
    assert (
        cli(*arguments, "round_count=2", "--resume", run.folder).code == cli("replay", run.folder).code == 0
    )


def test_an_extended_run_tells_its_seats_the_new_length(run_with_model, server, cli):
    run = run_with_model(cooperator, "--max-tokens", 10**6, rounds=2)
    assert cli("run", "--resume", run.folder, "round_count=3", "agent_max_tokens=77").verdicts == [True] * 3
    assert "playing 3 rounds" in server.requests[-1].system
    assert server.requests[-1].body["max_tokens"] == 77


@pytest.mark.parametrize(
    "change",
    [
        ["seed=7"],
        ["round_count=1"],
        ["--model", "silent"],
        ["agents.field_observer.model=silent"],
        ["signal_game"],
    ],
)
def test_other_changes_are_refused_and_point_to_forking(change, cli):
    run = cli("run", "veyru", "--config", "knobs_default", "round_count=2")
    before = run.log.read_bytes()
    refused = cli("run", "--resume", run.folder, *change)
    assert (refused.code, "resume-at-round" in refused.err) == (2, True)
    assert run.log.read_bytes() == before


def test_twenty_runs_at_once_get_twenty_folders(tmp_path):
    together = threading.Barrier(20)

    def claim(_):
        together.wait()
        with LogWriter(new_log_path(tmp_path, "veyru")) as log:
            return log.path.parent

    with ThreadPoolExecutor(20) as pool:
        assert len(set(pool.map(claim, range(20)))) == 20


def test_a_bug_in_a_scenario_pauses_the_run_and_keeps_the_paid_replies(
    run_with_model, server, cli, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("glossogen.scenarios.prisoners_dilemma.scenario.Knobs.payoff", lambda *_: 1 / 0)
        run = run_with_model(cooperator)
    assert (run.code, run.verdicts) == (3, [])
    assert "prisoners_dilemma has a bug: ZeroDivisionError at" in run.err
    assert paid_calls(run.folder) == len(server.requests)
    assert cli("run", "--resume", run.folder).verdicts == [True]
    assert cli("replay", run.folder).code == 0


def test_a_reply_that_comes_while_another_is_being_synced_waits_its_turn(run_with_model, cli, monkeypatch):
    second_has_come, fsync, reply = threading.Event(), os.fsync, ModelPlayer.reply
    replies = []

    async def counting(player, *asked):
        replies.append(await reply(player, *asked))
        if len(replies) == 2:
            second_has_come.set()
        return replies[-1]

    def slow_fsync(descriptor):
        assert not replies or second_has_come.wait(30), "the disk held up the event loop"
        fsync(descriptor)

    monkeypatch.setattr(ModelPlayer, "reply", counting)
    monkeypatch.setattr(os, "fsync", slow_fsync)
    run = run_with_model(cooperator)
    kinds = [event.event_type for event in run.recording.events]
    assert kinds[kinds.index("llm_response_received") + 1] == "tool_call_invoked"
    assert (run.code, cli("replay", run.folder).code) == (0, 0)


def test_a_dry_run_of_a_resume_prices_what_is_left_and_changes_nothing(cli, server, run_with_model):
    def estimate(folder, *more):
        return cli("run", "--resume", folder, "--dry-run", "--json", *more).json["estimate"]

    done = run_with_model(cooperator, "--price", "1/1", rounds=2)
    paused = run_with_model(cooperator, "--price", "1/1", "--max-tokens", 1, rounds=2)
    before = done.log.read_bytes(), paused.log.read_bytes(), len(server.requests)
    whole = estimate(paused.folder)["low"]
    assert (whole["cost_usd"] > 0, estimate(done.folder)["high"]["calls"]) == (True, 0)
    two, three = (
        run_with_model(cooperator, "--dry-run", "--json", rounds=n).json["estimate"] for n in (2, 3)
    )
    assert whole["calls"] == two["low"]["calls"]
    assert (
        estimate(done.folder, "round_count=3")["low"]["calls"] == three["low"]["calls"] - whole["calls"] > 0
    )

    likely = estimate(done.folder, "round_count=3")["likely"]["tokens"]
    warning = estimate(done.folder, "round_count=3", "--max-tokens", likely + 1)["assumptions"][0]
    assert "with what is spent already" in warning
    assert cli("run", "--resume", paused.folder, "--dry-run", "seed=99").code == 2
    assert (done.log.read_bytes(), paused.log.read_bytes(), len(server.requests)) == before
