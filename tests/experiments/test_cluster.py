import subprocess
import sys
import threading
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from glossogen.experiments.analysis.index import load_index
from glossogen.journal.reader import read_run
from tests.support.brains import brisk_cooperator

SETTINGS = {
    "provider": "self-hosted",
    "grid": {"model": ["local-model"], "agent_max_tokens": [500, 900]},
    "seeds": [1, 2, 3],
    "requests_in_flight": {"self-hosted": 3},
}
WORKER = """
import asyncio, sys
from distributed import Worker

async def main():
    async with Worker(sys.argv[1], host="127.0.0.1", protocol="tcp", nthreads=1, dashboard=False,
                      dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()

asyncio.run(main())
"""


@pytest.fixture
def cluster(server):
    """A real scheduler, and two workers that are processes of their own."""
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp://", scheduler_kwargs=scheduler) as local,
        Client(local, set_as_default=False) as client,
    ):
        workers = [
            subprocess.Popen([sys.executable, "-c", WORKER, local.scheduler_address]) for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=60)
            yield local, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.slow
def test_a_cluster_keeps_the_cap_and_the_limit_and_outlives_a_worker(sweep, server, cluster):
    local, workers = cluster
    lock, seen = threading.Lock(), {"now": 0, "most": 0}

    def counting(request):
        with lock:
            seen["now"] += 1
            seen["most"] = max(seen["most"], seen["now"])
        reply = brisk_cooperator(request)
        threading.Event().wait(0.01)  # A reply that took no time would overlap with no other.
        with lock:
            seen["now"] -= 1
        return reply

    server.brain = counting
    on_cluster = "--scheduler", local.scheduler_address, "--price", "local-model=1/1"
    capped = sweep(*on_cluster, "--max-cost", 0.01, "--runs-dir", "capped", **SETTINGS)
    assert capped.code == 3
    assert 0.01 <= capped.json["cost_usd"] < 0.01 + 3 * 0.0025
    assert seen["most"] <= 3

    first_request = len(server.requests)

    def killing(request):
        with lock:
            if len(server.requests) > first_request + 8 and all(each.poll() is None for each in workers):
                busiest = max(local.scheduler.workers.values(), key=lambda worker: len(worker.processing))
                victim = next(each for each in workers if each.pid == busiest.pid)
                victim.kill()
                victim.wait()
        return brisk_cooperator(request)

    server.brain = killing
    spread = sweep(*on_cluster, **SETTINGS)
    assert spread.code == 0, spread.err
    runs = load_index(Path("runs")).runs
    assert len(runs) == 6
    assert any(event.event_type == "run_resumed" for run in runs for event in read_run(run.folder).events)

    server.brain = brisk_cooperator
    here = sweep("--runs-dir", "here", "--price", "local-model=1/1", **SETTINGS)
    assert spread.json["analysis"]["cells"] == here.json["analysis"]["cells"]
    assert {run.sweep.key: run.metrics for run in runs} == {
        run.sweep.key: run.metrics for run in load_index(Path("here")).runs
    }
