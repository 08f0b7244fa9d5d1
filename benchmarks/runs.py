"""What the platform adds to a run's time, memory and calls. Run it as `make bench`, on Linux or macOS.

This process is the model server. Whatever is measured runs in a process of its own, and each floor is the
same requests sent again by Python's bare HTTP client.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.support.brains import brisk_cooperator, cooperator
from tests.support.server import KEY, ModelServer

LATENCY = 0.2
CALLS_ON_THE_CRITICAL_PATH = 3  # Send, decide, wait: both seats at once.
DILEMMA = "run prisoners_dilemma --config knobs_default --provider self-hosted --model local-model"
YARD = "run container_yard_stacking --config knobs_default"
LARGEST_SPOT = (
    "run spot_the_difference --config knobs_default round_count=2 grid_size=100 object_count_values=[60] "
    "object_count_weights=[1] difference_count_values=[10] difference_count_weights=[1]"
)
SLOWEST_KINDS = 'difference_kinds=["object_added","object_removed"]'  # They take the most draws to certify.

BARE_CLIENT = """
import http.client, sys, threading
def replay(path):
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    for body in open(path, "rb"):
        connection.request("POST", "/v1/chat/completions", body, {"Authorization": sys.argv[2]})
        connection.getresponse().read()
threads = [threading.Thread(target=replay, args=(path,)) for path in sys.argv[3:]]
[thread.start() for thread in threads], [thread.join() for thread in threads]
"""
CPU_BY_ROUND = """
import asyncio, json, os, time
from pathlib import Path
from contextlib import nullcontext
from glossogen.runs.play import play
from glossogen.runs.opening import new_run
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
marks, calls = [], 0
def observe(event):
    global calls
    calls += event.event_type == "llm_response_received"
    if event.event_type == "round_advanced":
        marks.append((time.process_time(), calls))
options = RunOptions("prisoners_dilemma", "knobs_default", ["round_count=101"], "local-model", "self-hosted")
with new_run(plan_run(options, os.environ), Path("runs")) as run:
    asyncio.run(play(nullcontext(run), lambda run: nullcontext(observe)))
Path("marks.json").write_text(json.dumps(marks))
"""
LIBRARIES = "import gc; gc.disable(); import aiohttp, filelock, jinja2, pydantic.main, rich.table, typer"
ENGINE_ALONE = """
from collections import deque
from glossogen.runs.options import RunOptions
from glossogen.runs.plan import plan_run
from glossogen.runs.rehearsal import rehearse
plan = plan_run(RunOptions("container_yard_stacking", "knobs_default", ["round_count=2000"]), {})
deque(rehearse(plan.new_scenario(), "reference"), maxlen=0)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    megabytes: float


def measure(*arguments: object) -> Cost:
    # A small process in between, since a child's peak memory starts at its parent's.
    runner = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", runner, sys.executable, *map(str, arguments)])
    seconds, cpu, peak = map(float, printed.split())
    return Cost(seconds, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3))


def glossogen(command: str) -> Cost:
    return measure("-m", "glossogen", *command.split())


def by_seat(server: ModelServer) -> list[list[dict]]:
    return [
        [each.body for each in server.requests if f"You are Player {seat}" in each.system] for seat in "AB"
    ]


def floor(server: ModelServer) -> Cost:
    for name, bodies in zip("AB", by_seat(server), strict=True):
        Path(name).write_text("".join(json.dumps(body) + "\n" for body in bodies))
    return measure("-c", BARE_CLIENT, server.server_port, KEY, "A", "B")


def report(name: str, figure: str, beside: str = "") -> None:
    print(f"{name:<62}{figure:>12}   {beside}", flush=True)


def one_round(server: ModelServer) -> None:
    server.brain = cooperator
    ours = median(glossogen(f"{DILEMMA} round_count=1").cpu for _ in range(7))
    libraries = median(measure("-c", LIBRARIES).cpu for _ in range(7))
    report("CPU, whole process, one round", f"{ours:.2f} s", f"floor {libraries:.2f} s, to import libraries")


