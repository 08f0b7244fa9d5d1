"""The whole `glossogen analyze` command over many runs of 15 rounds: first unindexed, then indexed.

The folders are hard links to 20 runs, which the index reads and stores as if they all differed.
Usage: python -m benchmarks.analyze_many_runs [RUNS]
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.command import GLOSSOGEN, cpu_of_commands

SWEEP = {
    "name": "noise",
    "scenario": "container_yard_stacking",
    "config": "knobs_default",
    "knobs": {"round_count": 15},
    "grid": {"channel_noise_level": [0, 0.02, 0.05, 0.1]},
    "seeds": [0, 1, 2, 3, 4],
    "metrics": ["round_success", "mean_chars_per_message", "message_entropy"],
}


def time_analyze(runs_dir: Path, runs: int, *flags: str) -> float:
    command = [*GLOSSOGEN, "analyze", "--runs-dir", str(runs_dir), "--json"]
    command += ["--max-runs", str(runs), "--group-by", "knob.channel_noise_level", *flags]
    began = time.monotonic()
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert answer["runs"] == runs
    return time.monotonic() - began


def main(runs: int = 5000) -> None:
    with TemporaryDirectory() as folder:
        played, runs_dir = Path(folder, "played"), Path(folder, "runs")
        Path(folder, "noise.json").write_text(json.dumps(SWEEP))
        sweep = [*GLOSSOGEN, "sweep", "noise.json", "--runs-dir", str(played), "--json"]
        ids = json.loads(subprocess.run(sweep, cwd=folder, capture_output=True, check=True).stdout)["run_ids"]
        for number in range(runs):
            source = played / ids[number % len(ids)]
            shutil.copytree(source, runs_dir / source.parent.name / str(number), copy_function=os.link)
        cpu_before, seconds = cpu_of_commands(), time_analyze(runs_dir, runs)
        print(f"unindexed: {seconds:.1f} s, {cpu_of_commands() - cpu_before:.1f} s of CPU")
        for flags in [(), ("--contrasts",), ("--grain", "round", "--group-by", "round_number")]:
            seconds = median(time_analyze(runs_dir, runs, *flags) for _ in range(3))
            print(f"indexed {' '.join(flags)}: {seconds:.2f} s (load average {os.getloadavg()[0]:.1f})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
