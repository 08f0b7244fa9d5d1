"""A run at a glance: its score beside the built-in teams', what it cost, and what to be wary of."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from pydantic import BaseModel

from glossogen.evaluation.flags import flagged_results
from glossogen.evaluation.legacy_faults import legacy_warnings
from glossogen.evaluation.submissions import unknown_words_by_result
from glossogen.journal.legacy import LEGACY_FORMAT
from glossogen.journal.skimming import replies_of_note
from glossogen.models.event import (
    LIMIT_TRIGGERS,
    AgentRunCycleFailed,
    AgentSwappedMidRun,
    BaselineRecorded,
    JudgeVerdictReceived,
    LlmResponseReceived,
    RoundEnded,
    RoundResultRecorded,
    RunFlagged,
    RunForked,
    RunPaused,
    SimulationEnded,
)
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import BUILTIN, BUILTIN_TEAMS, MALFORMED_CALL, RULES, ModelRef, Usage
from glossogen.support.text import looks_like_tool_call


class Score(BaseModel):
    rounds: int
    successes: int
    round_success: float
    mean_characters: float | None

    @classmethod
    def of(cls, verdicts: Sequence[RoundResultRecorded | BaselineRecorded]) -> "Score":
        successes = sum(verdict.success for verdict in verdicts)
        characters = [verdict.characters for verdict in verdicts if verdict.characters is not None]
        return cls(
            rounds=len(verdicts),
            successes=successes,
            round_success=successes / len(verdicts),
            mean_characters=fmean(characters) if characters else None,
        )


class TeamScore(BaseModel):
    team_id: str | None
    score: Score
    baselines: dict[str, Score]


class Newcomer(BaseModel):
    round_number: int
    agent_id: str
    player: ModelRef


class RunSummary(BaseModel):
    run_id: str
    scenario: str
    config: str
    status: str
    paused_because: str | None
    round_count: int
    players: dict[str, ModelRef]
    swaps: list[Newcomer]
    forked_at_round: int | None
    judge: ModelRef | None
    teams: list[TeamScore]
    model_calls: int
    usage: Usage
    cost_usd: float | None
    warnings: list[str]


def summarise(run: Recording) -> RunSummary:
    started, spend = run.started, Spend.of_run(run)
    forked_at = max((fork.round_start for fork in run.of_type(RunForked)), default=None)
    if started.format_version == LEGACY_FORMAT:
        doubts = [*legacy_warnings(run)]
    else:
        doubts = [*_odd_replies(run), *_gaps_in_cost(run, spend), *_rules_judge(run, forked_at or 1)]
    return RunSummary(
        run_id=started.run_id,
        scenario=started.scenario_name,
        config=started.config_name,
        status=run.status,
        paused_because=run.of_type(RunPaused)[-1].detail if run.status == "paused" else None,
        round_count=run.settings.scenario_config["round_count"],
        players=started.players,
        swaps=[
            Newcomer.model_validate(swap, from_attributes=True) for swap in run.of_type(AgentSwappedMidRun)
        ],
        forked_at_round=forked_at,
        judge=run.judge,
        teams=list(_team_scores(run, forked_at or 1)),
        model_calls=spend.calls,
        usage=spend.usage,
        cost_usd=cost_of_run(run, spend),
        warnings=[*_flags(run), *doubts],
    )


def cost_of_run(run: Recording, spend: Spend) -> float | None:
    if run.started.format_version == LEGACY_FORMAT:  # GlossoGen logs a cost for the whole run only.
        return next((ended.total_cost_usd for ended in reversed(run.of_type(SimulationEnded))), None)
    return spend.cost


def score_of_seat(run: Recording, seat_id: str) -> Score | None:
    """Over the results that are its team's or its own, if there are any. A fork counts its own rounds."""
    first_round = max((fork.round_start for fork in run.of_type(RunForked)), default=1)
    team = run.seats[seat_id].team_id
    results = [
        each
        for each in run.of_type(RoundResultRecorded)
        if each.round_number >= first_round and each.is_for(seat_id, team)
    ]
    return Score.of(results) if results else None


