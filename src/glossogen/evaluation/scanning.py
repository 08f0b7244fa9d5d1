"""Counting a behaviour: a judge labels each message or round, with a quotation that is checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from pathlib import Path
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from glossogen.evaluation.calls import Calls, each_answer
from glossogen.evaluation.context import prompt_text
from glossogen.evaluation.metric import Measurement, agent_values, grouped, round_values
from glossogen.models.event import AgentSwappedMidRun, MessageSent, RunForked, ToolCallInvoked
from glossogen.models.recording import Recording
from glossogen.models.tool_names import READS, SEND
from glossogen.models.values import ModelRef
from glossogen.providers.failures import CallFailed, Fault
from glossogen.support.storage import read_rows, write_rows
from glossogen.support.text import counted

Unit = Literal["message", "round"]
_LABELS_SUFFIX = "_labels.jsonl"


class Scan(BaseModel):
    """A question to answer for each message or round. `name` becomes the name of the measurement.

    `agent_id` and `only_newcomers` restrict whose messages and actions are labelled.
    """

    name: str
    question: str
    unit: Unit = "message"
    agent_id: str | None = None
    only_newcomers: bool = False


class Label(BaseModel):
    """`answer` is null if the judge gave none, or said yes with a quotation that is not in the log."""

    round_number: int
    message_id: str | None = None
    agent_id: str | None = None
    answer: bool | None = None
    quotation: str = ""
    question: str
    labelled_by: ModelRef | None


class _Given(BaseModel):
    id: str
    quotation: str | None = None
    answer: bool


class _Labels(BaseModel):
    labels: list[_Given]


@dataclass(frozen=True)
class _Line:
    """A message, or an action if it has no `message_id`."""

    agent_id: str
    is_newcomer: bool
    text: str
    message_id: str | None = None
    channel_id: str | None = None

    def shown(self) -> dict[str, object]:
        kind = {"id": self.message_id, "channel": self.channel_id} if self.message_id else {"is_action": True}
        return {**kind, "sender": self.agent_id, "is_newcomer": self.is_newcomer, "text": self.text}


@dataclass(frozen=True)
class ScannedRound:
    """One round, which one call labels.

    `units` maps the id of each message or round to be labelled to the lines from which it may be quoted.
    """

    number: int
    lines: Sequence[_Line]
    previous: Sequence[_Line]
    units: Mapping[str, Sequence[_Line]]


def rounds_to_scan(run: Recording, scan: Scan) -> list[ScannedRound]:
    """The rounds that have something to label.

    Those that a fork copied from its source serve only as context.
    """
    first_round = max((fork.round_start for fork in run.of_type(RunForked)), default=1)
    rounds, scanned = grouped(_lines(run)), []
    for number, lines in rounds.items():
        own = [
            line
            for line in lines
            if scan.agent_id in (None, line.agent_id) and (line.is_newcomer or not scan.only_newcomers)
        ]
        by_message = {line.message_id: [line] for line in own if line.message_id}
        units = by_message if scan.unit == "message" else {f"round-{number}": own}
        if own and units and number >= first_round:
            scanned.append(ScannedRound(number, lines, rounds.get(number - 1, []), units))
    return scanned


def _lines(run: Recording) -> Iterator[tuple[int, _Line]]:
    """Yield each message and action with its round. Only the seats of the latest swap count as newcomers."""
    newcomers: set[str] = set()
    swapped_in = 0
    for event in run.events:
        if isinstance(event, AgentSwappedMidRun):
            newcomers = {event.agent_id, *(newcomers if event.round_number == swapped_in else ())}
            swapped_in = event.round_number
        elif isinstance(event, MessageSent) and event.pristine_text:
            message, seat = event.message, event.message.sender_agent_id
            line = _Line(seat, seat in newcomers, event.pristine_text, message.message_id, message.channel_id)
            yield event.round_number, line
        elif isinstance(event, ToolCallInvoked) and event.tool_name not in (*READS, SEND):
            arguments = ", ".join(f"{name}: {value}" for name, value in event.arguments.items())
            yield (
                event.round_number,
                _Line(event.agent_id, event.agent_id in newcomers, f"{event.tool_name}({arguments})"),
            )


async def label_rounds(calls: Calls, scan: Scan, rounds: Sequence[ScannedRound], game: str) -> list[Label]:
    answers = await each_answer(_label_round(calls, scan, each, game) for each in rounds)
    labels = []
    for scanned, given in zip(rounds, answers, strict=True):
        for unit_id, lines in scanned.units.items():
            label = Label(round_number=scanned.number, question=scan.question, labelled_by=calls.judge_ref)
            if scan.unit == "message":
                label.message_id, label.agent_id = unit_id, lines[0].agent_id
            if found := (given or {}).get(unit_id):
                label.answer, label.quotation = found.answer, (found.quotation or "") if found.answer else ""
            labels.append(label)
    return labels


async def _label_round(calls: Calls, scan: Scan, scanned: ScannedRound, game: str) -> dict[str, _Given]:
    """Ask for a round's labels, and ask once more for any that are missing or misquoted."""
    instructions = prompt_text(
        "scan", unit=scan.unit, agent_id=scan.agent_id or ("a newcomer" if scan.only_newcomers else None)
    )
    evidence: dict[str, object] = {
        "question": scan.question,
        "game": game,
        "previous_round": [line.shown() for line in scanned.previous],
        "events": [line.shown() for line in scanned.lines],
    }
    accepted: dict[str, _Given] = {}
    for again in ({}, {"note": "An earlier answer left these out, or quoted words that are not there."}):
        if wanted := [unit_id for unit_id in scanned.units if unit_id not in accepted]:
            try:
                verdict = await calls.judge(instructions, evidence | {"to_label": wanted} | again, _Labels)
            except CallFailed as failure:
                if accepted and failure.fault == Fault.UNUSABLE_REPLY:
                    break  # The labels of the first answer still stand.
                raise
            accepted |= {
                each.id: each
                for each in verdict.labels
                if each.id in wanted
                and (not each.answer or _is_quoted(each.quotation, scanned.units[each.id]))
            }
    return accepted


