"""Scenarios, trials and servers for the gym's tests."""

import asyncio
import json
import shlex
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from glossogen.gym.demo import resident_at
from glossogen.gym.results import Results
from glossogen.gym.targets.target import Target
from glossogen.gym.tiers import band_of, strategies_of
from glossogen.gym.trial import Profile, Trial

EXAMPLES = Path(__file__).parents[2] / "examples" / "gym"
MODEL = "model:self-hosted/local-model"
JUDGE = "--judge-provider", "self-hosted", "--judge-model", "other-model"
RIGHT, WRONG = '{"sum": 5}', '{"sum": 6}'


def scenario(**verification):
    return {
        "id": "adding",
        "version": "0.1",
        "tier": "t0",
        "goal": "Add two and three.",
        "setup": {"participants": ["agent1", "agent2"], "context": "A small sum."},
        "constraints": ["Must answer in JSON"],
        "verification": {"type": "structured_output"} | (verification or {"expected_output": {"sum": 5}}),
        "difficulty": {"target_pass_rate": "0.8-1.0", "strategies": []},
    }


def newer(**verification):
    return scenario(**verification) | {"version": "0.2"}


def written(content=None, name="adding.json"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(content or scenario(), indent=1))
    return name


def says(text, name="sayer"):
    return f"{name}=cmd:printf %s {shlex.quote(text)}"


def python(code, name="script"):
    return f"{name}=cmd:{shlex.join([sys.executable, '-Sc', code])}"


def stored():
    return Results(Path("results")).trials()


def trial(outcome="pass", target="ash", scenario_id="adding", tier="t1", **more):
    usual = {
        "trial_id": f"t{uuid4().hex[:12]}",
        "batch_id": "b1",
        "started_at": datetime.now(UTC),
        "scenario_digest": "sha256-0",
        "band": band_of(tier),
        "strategies": strategies_of(tier),
        "profile": Profile(kind="resident"),
        "task": "Add.",
    }
    return Trial(outcome=outcome, target=target, scenario_id=scenario_id, tier=tier, **usual | more)


def trials(passed, failed, **common):
    return [trial(outcome, **common) for outcome in ["pass"] * passed + ["fail"] * failed]


def store(records):
    for each in records:
        Results(Path("results")).add(each)


class Mind(Target):
    def __init__(self, name, think):
        super().__init__(name, Profile(kind="program", is_program=True))
        self.think = think

    async def ask(self, subject, text, wait, charges):
        return self.think(text)


@contextmanager
def in_a_thread(context):
    """Hold an async context open in another thread, while commands run in this one."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield asyncio.run_coroutine_threadsafe(context.__aenter__(), loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(context.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def residing(url, tokens, *minds):
    """Each answers in a thread of its own, so that one may block on the bus."""
    stack = ExitStack()
    for mind in minds:
        stack.enter_context(in_a_thread(resident_at(url, tokens[mind.name], mind)))
    return stack


@contextmanager
def glossogen(*arguments):
    """The real command, in a process of its own, which is stopped on the way out."""
    command = [sys.executable, "-m", "glossogen", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
