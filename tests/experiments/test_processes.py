"""A sweep that plays in several processes has one gate, and loses nothing however it is stopped."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import glossogen
from glossogen.experiments.analysis.index import load_index
from glossogen.experiments.sweep.capacity import processes_for
from glossogen.experiments.sweep.coordinator import Coordinator
from glossogen.experiments.sweep.line import Line
from glossogen.experiments.sweep.planning import SweepRequest, plan_sweep
from glossogen.experiments.sweep.socket_wire import SocketWire
from glossogen.experiments.sweep.worker import Worker
from glossogen.journal.locks import is_held
from glossogen.journal.reader import read_run
from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers.failures import Fault
from glossogen.providers.gate import Admission, Gate, Passage
from tests.experiments.conftest import GAME
from tests.support.brains import brisk_cooperator
from tests.support.server import error

MODEL = {"provider": "self-hosted", "model": "local-model"}
SETTINGS = MODEL | {"seeds": [1, 2, 3, 4], "processes": 2}
WIDE = MODEL | {"replicas": 200, "concurrency": 200, "requests_in_flight": {"self-hosted": 400}}
SEATS = 8
REF = ModelRef(**MODEL)


def runs(folder="runs"):
    return load_index(Path(folder)).runs


def logged(event_type):
    return [each for run in runs() for each in read_run(run.folder).events if each.event_type == event_type]


def workers_of(pid):
    workers = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):  # An earlier test's process may be ending.
            if "worker_process" in " ".join(child.cmdline()):
                workers.append(child)
    return workers


@pytest.fixture
async def connect():
    """Gives a worker of the coordinator, and the task whose cancelling is that worker's death."""
    tasks = []

    async def worker_of(coordinator):
        ours, theirs = [Line(await SocketWire.over(end)) for end in socket.socketpair()]
        worker = Worker(theirs)
        tasks.extend(map(asyncio.create_task, (coordinator.serve(ours), worker.listen())))
        return worker, tasks[-1]

    yield worker_of
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


async def test_a_reply_is_found_queued_by_what_another_worker_saw(connect):
    coordinator = Coordinator(Gate())
    (first, _), (second, _) = await connect(coordinator), await connect(coordinator)
    await first.enter("slow", REF)
    for ticket in "abc":
        await second.enter(ticket, REF)
    assert await second.leave("a", Passage(answered=True, seconds=1, output_tokens=20)) == 0
    assert await first.leave("slow", Passage(answered=True, seconds=4, output_tokens=20)) == 3


async def test_a_dead_worker_frees_its_places_and_its_costs_stay(connect):
    gate = Gate(RunLimits(max_cost=2), in_flight={"self-hosted": 1})
    coordinator = Coordinator(gate)
    (dying, life), (other, _) = await connect(coordinator), await connect(coordinator)
    await dying.enter("paid", REF)
    dying.leave("paid", Passage(cost=1))
    await dying.enter("in flight", REF)
    waiting = asyncio.create_task(dying.enter("waiting", REF))
    await asyncio.sleep(0)
    life.cancel()

    assert (await waiting).fault is Fault.HALTED
    assert await other.enter("next", REF) == Admission()
    assert list(gate.tickets) == ["next"]
    other.leave("next", Passage(cost=1))
    assert (await other.enter("too many", REF)).fault is Fault.CAP


async def test_a_folder_that_a_dead_worker_never_began_is_removed_and_an_earlier_run_never_is(connect):
    coordinator = Coordinator(Gate())
    worker, _ = await connect(coordinator)
    new, matched = (each.job for each in plan_sweep(SweepRequest(GAME | {"seeds": [1, 2]}), [], {}).runs)
    unbegun = Path("runs/prisoners_dilemma/1").resolve()
    unbegun.mkdir(parents=True)
    earlier = Path("runs", glossogen.run("prisoners_dilemma", knobs={"round_count": 2}).run_id).resolve()
    coordinator._folders |= {new.place.key: unbegun, matched.place.key: earlier}

    assert [await worker.play(new, None), await worker.play(matched, earlier)] == [None, None]
    assert (unbegun.exists(), earlier.exists(), len(runs())) == (False, True, 2)


@pytest.mark.parametrize(
    ("settings", "processes"),
    [
        ({"seeds": list(range(20))}, 1),
        ({"seeds": list(range(20)), "knobs": {"round_count": 100}}, 3),
        ({"knobs": {"round_count": 2000}}, 1),
        (MODEL | {"replicas": 200}, 1),
        (MODEL | {"replicas": 200, "concurrency": 200}, 1),
        (WIDE, 4),
        (WIDE | {"processes": 1}, 1),
    ],
)
def test_only_a_large_sweep_starts_workers(settings, processes, server, monkeypatch):
    monkeypatch.setattr("glossogen.experiments.sweep.capacity.usable_cores", lambda: 4)
    plan = plan_sweep(SweepRequest(GAME | settings), [], os.environ)
    assert processes_for(plan, [each.job for each in plan.runs]) == processes


