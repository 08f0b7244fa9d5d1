"""200 trials over 20 residents that take a second each. The bar: under 15 s, and no reply misattributed.

The bus and the residents share this process. `glossogen gym run` is timed in another, start-up included.
"""

import asyncio
import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from glossogen.gym.demo import community
from glossogen.gym.results import Results
from glossogen.gym.samples.generated_tasks import keep_stock
from glossogen.gym.targets.target import Target
from glossogen.gym.trial import Profile

RESIDENTS, TRIALS_EACH, LIMIT_SECONDS = 20, 10, 15


class Slow(Target):
    """It signs its answer, and each of its trials has a different one: a reply in the wrong place shows."""

    async def ask(self, subject, text, wait, charges):
        await asyncio.sleep(1)
        return json.dumps(keep_stock(text) | {"by": self.name})


async def main(folder):
    minds = [
        Slow(f"resident-{number}", Profile(kind="program", is_program=True)) for number in range(RESIDENTS)
    ]
    arguments = [
        "gym",
        "run",
        "--scenario",
        "stock-ledger",
        "--trials",
        str(TRIALS_EACH),
        "--results",
        folder,
    ]
    async with community(minds) as environment:
        started = time.monotonic()
        runner = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "glossogen", *arguments, *(f"--target={mind.name}" for mind in minds)),
            env=os.environ | environment,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
        )
        await runner.wait()
        seconds = time.monotonic() - started
    trials = Results(Path(folder)).trials()
    right = sum(trial.outcome == "pass" and json.loads(trial.reply)["by"] == trial.target for trial in trials)
    print(f"{len(trials)} trials in {seconds:.1f} s; {len(trials) - right} unanswered or misattributed")
    return seconds < LIMIT_SECONDS and right == RESIDENTS * TRIALS_EACH


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        sys.exit(not asyncio.run(main(folder)))
