"""Editing one message of a recorded run: the forks that it takes, what they cost, and what came of it."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from glossogen.evaluation.metric import grouped
from glossogen.journal.reader import read_run
from glossogen.models.event import Billed, MessageSent, RoundResultRecorded, ToolCallInvoked
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.tool_names import READS, SEND
from glossogen.models.values import ModelRef, Usage
from glossogen.providers.gate import Gate
from glossogen.providers.model import Models
from glossogen.providers.projection import CostEstimate, project, total
from glossogen.runs.fork_copies import MessageEdit, find_message
from glossogen.runs.forks import Fork, check_fork, forked_run, plan_fork
from glossogen.runs.opening import require_replayable
from glossogen.runs.options import RunOptions
from glossogen.runs.play import Companion, play
from glossogen.runs.resume_changes import require_callable_judge
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.text import to_json

_HIGH_FACTOR = 3


def fork_at_message(source: Path, message_id: str, text: str, rounds_after: int | None = None) -> Fork:
    """The fork in which that message arrives as `text`. It is played as any other, through `forked_run`."""
    run = read_run(source)
    require_replayable(run)
    require_callable_judge(run, "Under another judge, the edit's effect could not be told from the judge's.")
    round_number = find_message(run, message_id).round_number
    if any(player.is_outside for player in run.players(round_number).values()):
        raise InputError(
            "a person or an external player has a seat in this run, and cannot be taken back to that message."
        )
    return Fork(source, round_number, rounds_after, edit=MessageEdit(message_id, text))


async def play_replicas(
    fork: Fork,
    replicas: int,
    options: RunOptions,
    runs_dir: Path,
    environment: Mapping[str, str],
    companion: Companion,
) -> None:
    """Play a fork that many times, under one cap. If one pauses, the others still play as far as they can."""
    _, forked = plan_fork(fork, options, environment)
    async with Models(environment, Gate(forked.limits, default_in_flight=8)) as models:
        playing = [
            play(
                forked_run(fork, options, runs_dir, environment),
                companion,
                labels=options.labels,
                shared_models=models,
            )
            for _ in range(replicas)
        ]
        outcomes = await asyncio.gather(*playing, return_exceptions=True)
    if errors := [each for each in outcomes if isinstance(each, BaseException)]:
        raise min(errors, key=lambda error: isinstance(error, NoVerdictError))


def estimate_edit(
    fork: Fork, replicas: int, options: RunOptions, environment: Mapping[str, str]
) -> CostEstimate:
    copied, forked = check_fork(fork, options, environment)
    kept, last = {event.event_id for event in copied.events}, forked.scenario_config["round_count"]
    bills = grouped(
        (ModelRef(provider=event.provider, model=event.model), event)
        for event in read_run(fork.source).of_type(Billed)
        if event.is_charged and event.event_id not in kept and event.round_number <= last
    )
    low, high = (
        total(
            project(ref, len(calls) * replicas * factor, _mean_usage(calls), forked.limits.prices)
            for ref, calls in bills.items()
        )
        for factor in (1, _HIGH_FACTOR)
    )
    basis = f"Low: the source's calls after the message, for each fork. High: {_HIGH_FACTOR} times those."
    return CostEstimate(low, high, [basis])


def _mean_usage(calls: list[Billed]) -> Usage:
    used = sum((call.best_known_usage for call in calls), Usage())
    return Usage(**{name: tokens // len(calls) for name, tokens in used.model_dump().items()})


class Aftermath(BaseModel):
    """What followed a message in one run. `moves` are the messages and actions of the rest of its round."""

    run_id: str
    status: str
    arrived_as: str
    moves: list[str]
    success: bool | None
    reason: str
    later_rounds: int
    later_successes: int
    cost_usd: float | None


def aftermath(run: Recording, message_id: str) -> Aftermath:
    """Only the results that count for the message's sender are included."""
    sent = find_message(run, message_id)
    rest = [event for event in run.events[sent.seq + 1 :] if event.round_number == sent.round_number]
    moves = []
    for event in rest:
        if isinstance(event, MessageSent):
            moves.append(f"{event.message.sender_agent_id}: {event.pristine_text}")
        elif isinstance(event, ToolCallInvoked) and event.tool_name not in (*READS, SEND):
            moves.append(f"{event.agent_id} {event.tool_name} {to_json(event.arguments)}")
    sender = sent.message.sender_agent_id
    results = [each for each in run.of_type(RoundResultRecorded) if each.is_for(sender, sent.team_id)]
    own = next((each for each in results if each.round_number == sent.round_number), None)
    later = [each for each in results if each.round_number > sent.round_number]
    return Aftermath(
        run_id=run.started.run_id,
        status=run.status,
        arrived_as=sent.message.text,
        moves=moves,
        success=own.success if own else None,
        reason=own.reason if own else "",
        later_rounds=len(later),
        later_successes=sum(each.success for each in later),
        cost_usd=Spend.of_run(run).cost,
    )
