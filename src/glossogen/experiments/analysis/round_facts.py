"""What a run's log says of each round besides who won it. With several teams, each also has its own field."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from statistics import fmean
from typing import TypeVar

from glossogen.catalog.scenarios import load_scenario
from glossogen.evaluation.language.corpus import SINGLE, facts_of
from glossogen.evaluation.metric import for_team, grouped
from glossogen.experiments.analysis.fields import flat_knobs
from glossogen.experiments.analysis.indexed_run import FRACTION, Scores
from glossogen.models.event import (
    LIMIT_TRIGGERS,
    AgentSwappedMidRun,
    RoundAdvanced,
    RoundEnded,
    RoundResultRecorded,
)
from glossogen.models.recording import Recording
from glossogen.support.errors import InputError

T = TypeVar("T")


def detail_scores(run: Recording) -> dict[str, Scores]:
    """A detail that is true or false is a rate."""
    numbers = ((name, number, value) for name, number, value in _details(run) if not isinstance(value, str))
    scores = {}
    for name, rounds in _by_name_and_round(numbers).items():
        by_round = {number: fmean(values) for number, values in rounds.items()}
        is_rate = all(isinstance(value, bool) for values in rounds.values() for value in values)
        scores[name] = Scores(
            score=fmean(by_round.values()), unit=FRACTION if is_rate else "", by_round=by_round
        )
    return scores


def round_fields(run: Recording) -> dict[str, dict[int, str]]:
    """A round with several values of a field has them all, joined by bars."""
    words = [
        (name, result.round_number, result.reason)
        for result in run.of_type(RoundResultRecorded)
        for name in _names("reason", result)
    ]
    words += (
        (f"detail.{name}", number, value) for name, number, value in _details(run) if isinstance(value, str)
    )
    words += _meanings(run)
    return {
        name: {number: " | ".join(dict.fromkeys(values)) for number, values in rounds.items()}
        for name, rounds in _by_name_and_round(words).items()
    }


def generations(run: Recording) -> dict[int, str]:
    """By round: 0 for the founders, and one more from each round in which a newcomer took a seat."""
    arrivals = sorted({swap.round_number for swap in run.of_type(AgentSwappedMidRun)})
    return {
        each.round_number: str(bisect(arrivals, each.round_number)) for each in run.of_type(RoundAdvanced)
    }


def lost_to_limits(run: Recording) -> dict[int, str]:
    lost = {result.round_number for result in run.of_type(RoundResultRecorded) if not result.success}
    triggers = {ended.round_number: ended.trigger for ended in run.of_type(RoundEnded)}
    return {number: each for number, each in triggers.items() if number in lost and each in LIMIT_TRIGGERS}


def _details(run: Recording) -> Iterator[tuple[str, int, str | float]]:
    for result in run.of_type(RoundResultRecorded):
        single = {name: value for name, value in result.details.items() if not isinstance(value, list)}
        for detail, value in flat_knobs(single).items():
            if value is not None:
                yield from ((name, result.round_number, value) for name in _names(detail, result))


def _meanings(run: Recording) -> Iterator[tuple[str, int, str]]:
    """The single-valued attributes of what the seats had to say. Lists would make every round unique."""
    try:
        scenario = load_scenario(run.started.scenario_name)
    except InputError:
        return
    if scenario.meanings_are_lists:
        return
    for number in run.round_numbers:
        # The hook is outside code, and old events may not fit it. `glossogen dictionary` says why.
        with suppress(Exception):
            for meaning in scenario.meanings(run.round(number)):
                single = {
                    name: each
                    for name, each in meaning.attributes.items()
                    if not isinstance(each, list | tuple)
                }
                for thing in facts_of(single).get(SINGLE, ()):
                    yield from ((f"meaning.{name}", number, value) for name, value in thing.items())


def _names(name: str, result: RoundResultRecorded) -> Iterable[str]:
    return dict.fromkeys([name, for_team(name, result.team_id)])


def _by_name_and_round(values: Iterable[tuple[str, int, T]]) -> dict[str, dict[int, list[T]]]:
    by_name = grouped((name, (number, value)) for name, number, value in values)
    return {name: grouped(pairs) for name, pairs in by_name.items()}
