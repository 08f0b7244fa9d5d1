"""Choosing runs, and paging through them."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from glossogen.experiments.analysis.fields import as_number, equals, flat_knobs, flat_knobs_near
from glossogen.experiments.analysis.indexed_run import COMPLETE, IndexedRun
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import counted

STATUSES = (COMPLETE, "paused", "in_progress", "error", "killed", "starting")

_COMPARISON = re.compile(r"\s*([^<>=!]+?)\s*(!=|>=|<=|==?|>|<)\s*(.*?)\s*", re.S)
_ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}

_MOST_RUNS_NAMED = 10

Test = Callable[[IndexedRun], bool]


@dataclass(frozen=True)
class Selection:
    """A run must be of any of `scenarios`, and have all of `labels` and `knobs`. Or name `run_ids`."""

    scenarios: Sequence[str] = ()
    labels: Sequence[str] = ()
    knobs: Sequence[str] = ()
    run_id_contains: str | None = None
    contains_agent_id: str | None = None
    status: str | None = None
    sweep: str | None = None
    run_ids: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    runs: list[IndexedRun]
    total: int
    next_cursor: str | None


def select(runs: Sequence[IndexedRun], selection: Selection) -> list[IndexedRun]:
    """In the order given. Raises `InputError` for an unknown run id, status or knob."""
    if selection.run_ids:
        if replace(selection, run_ids=()) != Selection():
            raise InputError("--run-id takes the place of the other filters. Give one or the other.")
        known, wanted = {run.run_id for run in runs}, set(selection.run_ids)
        if absent := sorted(wanted - known):
            raise InputError(
                *(f"--run-id: no run {run_id!r}. glossogen runs lists them." for run_id in absent)
            )
        return [run for run in runs if run.run_id in wanted]
    tests = list(_tests(selection, runs))
    return [run for run in runs if all(test(run) for test in tests)]


def unknown_names(runs: Sequence[IndexedRun], selection: Selection) -> Iterator[str]:
    """The names in a selection that no run has, each with the nearest. They may be misspelled."""
    asked = [
        ("scenario", selection.scenarios, (run.scenario for run in runs)),
        ("label", selection.labels, (label for run in runs for label in run.labels)),
        ("sweep", [selection.sweep], (run.sweep.name for run in runs if run.sweep)),
        ("agent", [selection.contains_agent_id], (seat for run in runs for seat in run.players)),
    ]
    for kind, names, found in asked:
        known = set(found) if any(names) else set()
        yield from (unknown_name(kind, name, known) for name in names if name and name not in known)


def superseded_note(runs: Sequence[IndexedRun], sweep: str | None) -> Iterator[str]:
    """Names the runs that a selection by sweep leaves out."""
    if left := sorted(
        run.run_id for run in runs if run.is_superseded and run.sweep and run.sweep.name == sweep
    ):
        named = ", ".join(left[:_MOST_RUNS_NAMED]) + (", ..." if len(left) > _MOST_RUNS_NAMED else "")
        yield (
            f"Left out {counted(len(left), 'run')} that {sweep} no longer asks for: {named}. "
            f"The label sweep={sweep} selects them too."
        )


def page(runs: Sequence[IndexedRun], cursor: str | None = None, limit: int = 50) -> Page:
    """A cursor is the id of the last run seen, so that new runs do not shift the pages."""
    ids = [run.run_id for run in runs]
    if limit < 1:
        raise InputError(f"limit is {limit}: expected 1 or more.")
    if cursor and cursor not in ids:
        raise InputError(f"cursor: {cursor[:80]!r} is not among these runs. Start from the first page.")
    start = ids.index(cursor) + 1 if cursor else 0
    end = start + limit
    return Page(list(runs[start:end]), len(runs), ids[end - 1] if end < len(runs) else None)


def _tests(wanted: Selection, runs: Sequence[IndexedRun]) -> Iterator[Test]:
    if wanted.scenarios:
        yield lambda run: run.scenario in wanted.scenarios
    if wanted.labels:
        yield lambda run: set(wanted.labels) <= set(run.labels)
    if part := wanted.run_id_contains:
        yield lambda run: part in run.run_id
    if wanted.contains_agent_id:
        yield lambda run: wanted.contains_agent_id in run.players
    if wanted.sweep:
        yield lambda run: run.sweep is not None and run.sweep.name == wanted.sweep and not run.is_superseded
    if wanted.status:
        if wanted.status not in STATUSES:
            raise InputError(f"--status: {unknown_name('status', wanted.status, STATUSES)}")
        yield lambda run: run.status == wanted.status
    yield from (_knob_test(text, runs) for text in wanted.knobs)


def _knob_test(text: str, runs: Sequence[IndexedRun]) -> Test:
    if not (match := _COMPARISON.fullmatch(text)):
        raise InputError(f"--knob is {text[:80]!r}: expected a name, one of = != >= <= > <, and a value.")
    name, sign, typed = match.groups()
    if runs and not any(name in flat_knobs_near(name, run.knobs) for run in runs):
        known = {each for run in runs for each in flat_knobs(run.knobs)}
        raise InputError(f"--knob: {unknown_name('knob', name, known)}")
    bound = as_number(typed)
    if sign in _ORDERINGS and bound is None:
        raise InputError(f"--knob is {text[:80]!r}: {sign} needs a number.")

    def test(run: IndexedRun) -> bool:
        if name not in (own := flat_knobs_near(name, run.knobs)):
            return False
        if sign not in _ORDERINGS or bound is None:
            return equals(own[name], typed) != (sign == "!=")
        return (number := as_number(own[name])) is not None and bool(_ORDERINGS[sign](number, bound))

    return test
