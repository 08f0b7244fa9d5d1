"""How long the list of 5,000 runs and the page of a 500-round run take to load in Chromium.

Run it as `python -m benchmarks.server`. A time runs from the start of navigation to the load event. A run's
page then holds its charts and its first 10 rounds; the lexicon follows.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.command import GLOSSOGEN

RUNS, ROUNDS, REPEATS = 5000, 500, 7
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def record(runs_dir: Path, rounds: int) -> Path:
    knobs = [f"round_count={rounds}", "channel_noise_level=0.03"]
    command = [*GLOSSOGEN, "run", "veyru", "--config", "knobs_default", "--runs-dir", str(runs_dir), *knobs]
    subprocess.run(command, check=True, capture_output=True)
    return max(runs_dir.glob("veyru/*/veyru.jsonl"))


def measure(name: str, page: Page, url: str, before: Callable[[], None] = lambda: None) -> None:
    times = []
    for _ in range(REPEATS):
        before()
        response = page.goto(url, timeout=0)
        assert response
        assert response.ok
        page.wait_for_load_state("networkidle")
        times.append(page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd") / 1000)
    figures = f"median {median(times):.2f} s, best {min(times):.2f} s, worst {max(times):.2f} s"
    print(f"{name:<32} {figures}, load {os.getloadavg()[0]:.1f}", flush=True)


def main(runs_dir: Path) -> None:
    usual, long = record(runs_dir, 15), record(runs_dir, ROUNDS)
    for number in range(RUNS - 2):
        (runs_dir / "veyru" / str(number)).mkdir()
        os.link(usual, runs_dir / "veyru" / str(number) / usual.name)
    print(f"Long run: {len(long.read_bytes().splitlines()):,} events in {long.stat().st_size / 1e6:.0f} MB.")
    command = [*GLOSSOGEN, "serve", "--runs-dir", str(runs_dir), "--port", "0"]
    started = time.monotonic()
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            print(f"First start, indexing {RUNS:,} runs: {time.monotonic() - started:.0f} s.")
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=OFFLINE
            ).new_page()
            page.goto(f"{url}/scenarios")
            measure(f"{RUNS:,} runs", page, url)
            measure(f"{RUNS:,} runs, filtered by a knob", page, f"{url}/?knob=round_count>=15")
            measure(f"{RUNS:,} runs, compared", page, f"{url}/compare?group_by=knob.round_count")
            long_page = f"{url}/runs/veyru/{long.parent.name}"
            measure(f"{ROUNDS} rounds, read from disk", page, long_page, before=long.touch)
            measure(f"{ROUNDS} rounds, seen before", page, long_page)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