def _is_quoted(quotation: str | None, lines: Sequence[_Line]) -> bool:
    """Whether the quotation is in one of the lines. Only spacing may differ, since case matters in a code."""
    words = " ".join((quotation or "").split())
    return bool(words) and any(words in " ".join(line.text.split()) for line in lines)


def measurements_of(scan: Scan, labels: Sequence[Label]) -> list[Measurement]:
    """The share of units labelled yes, and their number."""
    if not (known := [label for label in labels if label.answer is not None]):
        return []
    hits = sum(bool(label.answer) for label in known)
    by_round = grouped((label.round_number, float(bool(label.answer))) for label in known)
    by_seat = grouped((label.agent_id, float(bool(label.answer))) for label in known if label.agent_id)
    lost = f" {len(labels) - len(known)} more got no checked label." if len(known) < len(labels) else ""
    judge = known[0].labelled_by or "a stand-in"
    summary = f"{hits} of {counted(len(known), scan.unit)}, model-labelled by {judge}: {scan.question}{lost}"
    return [
        Measurement(
            metric_name=name,
            score=pool([float(bool(label.answer)) for label in known]),
            score_unit=unit,
            summary=summary,
            per_round=round_values({number: pool(own) for number, own in by_round.items()}),
            per_agent=agent_values({seat: pool(own) for seat, own in by_seat.items()}),
            n=len(known),
        )
        for name, unit, pool in (
            (scan.name, "fraction", fmean),
            (f"{scan.name}_count", f"{scan.unit}s", fsum),
        )
    ]


def write_labels(folder: Path, scan: Scan, labels: Sequence[Label]) -> None:
    write_rows(folder / f"{scan.name}{_LABELS_SUFFIX}", labels)


def read_labels(folder: Path) -> dict[str, list[Label]]:
    """The labels of every scan of a run, by the scan's name."""
    return {
        path.name.removesuffix(_LABELS_SUFFIX): [Label.model_validate(row) for row in read_rows(path)]
        for path in sorted(folder.glob(f"*{_LABELS_SUFFIX}"))
    }