def _team_scores(run: Recording, first_round: int) -> Iterator[TeamScore]:
    results = [each for each in run.of_type(RoundResultRecorded) if each.round_number >= first_round]
    baselines = [each for each in run.of_type(BaselineRecorded) if each.round_number >= first_round]
    for team in sorted({result.team_id for result in results}, key=str):
        theirs = {
            program: [each for each in baselines if (each.program, each.team_id) == (program, team)]
            for program in BUILTIN_TEAMS
        }
        yield TeamScore(
            team_id=team,
            score=Score.of([result for result in results if result.team_id == team]),
            baselines={program: Score.of(verdicts) for program, verdicts in theirs.items() if verdicts},
        )


def _flags(run: Recording) -> Iterator[str]:
    rounds: defaultdict[str, set[int]] = defaultdict(set)
    for flagged in run.of_type(RunFlagged):
        if flagged.scope == "run":
            yield f"Flagged {flagged.flag}: {flagged.detail}."
        else:
            rounds[f"Flagged {flagged.flag}"].add(flagged.round_number)
    for result, flags in flagged_results(run):
        for flag in flags:
            rounds[f"Flagged {flag}"].add(result.round_number)
    for ended in run.of_type(RoundEnded):
        if ended.trigger in LIMIT_TRIGGERS:
            rounds[f"Cut short by {LIMIT_TRIGGERS[ended.trigger]}"].add(ended.round_number)
    for what, numbers in rounds.items():
        listed = ", ".join(map(str, sorted(numbers)[:12])) + (", ..." if len(numbers) > 12 else "")
        yield f"{what}: round{'s' * (len(numbers) > 1)} {listed}."


def _is_odd(reply: LlmResponseReceived) -> bool:
    return reply.stop_reason in ("max_tokens", MALFORMED_CALL) or not reply.tool_calls


def _odd_replies(run: Recording) -> Iterator[str]:
    replies = [reply for reply in replies_of_note(run) if _is_odd(reply)]
    if cut := sum(reply.stop_reason == "max_tokens" for reply in replies):
        is_set = any(seat.model_settings and seat.model_settings.max_tokens for seat in run.seats.values())
        limit = "max_tokens in the model settings" if is_set else "agent_max_tokens"
        yield f"Replies cut off at their length limit: {cut}. A higher {limit} gives them room."
    if malformed := sum(reply.stop_reason == MALFORMED_CALL for reply in replies):
        yield f"Calls that the server could not parse, and so not run: {malformed}."
    if as_text := sum(not reply.tool_calls and looks_like_tool_call(reply.text) for reply in replies):
        yield (
            f"Calls written as text, and so not run: {as_text}. Check the server's tool parser "
            "(vLLM: --enable-auto-tool-choice --tool-call-parser; llama.cpp: --jinja)."
        )
    if failures := Counter(failure.error_type for failure in run.of_type(AgentRunCycleFailed)):
        kinds = ", ".join(f"{count} {kind}" for kind, count in failures.items())
        yield f"Failed attempts, none of them scored: {kinds}."


def _rules_judge(run: Recording, first_round: int) -> Iterator[str]:
    """Warn if the rules judge scored anyone but a program. Only programs keep to the words that it knows."""
    players = (*run.started.players.values(), *(swap.player for swap in run.of_type(AgentSwappedMidRun)))
    if any(player.provider != BUILTIN for player in players) and any(
        verdict.provider == RULES and verdict.round_number >= first_round
        for verdict in run.of_type(JudgeVerdictReceived)
    ):
        yield (
            "Scored by the offline rules judge, which errs both ways on wording that it does not know. "
            "Check its verdicts with a model: glossogen rejudge RUN_DIR --provider NAME --model NAME."
        )
    by_result = unknown_words_by_result(run)
    if words := dict.fromkeys(word[:30] for each in by_result.values() for word in each):
        listed = ", ".join(list(words)[:12]) + (", ..." if len(words) > 12 else "")
        yield f"Words unknown to the rules judge in the rounds flagged unknown_words: {listed}."


def _gaps_in_cost(run: Recording, spend: Spend) -> Iterator[str]:
    if unpriced := spend.unpriced.keys() - run.settings.limits.prices.keys():
        yield f"No price is known for {', '.join(sorted(unpriced))}; --price gives one."
    elif spend.unpriced:
        yield "The calls made before --price was given have no logged cost."
    if spend.calls_without_usage:
        yield f"Replies that reported no usage: {spend.calls_without_usage}. The totals leave them out."
    if spend.calls_cut_off:
        yield (
            f"Requests that timed out, were cancelled or drew an unreadable call: {spend.calls_cut_off}. "
            "The cost and the caps count their prompts, by estimate."
        )
