"""Runs as flat tables. What a fork copied from its source is marked `inherited`, and has no scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from glossogen.evaluation.language.corpus import Said, attributes_of, corpus_of
from glossogen.evaluation.report import open_report, report_path_of
from glossogen.evaluation.scanning import read_labels
from glossogen.experiments.analysis.fields import RUN_COLUMNS, Value, as_text, round_columns, run_fields
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.event import InjectionDelivered, MessageSent
from glossogen.models.recording import Recording
from glossogen.support.errors import InputError, unknown_name

if TYPE_CHECKING:
    from pandas import DataFrame

TableRow = dict[str, Value]


@dataclass
class _Source:
    run: IndexedRun
    with_summaries: bool

    @cached_property
    def recording(self) -> Recording:
        return read_run(self.run.folder)

    def in_round(self, number: int) -> TableRow:
        return {"round_number": number, "inherited": number < self.run.first_own_round}


def _run_level(source: _Source) -> Iterator[TableRow]:
    run = source.run
    row = run_fields(run) | {"started_at": run.started_at.isoformat()}
    row |= {"flags": " ".join(run.flags), "verdict_flags": " ".join(run.verdict_flags)}
    row |= {"wins": run.flagged_wins.wins, "flagged_wins": run.flagged_wins.flagged}
    row |= {f"metric.{name}": scores.score for name, scores in run.metrics.items()}
    row |= {name: scores.score for name, scores in run.measurable.items() if name not in run.metrics}
    for team, metrics in run.baselines.items():
        row |= {f"{team}.{name}": scores.score for name, scores in metrics.items()}
    if source.with_summaries:
        report = open_report(report_path_of(find_log(run.folder), source.recording), source.recording)
        row |= {f"summary.{each.metric_name}": each.summary for each in report.measurements}
    yield row


def _round_level(source: _Source) -> Iterator[TableRow]:
    run = source.run
    columns = round_columns(run, run.success_by_round, run.round_facts)
    for number in sorted(run.success_by_round):
        row = source.in_round(number) | {name: column.get(number) for name, column in columns.items()}
        for prefix, metrics in {"metric": run.metrics, **run.baselines}.items():
            row |= {
                f"{prefix}.{name}": each.by_round.get(number)
                for name, each in metrics.items()
                if each.by_round
            }
        yield row


def _agent_level(source: _Source) -> Iterator[TableRow]:
    run = source.run
    for seat, player in run.players.items():
        row: TableRow = {"agent_id": seat, "agent_role": run.roles.get(seat)}
        row |= {"agent_model": player.model, "agent_provider": player.provider}
        yield row | {
            f"metric.{name}": each.by_agent.get(seat) for name, each in run.metrics.items() if each.by_agent
        }


def _message_level(source: _Source) -> Iterator[TableRow]:
    primary = {channel.channel_id for channel in source.recording.started.primary_channels}
    meanings = {said.seq: _meaning_of(said) for said in corpus_of(source.recording).messages}
    scans = {
        name: {each.message_id: each.answer for each in labels}
        for name, labels in read_labels(source.run.folder).items()
        if any(each.message_id for each in labels)
    }
    for sent in source.recording.of_type(MessageSent):
        message = sent.message
        yield source.in_round(sent.round_number) | {
            "message_id": message.message_id,
            "channel_id": message.channel_id,
            "is_primary": message.channel_id in primary,
            "team_id": sent.team_id,
            "agent_id": message.sender_agent_id,
            "sent_at": message.timestamp.isoformat(),
            "characters": len(sent.pristine_text),
            "token_count": sent.token_count,
            "pristine_text": sent.pristine_text,
            "delivered_text": message.text,
            "intervention": sent.intervention,
            **{f"model_labelled.{name}": answers.get(message.message_id) for name, answers in scans.items()},
            **meanings.get(sent.seq, {}),
        }


def _meaning_of(said: Said) -> TableRow:
    """The attributes of a list's things come in the list's order."""
    return {f"meaning.{name}": " | ".join(said.values(name)) for name in attributes_of([said])}


def _round_context(source: _Source) -> Iterator[TableRow]:
    for briefing in source.recording.of_type(InjectionDelivered):
        yield source.in_round(briefing.round_number) | {
            "agent_id": briefing.agent_id,
            "briefing": briefing.text,
        }


TABLES: dict[str, Callable[[_Source], Iterator[TableRow]]] = {
    "run_level": _run_level,
    "round_level": _round_level,
    "agent_level": _agent_level,
    "message_level": _message_level,
    "round_context": _round_context,
}


def build_tables(
    runs: Sequence[IndexedRun],
    names: Sequence[str],
    *,
    repeat_run_columns: bool = True,
    metric_summaries: bool = False,
) -> dict[str, list[TableRow]]:
    """Every row of a table has the same columns. A run's totals are not repeated, lest they be summed."""
    if problems := [unknown_name("table", name, TABLES) for name in names if name not in TABLES]:
        raise InputError(*problems)
    tables: dict[str, list[TableRow]] = {name: [] for name in names}
    for run in runs:
        source, about = _Source(run, metric_summaries), {"run_id": run.run_id}
        described = {key: value for key, value in run_fields(run).items() if key not in RUN_COLUMNS}
        described["flags"] = " ".join(run.flags)
        for name, rows in tables.items():
            repeated = described if repeat_run_columns and name != "run_level" else {}
            rows += ({**about, **row, **repeated} for row in TABLES[name](source))
    return {name: _squared(rows) for name, rows in tables.items()}


def _squared(rows: Sequence[TableRow]) -> list[TableRow]:
    names = dict.fromkeys(name for row in rows for name in row)
    blank: TableRow = {name: False if name.startswith("label_flag.") else None for name in names}
    return [blank | row for row in rows]


def to_frame(rows: Sequence[TableRow]) -> "DataFrame":
    """Each column gets one type, in which a value can be missing."""
    from pandas import DataFrame, Series

    columns = {}
    for name in rows[0] if rows else ["run_id"]:
        values = [row[name] for row in rows]
        if (kind := column_type(values)) == "string":
            values = [None if value is None else as_text(value) for value in values]
        columns[name] = Series(values, dtype={"integer": "Int64", "number": "float64"}.get(kind, kind))
    return DataFrame(columns)


def column_type(values: Sequence[Value]) -> str:
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool}:
        return "boolean"
    return "integer" if kinds == {int} else "number" if kinds <= {int, float} and values else "string"
