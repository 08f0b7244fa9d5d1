"""Warnings about faults in GlossoGen that may have distorted the scores of a run that it recorded."""

from collections import Counter
from collections.abc import Iterable, Iterator

from glossogen.journal.legacy import LEGACY_FORMAT, recorder
from glossogen.models.event import AgentRunCycleFailed, RoundResultRecorded
from glossogen.models.recording import Recording


def legacy_warnings(run: Recording) -> Iterator[str]:
    """Yield the warnings. A run in today's log format has none."""
    if run.started.format_version != LEGACY_FORMAT:
        return
    program, results = recorder(run.started.package_version), run.of_type(RoundResultRecorded)
    troubled = {failure.round_number for failure in run.of_type(AgentRunCycleFailed)}
    if lost := {result.round_number for result in results if not result.success} & troubled:
        yield (
            f"Model calls failed in {_rounds(lost)}, which {program} scored as lost: "
            "the loss may be the server's, not the agents'."
        )
    verdicts = Counter((result.round_number, result.team_id) for result in results)
    if repeated := {number for (number, _), count in verdicts.items() if count > 1}:
        yield f"{program} scored {_rounds(repeated)} twice or more. Each verdict counts."


def _rounds(numbers: Iterable[int]) -> str:
    listed = [str(number) for number in sorted(numbers)]
    return f"round{'s' * (len(listed) > 1)} {', '.join(listed)}"
