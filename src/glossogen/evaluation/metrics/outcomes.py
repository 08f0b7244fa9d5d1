"""Metrics of how rounds ended."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from glossogen.evaluation.flags import flagged_results
from glossogen.evaluation.metric import (
    Measurement,
    RoundValue,
    agent_values,
    for_team,
    grouped,
    in_team_order,
    round_values,
)
from glossogen.models.event import (
    AgentRunCycleFailed,
    BaselineRecorded,
    PostmortemEnded,
    PostmortemStarted,
    RoundAdvanced,
    RoundEnded,
    RoundResultRecorded,
)
from glossogen.models.recording import Recording
from glossogen.providers.failures import Fault


def last_round(run: Recording) -> int:
    return max((event.round_number for event in run.of_type(RoundAdvanced)), default=0)


def share_won(name: str, results: Sequence[RoundResultRecorded], how: str = "") -> Measurement:
    won = sum(result.success for result in results)
    by_seat = grouped((seat, result.success) for result in results for seat in result.agent_ids)
    return Measurement(
        metric_name=name,
        score=won / len(results) if results else 0.0,
        score_unit="fraction",
        summary=f"{won} of {len(results)} rounds succeeded{how}.",
        per_agent=agent_values({seat: fmean(own) for seat, own in by_seat.items()}),
        per_round=[
            RoundValue(round_number=each.round_number, value=each.success, note=each.reason)
            for each in sorted(results, key=lambda result: result.round_number)
        ],
    )


def round_success(run: Recording) -> Iterator[Measurement]:
    """The share of rounds won, for each team, and pooled if there are several."""
    return _shares_won("round_success", run.of_type(RoundResultRecorded))


def first_try_success(run: Recording) -> Iterator[Measurement]:
    """The share of rounds won without a rejected attempt, in a game that allows retries."""
    results = [
        each.model_copy(update={"success": False}) if "won_after_retries" in each.flags else each
        for each in run.of_type(RoundResultRecorded)
        if "attempts" in each.details
    ]
    return _shares_won("first_try_success", results, " at the first try")


def unflagged_success(run: Recording) -> Iterator[Measurement]:
    """The share of rounds won with no flag."""
    results = [
        result.model_copy(update={"success": False, "reason": " ".join(flags)}) if flags else result
        for result, flags in flagged_results(run)
    ]
    return _shares_won("unflagged_success", results, " with no flag")


def _shares_won(name: str, results: Sequence[RoundResultRecorded], how: str = "") -> Iterator[Measurement]:
    teams = in_team_order(result.team_id for result in results)
    if teams and None not in teams:
        pooled = share_won(name, results, how)
        pooled.summary = f"{pooled.summary[:-1]}, counting each team's."
        rounds = grouped((result.round_number, result.success) for result in results)
        pooled.per_round = round_values({number: fmean(wins) for number, wins in rounds.items()})
        yield pooled
    for team in teams:
        yield share_won(for_team(name, team), [each for each in results if each.team_id == team], how)


def code_efficiency(run: Recording) -> Iterator[Measurement]:
    """The reference team's characters over this team's, on the rounds that both won."""
    # A lost round may have been cut short, so its characters are not those of a whole answer.
    reference = {
        (each.team_id, each.round_number): each.characters
        for each in run.of_type(BaselineRecorded)
        if each.program == "reference" and each.success
    }
    teams = grouped(
        (result.team_id, (result.round_number, theirs, result.characters))
        for result in run.of_type(RoundResultRecorded)
        if result.success and result.characters
        if (theirs := reference.get((result.team_id, result.round_number)))
    )
    for team in in_team_order(teams):
        _, theirs_by_round, ours_by_round = zip(*teams[team], strict=True)
        yield Measurement(
            metric_name=for_team("code_efficiency", team),
            score=sum(theirs_by_round) / sum(ours_by_round),
            score_unit="reference chars/char",
            summary=f"The reference team sent {sum(theirs_by_round):,} characters and this team "
            f"{sum(ours_by_round):,}, in {len(teams[team])} won rounds.",
            per_round=round_values({number: theirs / ours for number, theirs, ours in teams[team]}),
            n=len(teams[team]),
        )


def round_ended_idle(run: Recording) -> Iterator[Measurement]:
    """Rounds that ended because every agent was waiting."""
    yield _count("round_ended_idle", _ended_by(run, "all_agents_idle"), run, "ended with every agent waiting")


def round_ended_timeout(run: Recording) -> Iterator[Measurement]:
    """Rounds that ran out of time."""
    yield _count("round_ended_timeout", _ended_by(run, "round_timeout"), run, "ran out of time")


def postmortem_ended_timeout(run: Recording) -> Iterator[Measurement]:
    """Rounds whose postmortem ran out of time."""
    if run.of_type(PostmortemStarted):
        trigger = "postmortem_timeout"
        rounds = {each.round_number for each in run.of_type(PostmortemEnded) if each.trigger == trigger}
        rounds |= {each.round_number - 1 for each in run.of_type(RoundAdvanced) if each.trigger == trigger}
        yield _count("postmortem_ended_timeout", rounds, run, "had a postmortem that ran out of time")


def content_filter_refusal(run: Recording) -> Iterator[Measurement]:
    """Calls that a provider's content filter refused."""
    refusals = [each for each in run.of_type(AgentRunCycleFailed) if each.error_type == Fault.CONTENT_FILTER]
    by_agent = Counter(each.agent_id for each in refusals if each.agent_id)
    yield Measurement(
        metric_name="content_filter_refusal",
        score=len(refusals),
        score_unit="refusals",
        summary=f"A content filter refused {len(refusals)} calls.",
        per_round=round_values(Counter(each.round_number for each in refusals)),
        per_agent=agent_values(by_agent),
    )


def _ended_by(run: Recording, trigger: str) -> list[int]:
    last_triggers = {ended.round_number: ended.trigger for ended in run.of_type(RoundEnded)}
    return [number for number, last in last_triggers.items() if last == trigger]


def _count(name: str, rounds: Collection[int], run: Recording, what: str) -> Measurement:
    return Measurement(
        metric_name=name,
        score=len(rounds),
        score_unit=f"rounds (of {last_round(run)})",
        summary=f"{len(rounds)} of {last_round(run)} rounds {what}.",
        per_round=round_values(dict.fromkeys(rounds, 1.0)),
    )