def test_where_no_worker_can_run_the_sweep_plays_by_itself(sweep, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    assert sweep(seeds=[1, 2], processes=2).json["analysis"]["runs"] == 2


@pytest.mark.slow
def test_workers_find_the_keys_in_a_dotenv_and_import_nothing_beside_it(sweep, server, monkeypatch):
    Path("selectors.py").write_text("open('imported', 'w').close()")
    Path(".env").write_text(f"SELF_HOSTED_API_KEY={os.environ['SELF_HOSTED_API_KEY']}")
    monkeypatch.delenv("SELF_HOSTED_API_KEY")
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    seen = set()
    server.brain = lambda request: seen.add(len(workers_of(os.getpid()))) or brisk_cooperator(request)
    assert (sweep(**SETTINGS).code, seen, Path("imported").exists()) == (0, {2}, False)


@pytest.mark.slow
def test_workers_share_the_cap_and_the_limit_and_no_call_is_made_twice(sweep, server):
    in_flight, most = set(), [0]

    def counting(request):
        in_flight.add(id(request))
        most[0] = max(most[0], len(in_flight))
        threading.Event().wait(0.01)  # A reply that took no time would overlap with no other.
        in_flight.remove(id(request))
        return brisk_cooperator(request)

    server.brain, settings = counting, SETTINGS | {"requests_in_flight": {"self-hosted": 3}}
    capped = sweep("--price", "1/1", "--max-cost", 0.01, **settings)
    assert capped.code == 3
    assert 0.01 <= capped.json["cost_usd"] < 0.01 + 3 * 0.0025

    spread = sweep("--price", "1/1", **settings)
    assert (spread.code, workers_of(os.getpid())) == (0, [])
    assert most[0] <= 3
    assert sum(run.model_calls for run in runs()) == len(server.requests)
    alone = sweep("--price", "1/1", "--runs-dir", "alone", **settings | {"processes": 1})
    assert spread.json["analysis"]["cells"] == alone.json["analysis"]["cells"]


@pytest.mark.slow
def test_an_outage_that_one_worker_meets_stops_them_all(sweep, server):
    server.brain = lambda request: error(401, "no")
    assert sweep(**SETTINGS, requests_in_flight={"self-hosted": 1}).code == 3
    assert len(server.requests) == 1


@pytest.mark.slow
def test_the_runs_of_a_killed_worker_go_on_in_their_own_folders(sweep, server):
    once = threading.Lock()

    def killing(request):
        if len(server.requests) > SEATS and once.acquire(blocking=False):
            max(workers_of(os.getpid()), key=lambda each: each.num_fds()).kill()
        return brisk_cooperator(request)

    server.brain = killing
    outcome = sweep(**SETTINGS | {"knobs": {"round_count": 5}})
    assert (outcome.code, outcome.json["analysis"]["runs"], len(runs())) == (0, 4, 4)
    assert logged("run_resumed")


@pytest.fixture
def held_sweep(server):
    """The command, once every seat's first request is in flight; its workers; and what lets those return."""
    arrived, release = threading.Barrier(SEATS + 1, timeout=60), threading.Event()

    def holding(request):
        if not release.is_set():
            arrived.wait()
            release.wait(60)
        return brisk_cooperator(request)

    server.brain = holding
    Path("held.json").write_text(json.dumps(GAME | SETTINGS))
    with subprocess.Popen(
        [sys.executable, "-m", "glossogen", "sweep", "held.json"], process_group=0
    ) as command:
        try:
            arrived.wait()
            yield command, workers_of(command.pid), release
        finally:
            release.set()
            command.kill()


@pytest.mark.slow
def test_the_workers_of_a_killed_sweep_log_what_is_in_flight_and_send_no_more(held_sweep, sweep, server):
    command, workers, release = held_sweep
    assert len(workers) == 2
    os.killpg(command.pid, signal.SIGKILL)
    command.wait()
    too_soon = sweep(**SETTINGS)
    assert (too_soon.code, "workers are still logging" in too_soon.err) == (2, True)

    release.set()
    assert not is_held(Path("runs/sweeps/.game.lock.workers"), patience=60)
    assert [run.status for run in runs()] == ["paused"] * 4
    assert len(logged("llm_response_received")) == len(server.requests) == SEATS
    assert sweep(**SETTINGS).code == 0
    assert sum(run.model_calls for run in runs()) == len(server.requests)


@pytest.mark.slow
def test_ctrl_c_pauses_every_run_and_leaves_no_worker(held_sweep, capfd):
    command, workers, _ = held_sweep
    os.killpg(command.pid, signal.SIGINT)
    assert command.wait(60) == 130
    assert [each.is_running() for each in workers] == [False, False]
    assert [run.status for run in runs()] == ["paused"] * 4
    assert [each.error_type for each in logged("agent_run_cycle_failed")] == [Fault.CANCELLED] * SEATS
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_few_open_files_only_slow_it(server):
    server.brain = brisk_cooperator
    settings = GAME | SETTINGS | {"seeds": list(range(40)), "concurrency": 40, "knobs": {"round_count": 1}}
    Path("study.py").write_text(
        "import resource, glossogen\n"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (50, 70))\n"
        "print('once')\n"
        f"result = glossogen.sweep({settings})\n"
        "print(result.analysis.runs, result.analysis.notes)\n"
    )
    first, second = subprocess.check_output([sys.executable, "study.py"], text=True).splitlines()
    assert (first, second[:3]) == ("once", "40 ")
    assert "allowed only 2 runs at once" in second
