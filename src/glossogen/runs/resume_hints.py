"""What to tell the owner of a paused run, so that they can resume it."""

from math import ceil
from pathlib import Path

from glossogen.catalog.scenario_folders import with_folder_flags
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend


def higher_caps(run: Recording) -> dict[str, float]:
    """For each cap that the run has reached, one that would let it go on: twice what it has spent."""
    limits = run.settings.limits
    if not (limits.max_cost or limits.max_tokens):
        return {}
    spend = Spend.of_run(run)
    cost, tokens = spend.counted_cost(limits.prices), spend.counted_tokens
    caps: dict[str, float] = {}
    if limits.max_cost and cost >= limits.max_cost:
        caps["max_cost"] = ceil(cost * 200) / 100
    if limits.max_tokens and tokens >= limits.max_tokens:
        caps["max_tokens"] = tokens * 2
    return caps


def resume_command(folder: Path, run: Recording) -> str:
    """The command that resumes the run, with a higher value for any cap that it has reached."""
    flags = (word for name, cap in higher_caps(run).items() for word in (f"--{name.replace('_', '-')}", cap))
    return with_folder_flags("run", "--resume", folder, *flags)
