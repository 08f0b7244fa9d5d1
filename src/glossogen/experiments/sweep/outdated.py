"""What a sweep says of its runs that were disturbed, or played under conditions which have since changed."""

from collections.abc import Iterator, Mapping, Sequence

from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.sweep.matching import Match
from glossogen.experiments.sweep.planning import SweepPlan
from glossogen.runs.disturbances import DISTURBANCES
from glossogen.support.text import counted

_MOST_CHANGES_NAMED = 10
_AGAIN = "--if-changed restart plays them again."


def why_not_go_on(plan: SweepPlan, matches: Mapping[str, Match]) -> str | None:
    """New runs must not be pooled unasked with those of an earlier scenario or preset."""
    earlier = [match for match in matches.values() if match.upgrades]
    if not (earlier and (missing := len(plan.runs) - len(matches))):
        return None
    return "\n".join(
        [
            f"{counted(len(earlier), 'run')} of {plan.spec.name} began before these changes, and "
            f"{missing:,} more would be played after them:",
            *(f"  {change}" for change in _upgrades(matches)),
            "Nothing was spent. To go on, do one of these:",
            "  Put back what changed: a preset's old values can go under knobs in the sweep file.",
            "  Pass --if-changed restart, to play the earlier runs again. They stay on disk.",
            "  Pass --if-changed mix, to play only what is missing. Analysis then warns of the mix.",
        ]
    )


def outdated_notes(matches: Mapping[str, Match]) -> Iterator[str]:
    if earlier := sum(bool(match.upgrades) for match in matches.values()):
        changes = "; ".join(change.partition(":\n")[0] for change in _upgrades(matches))
        yield f"Runs that began before a change: {earlier:,}. {changes}. {_AGAIN}"
    if finished := [match for match in matches.values() if match.is_played and match.new_knobs]:
        names = ", ".join(dict.fromkeys(name for match in finished for name in match.new_knobs))
        yield f"Runs that had finished before the file changed {names}: {len(finished):,}. {_AGAIN}"


def disturbed_notes(runs: Sequence[IndexedRun]) -> Iterator[str]:
    for flag, detail in DISTURBANCES.items():
        if count := sum(flag in run.flags for run in runs):
            yield f"In {counted(count, 'run')} flagged {flag}, {detail}. {_AGAIN}"


def _upgrades(matches: Mapping[str, Match]) -> list[str]:
    return list(dict.fromkeys(each for match in matches.values() for each in match.upgrades))[
        :_MOST_CHANGES_NAMED
    ]
