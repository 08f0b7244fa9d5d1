"""The submissions that a run's judge was given, and the words in them that a rules judge did not know."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from glossogen.catalog.judges import judges_of
from glossogen.catalog.scenarios import load_scenario
from glossogen.evaluation.metric import grouped
from glossogen.models.event import (
    AgentRegistered,
    AgentSwappedMidRun,
    JudgeAsked,
    JudgeVerdictReceived,
    RoundResultRecorded,
)
from glossogen.models.recording import Recording
from glossogen.models.values import BUILTIN, RULES
from glossogen.support.errors import InputError


class Submission(NamedTuple):
    question: JudgeAsked
    answer: JudgeVerdictReceived

    @property
    def passed(self) -> bool | None:
        """Whether it met every criterion, or None if the verdict has no yes-or-no field."""
        criteria = [value for value in self.answer.verdict.values() if isinstance(value, bool)]
        return all(criteria) if criteria else None


def submissions(run: Recording) -> Iterator[Submission]:
    """Pair each verdict with the question before it. The engine has only one question open at a time."""
    question = None
    for event in run.each(JudgeAsked, JudgeVerdictReceived):
        if isinstance(event, JudgeAsked):
            question = event
        elif isinstance(event, JudgeVerdictReceived) and question:
            yield Submission(question, event)


def unknown_words_by_result(run: Recording) -> dict[tuple[int, str | None], list[str]]:
    """By round and team, the unknown words in the submissions that decided the result.

    This covers only submissions by a model or a person to the rules judge. It is empty if the scenario is not
    installed.
    """
    if _is_played_by_programs(run):
        return {}
    verdicts = [each for each in run.of_type(JudgeVerdictReceived) if each.provider == RULES]
    if not verdicts:
        return {}
    players = {number: run.players(number) for number in {each.round_number for each in verdicts}}
    try:
        judges = judges_of(load_scenario(run.started.scenario_name))
    except InputError:
        return {}

    def words_in(submission: Submission) -> list[str]:
        question, answer = submission
        judge = judges.get(question.judge)
        if answer.provider != RULES or not (judge and judge.unknown_words):
            return []
        if players[answer.round_number][question.agent_id].provider == BUILTIN:
            return []
        try:
            return list(judge.unknown_words(**question.shown, **question.key))
        except Exception:  # The hook is outside code, and an old submission may not fit it.
            return []

    by_round = grouped((each.answer.round_number, each) for each in submissions(run))
    teams = {seat_id: seat.team_id for seat_id, seat in run.seats.items()}
    found = {}
    for result in run.of_type(RoundResultRecorded):
        judged = by_round.get(result.round_number, [])
        own = [each for each in judged if result.team_id in (None, teams.get(each.question.agent_id))]
        if words := [word for each in _deciding(own, won=result.success) for word in words_in(each)]:
            found[result.round_number, result.team_id] = list(dict.fromkeys(words))
    return found


def _is_played_by_programs(run: Recording) -> bool:
    """Whether no seat was ever taken by anyone else. It is known without decoding any verdict."""
    providers = {player.provider for player in run.started.players.values()}
    providers |= {seat.provider for seat in run.each(AgentRegistered)}
    providers |= {swap.new_provider for swap in run.each(AgentSwappedMidRun)}
    return providers == {BUILTIN}


def _deciding(judged: Sequence[Submission], *, won: bool) -> Sequence[Submission]:
    """The submissions that decided a round.

    For a win, those are the accepted ones. For a loss, they are the ones rejected after the last accepted
    one.
    """
    if won:
        return [each for each in judged if each.passed is not False]
    last_passed = max((place for place, each in enumerate(judged) if each.passed), default=-1)
    return judged[last_passed + 1 :]