def fifty_rounds(server: ModelServer) -> None:
    costs = []
    for _ in range(5):
        server.brain, server.requests = cooperator, []
        costs.append(glossogen(f"{DILEMMA} round_count=50"))
    ours = sorted(costs, key=lambda cost: cost.cpu)[len(costs) // 2]
    calls, pairs = len(server.requests), [pair for bodies in by_seat(server) for pair in pairwise(bodies)]
    intact = sum(old == new | {"messages": new["messages"][: len(old["messages"])]} for old, new in pairs)
    bare = floor(server)
    report("CPU, whole process, 50 rounds", f"{ours.cpu:.2f} s", f"floor {bare.cpu:.2f} s")
    report("Peak memory, 50 rounds", f"{ours.megabytes:.0f} MB", f"floor {bare.megabytes:.0f} MB")
    report("Requests that begin with the whole of the one before", f"{intact / len(pairs):.0%}", "floor 100%")
    report("Model calls a round, one call a reply", f"{calls / 50:.2f}", "floor 6")
    server.brain, server.requests = brisk_cooperator, []
    glossogen(f"{DILEMMA} round_count=50")
    report("Model calls a round, all calls in one reply", f"{len(server.requests) / 50:.2f}", "floor 2")


def growth_per_call(server: ModelServer) -> None:
    server.brain, server.requests = cooperator, []
    measure("-c", CPU_BY_ROUND)
    marks = json.loads(Path("marks.json").read_text())
    # Round 1 also pays for first use of everything, which would flatter the ratio.
    early, late = ((marks[b][0] - marks[a][0]) / (marks[b][1] - marks[a][1]) for a, b in ((1, 6), (95, 100)))
    report(
        "CPU per call, rounds 96-100 against 2-6",
        f"{late / early:.2f} x",
        f"{late * 1e3:.1f} ms, {early * 1e3:.1f} ms",
    )


def critical_path(server: ModelServer, rounds: int = 15) -> None:
    arrivals = []

    def slow(request):
        arrivals.append(time.perf_counter())
        time.sleep(LATENCY)
        return cooperator(request)

    def over_the_path() -> float:
        ratio = (arrivals[-1] + LATENCY - arrivals[0]) / (rounds * CALLS_ON_THE_CRITICAL_PATH * LATENCY)
        arrivals.clear()
        return ratio

    server.brain, server.requests = slow, []
    glossogen(f"{DILEMMA} round_count={rounds}")
    ours = over_the_path()
    floor(server)
    report("Time over the critical path, at 0.2 s a call", f"{ours:.2f} x", f"floor {over_the_path():.2f} x")


def without_models() -> None:
    helps = [
        median(measure(*words).seconds for _ in range(7))
        for words in (["-m", "glossogen", "--help"], ["-c", ""])
    ]
    report("glossogen --help", f"{helps[0]:.2f} s", f"floor {helps[1]:.2f} s")
    for kinds, knob in (("every kind", ""), ("the slowest kinds", SLOWEST_KINDS)):
        cpu = median(glossogen(f"{LARGEST_SPOT} {knob}").cpu for _ in range(3))
        report(f"CPU, two rounds of the largest spot_the_difference, {kinds}", f"{cpu:.2f} s")
    costs = {}
    for rounds in (200, 2000):
        started = glossogen(f"{YARD} round_count={rounds} --runs-dir {rounds}")
        (folder,) = Path(f"{rounds}/container_yard_stacking").iterdir()
        costs[rounds] = {
            "run": started,
            "resume": glossogen(f"run --resume {folder} round_count={rounds + 1}"),
            "evaluate": glossogen(f"evaluate {folder} --metrics round_success,mean_chars_per_round"),
            "show": glossogen(f"show {folder}"),
        }
    report(
        "Reference rounds a second, container_yard_stacking",
        f"{2000 / costs[2000]['run'].seconds:.0f}",
        f"whole command; the engine alone, {2000 / measure('-c', ENGINE_ALONE).seconds:.0f}",
    )
    for name, small in costs[200].items():
        large = costs[2000][name]
        memory = f"memory {large.megabytes / small.megabytes:.1f} x"
        memory += f"; {large.seconds:.1f} s, {large.megabytes:.0f} MB"
        report(f"2,000 rounds against 200: {name}", f"{large.seconds / small.seconds:.1f} x", memory)


def main() -> None:
    server = ModelServer()
    os.environ.update(server.environment)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for benchmark in (one_round, fifty_rounds, growth_per_call, critical_path):
            benchmark(server)
        without_models()


if __name__ == "__main__":
    main()
