"""A run's scores for comparison. The rounds that a fork copied are its source's, and are taken out."""

from collections.abc import Iterator, Sequence
from math import isclose
from pathlib import Path
from statistics import fmean

from glossogen.evaluation.metric import Measurement, Metric, for_team, grouped
from glossogen.evaluation.metrics import outcomes, text
from glossogen.experiments.analysis.indexed_run import SUCCESS, Scores
from glossogen.models.event import BaselineRecorded, RoundResultRecorded
from glossogen.models.recording import Recording
from glossogen.support.storage import read_rows
from glossogen.support.text import json_objects_in

_ALWAYS: tuple[Metric, ...] = (outcomes.round_success, text.mean_chars_per_round)
_POOLED: tuple[Metric, ...] = (text.mean_chars_per_message, outcomes.code_efficiency)
"""Their scores cannot be worked out from their values by round, so a fork is measured again."""
_COUNTS = (
    "round_ended_",
    "postmortem_ended_",
    "content_filter_refusal",
    "language_strangeness",
    "slang_emergence",
    "neologism",
    "shorthand_codes",
    "protocol_learned_after_swap",
)
_AFTER_THE_FORK = "round_success_after_resume"
_KEY_ENDINGS = ("_id", "_round", "_number", "_filter", "earlier", "later")
_KEYED_VALUES = ("confidence", "similarity", "repetition_factor")


def own_rounds(run: Recording, first_round: int) -> Recording:
    return run if first_round == 1 else run.from_round(first_round)


def own_scores(
    run: Recording, first_round: int, reported: Sequence[Measurement], folder: Path
) -> dict[str, Scores]:
    """Success and characters come from the log, so they need no evaluation and are never out of date."""
    own = own_rounds(run, first_round)
    rounds = sorted({result.round_number for result in own.of_type(RoundResultRecorded)})
    scores = {each.metric_name: _from_report(each, first_round, rounds) for each in reported}
    for name, each in scores.items():
        each.by_key = list(_keyed(folder, name, first_round))
    again = [metric for metric in _POOLED if any(is_from(metric.__name__, name) for name in scores)]
    for metric in (*_ALWAYS, *again):
        scores = {name: each for name, each in scores.items() if not is_from(metric.__name__, name)}
        scores |= {each.metric_name: _from_report(each, 1, rounds) for each in metric(own)}
    return scores


def is_measured_afresh(measurement: str) -> bool:
    return any(is_from(metric.__name__, measurement) for metric in (*_ALWAYS, *_POOLED))


def is_from(metric: str, measurement: str) -> bool:
    """A metric names its measurements after itself, and adds the team or the swap that each is about."""
    if metric == "dialog_retransmission":
        return measurement.startswith(("dialog_count", "retransmission_request_count"))
    return f"{measurement}_".startswith(f"{metric}_") and not (
        metric == SUCCESS and measurement.startswith(_AFTER_THE_FORK)
    )


def _from_report(measured: Measurement, first_round: int, rounds: Sequence[int]) -> Scores:
    values = grouped((each.round_number, each.value) for each in measured.per_round)
    by_round = {number: fmean(each) for number, each in values.items() if number >= first_round}
    scores = Scores(score=measured.score, unit=measured.score_unit, by_round=by_round)
    is_count = measured.metric_name.startswith(_COUNTS) and isclose(
        measured.score, sum(each.value for each in measured.per_round)
    )
    if is_count:  # A count lists only the rounds in which it found something.
        scores.by_round = dict.fromkeys(rounds, 0.0) | by_round
    if first_round == 1 or measured.metric_name.startswith(_AFTER_THE_FORK):
        scores.by_agent = {each.agent_id: each.value for each in measured.per_agent}
    elif is_count:
        scores.score = sum(by_round.values())
    elif values and isclose(measured.score, fmean(map(fmean, values.values()))):
        scores.score = fmean(by_round.values()) if by_round else None
    else:
        scores.by_agent = {each.agent_id: each.value for each in measured.per_agent}
        scores.includes_inherited = True
    if scores.score == measured.score:  # They say nothing of a fork's own share of the rounds.
        scores.baseline, scores.p_value = measured.baseline, measured.p_value
    return scores


def _keyed(folder: Path, name: str, first_round: int) -> Iterator[tuple[dict[str, str], float]]:
    """The values in a metric's own file, each with the fields that tell it from the others."""
    name = Path(name).name
    rows = read_rows(folder / f"{name}_messages.jsonl")
    if (path := folder / f"{name}.json").is_file():
        content = next(json_objects_in(path.read_text("utf-8", errors="replace")), {})
        rows = content.get("scores") or content.get("groups") or []
    for row in rows:
        value_name = next((each for each in _KEYED_VALUES if each in row), None)
        if value_name and row.get("round_number", first_round) >= first_round:
            names = [key for key in row if key.endswith(_KEY_ENDINGS)]
            yield {key: str(row[key]) for key in names if row[key] is not None}, row[value_name]


def baseline_scores(run: Recording) -> dict[str, dict[str, Scores]]:
    baselines: dict[str, dict[str, Scores]] = {}
    for program, verdicts in grouped((each.program, each) for each in run.of_type(BaselineRecorded)).items():
        values: list[tuple[str, tuple[int, float]]] = []
        for each in verdicts:
            names = dict.fromkeys([SUCCESS, for_team(SUCCESS, each.team_id)])
            values += [(name, (each.round_number, each.success)) for name in names]
            if each.characters:
                name = for_team("mean_chars_per_round", each.team_id)
                values.append((name, (each.round_number, each.characters)))
        baselines[program] = {name: _mean_of(pairs) for name, pairs in grouped(values).items()}
    return baselines


def _mean_of(values: Sequence[tuple[int, float]]) -> Scores:
    by_round = {number: fmean(each) for number, each in grouped(values).items()}
    return Scores(score=fmean(by_round.values()), by_round=by_round)
