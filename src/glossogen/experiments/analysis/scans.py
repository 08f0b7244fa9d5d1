"""One scan over many runs, and how far a second judge or the user's own labels agree with it."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from pydantic import BaseModel

from glossogen.evaluation.calls import CallPool, Calls
from glossogen.evaluation.report import open_report, report_path_of
from glossogen.evaluation.scanning import (
    Label,
    Scan,
    ScannedRound,
    Unit,
    label_rounds,
    measurements_of,
    read_labels,
    rounds_to_scan,
    write_labels,
)
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.values import ModelRef
from glossogen.providers.failures import CallFailed
from glossogen.support.errors import InputError
from glossogen.support.label_tables import read_labelled_rows
from glossogen.support.statistics import cohens_kappa
from glossogen.support.storage import write_atomically

Key = tuple[str, str]
"""A run's id, with a message's id or a round's number."""


def key_of(run_id: str, label: Label) -> Key:
    return run_id, label.message_id or str(label.round_number)


@dataclass
class ScannedRun:
    run_id: str
    report_path: Path
    game: str
    rounds: Sequence[ScannedRound]
    calls: Calls
    labels: list[Label] = field(default_factory=list)
    second_calls: Calls | None = None
    second_labels: list[Label] = field(default_factory=list)
    failure: CallFailed | None = None

    @property
    def all_calls(self) -> list[Calls]:
        return [self.calls, *filter(None, [self.second_calls])]


def plan_scan(runs: Sequence[IndexedRun], scan: Scan, judge: ModelRef, pool: CallPool) -> list[ScannedRun]:
    """The runs that have something to label. Nothing is paid for that could not be written."""
    planned = []
    for indexed in runs:
        run, folder = read_run(indexed.folder), indexed.folder
        if not (rounds := rounds_to_scan(run, scan)):
            continue
        if not os.access(folder, os.W_OK):
            raise InputError(f"{folder}: labels cannot be written here. Scan a copy of the run.")
        if (earlier := read_labels(folder).get(scan.name)) and earlier[0].question != scan.question:
            raise InputError(
                f"{scan.name} of {indexed.run_id} is already the answer to {earlier[0].question!r}. "
                "Give this question another --name."
            )
        report_path = report_path_of(find_log(folder), run)
        game = run.started.scenario_description
        planned.append(ScannedRun(indexed.run_id, report_path, game, rounds, Calls(folder, pool, judge)))
    return planned


async def scan_runs(
    runs: Sequence[ScannedRun], scan: Scan, second_judge: ModelRef | None, sample: int
) -> None:
    """Each run is written as soon as it is labelled. The second judge gets `sample` of all the rounds."""
    everything = [(run.run_id, each.number) for run in runs for each in run.rounds]
    sampled = set(Random(0).sample(sorted(everything), min(sample, len(everything))))

    async def first(run: ScannedRun) -> None:
        try:
            run.labels = await label_rounds(run.calls, scan, run.rounds, run.game)
        except CallFailed as failure:
            run.failure = failure
        if run.calls.pool.planned is None:
            _record(run, scan)

    async def second(run: ScannedRun) -> None:
        rounds = [each for each in run.rounds if (run.run_id, each.number) in sampled]
        run.second_calls = Calls(run.calls.folder, run.calls.pool, second_judge)
        try:
            run.second_labels = await label_rounds(run.second_calls, scan, rounds, run.game)
        except CallFailed as failure:
            run.failure = run.failure or failure

    await asyncio.gather(*map(first, runs))
    if second_judge:
        await asyncio.gather(*map(second, runs))


def _record(run: ScannedRun, scan: Scan) -> None:
    if not (run.labels or run.calls.spend.calls):
        return  # A judge that did nothing must not reset another's total.
    recording = read_run(run.calls.folder)
    report = open_report(run.report_path, recording)
    if run.labels:
        write_labels(run.calls.folder, scan, run.labels)
        report.merge({f"{scan.name}_count": [], scan.name: measurements_of(scan, run.labels)}, recording)
    report.charge(run.calls.judge_ref, run.calls.spend)
    write_atomically(run.report_path, report.model_dump_json(indent=2))


class Agreement(BaseModel):
    """Of the units that both labelled. `only_judge` got a yes from the judge alone.

    `unmatched` counts the other's labels for which the judge has none.
    """

    against: str
    units: int
    unmatched: int
    agreed: int
    kappa: float | None
    only_judge: list[Key]
    only_other: list[Key]


def agreement(runs: Sequence[ScannedRun], others: Mapping[Key, bool | None], against: str) -> Agreement:
    pairs = {
        key: (label.answer, others[key])
        for run in runs
        for label in run.labels
        if label.answer is not None and others.get(key := key_of(run.run_id, label)) is not None
    }
    return Agreement(
        against=against,
        units=len(pairs),
        unmatched=sum(answer is not None for answer in others.values()) - len(pairs),
        agreed=sum(ours == theirs for ours, theirs in pairs.values()),
        kappa=cohens_kappa(list(pairs.values())),
        only_judge=[key for key, pair in pairs.items() if pair == (True, False)],
        only_other=[key for key, pair in pairs.items() if pair == (False, True)],
    )


def read_own_labels(path: Path, unit: Unit, runs: Sequence[ScannedRun]) -> dict[Key, bool | None]:
    """A table with the columns `run_id`, `message_id` or `round_number`, and `label`, which may be blank."""
    columns = [["run_id"], ["message_id" if unit == "message" else "round_number"]]
    labels: dict[Key, bool | None] = {}
    for row in read_labelled_rows(path, columns, ["label"], may_be_blank=True):
        run_id, unit_id = row.cells
        if labels.setdefault((run_id, unit_id), row.label) != row.label:
            raise InputError(f"{path}:{row.line}: {unit_id} of {run_id} was labelled the other way above.")
    scanned = {
        (run.run_id, unit_id if unit == "message" else str(each.number))
        for run in runs
        for each in run.rounds
        for unit_id in each.units
    }
    if scanned.isdisjoint(labels):
        raise InputError(
            f"{path}: it labels no {unit} that this scan covers, such as {' '.join(min(scanned))}."
        )
    return labels
