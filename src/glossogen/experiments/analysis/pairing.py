"""Which cells are compared: those that differ in one field, and newcomers with their controls."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations

from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import Value
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.support.errors import InputError

_MOST_CONTRASTS = 2000
_OF_THE_NEWCOMER = (
    "lineage.replace",
    "lineage.visible_channels",
    "lineage.history_from_round",
    "lineage.donor_run_id",
    "agent_model",
    "played_by",
)

Members = tuple[Mapping[str, Value], Sequence[IndexedRun]]
"""A cell's group, and its runs."""
Pair = tuple[int, int]


def pairs_to_compare(cells: Sequence[Members], controls_only: bool) -> list[Pair]:
    """The places of each two cells. A control comes first, and so do the pairs that have one."""
    found = chain(_with_controls(cells), [] if controls_only else _one_field_apart(cells))
    pairs: dict[frozenset[int], Pair] = {}
    for pair in found:
        pairs.setdefault(frozenset(pair), pair)
        if len(pairs) > _MOST_CONTRASTS:
            raise InputError(f"these cells make over {_MOST_CONTRASTS:,} contrasts. Use a --filter.")
    return list(pairs.values())


def is_control(run: IndexedRun) -> bool:
    """Whether it is a fork in which the team played on as it was."""
    return run.lineage is not None and run.lineage.replaced_agent_id is None


def has_newcomer(run: IndexedRun) -> bool:
    return run.lineage is not None and run.lineage.replaced_agent_id is not None


def _one_field_apart(cells: Sequence[Members]) -> Iterator[Pair]:
    """Rounds are not compared with each other."""
    for name in (name for group, _ in cells[:1] for name in group if name != "round_number"):
        alike = grouped((tuple({**group, name: None}.values()), i) for i, (group, _) in enumerate(cells))
        yield from (pair for places in alike.values() for pair in combinations(places, 2))


def _with_controls(cells: Sequence[Members]) -> Iterator[Pair]:
    """A control may differ from its newcomers in all that describes them, but forks the same sources."""
    controls = grouped(
        (origin, place)
        for place, (group, runs) in enumerate(cells)
        if all(map(is_control, runs))
        for origin in _origins(group, runs)
    )
    for place, (group, runs) in enumerate(cells):
        if all(map(has_newcomer, runs)):
            theirs = {control for origin in _origins(group, runs) for control in controls.get(origin, [])}
            yield from ((control, place) for control in sorted(theirs))


def _origins(group: Mapping[str, Value], runs: Sequence[IndexedRun]) -> set[tuple[Value, ...]]:
    rest = [value for name, value in group.items() if not name.startswith(_OF_THE_NEWCOMER)]
    return {(run.lineage.source_run_id, run.lineage.round_start, *rest) for run in runs if run.lineage}
