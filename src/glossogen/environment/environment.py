"""A game that the caller plays one step at a time. It takes the place of a run's driver."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from datetime import UTC, datetime
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from glossogen.authoring.requests import VerdictRequest
from glossogen.authoring.scenario import AnyScenario
from glossogen.environment.planning import callers_seats, plan_environment
from glossogen.environment.replies import Reply, completion_of
from glossogen.environment.reviewing import Review
from glossogen.environment.saving import save_run
from glossogen.environment.steps import Observation, Step
from glossogen.models.event import Input, JudgeVerdictReceived, RoundResultRecorded
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.players.model import reply_event
from glossogen.providers.bills import estimated_bill
from glossogen.runs.state import RunState
from glossogen.support.errors import InputError, unknown_name

JudgeFunction = Callable[[str, dict[str, Any]], Mapping[str, Any] | BaseModel]
"""Takes the judge's instructions and the evidence, and returns the fields of the verdict."""

_SEEDS = 2**31


class Environment:
    """Play a scenario step by step, with no network and no files. `glossogen.env` is this class.

    The caller plays `seats`, and a built-in `team` plays the others. With `parse_text`, calls that are
    written in a reply's text are run. `model` is the name that the log records for the caller.
    """

    def __init__(
        self,
        scenario: str | type[AnyScenario],
        config: str | PathLike[str] | None = None,
        *,
        knobs: Mapping[str, object] | None = None,
        seats: Sequence[str] | None = None,
        team: str = "reference",
        judge: JudgeFunction | None = None,
        parse_text: bool = False,
        model: str = "policy",
    ) -> None:
        if not (judge is None or callable(judge)):
            raise InputError("judge must be a function of the judge's instructions and the evidence.")
        self._plan = plan_environment(scenario, config, knobs or {}, seats, team, model)
        self.seats = callers_seats(self._plan)
        self._judge = judge
        self._parse_text = parse_text
        self._game: tuple[RunState, Review] | None = None

    def reset(self, seed: int | None = None) -> Step:
        """Begin a game. With no seed, it draws a new one."""
        knobs = self._plan.started.scenario_config | {"seed": _chosen_or_drawn(seed)}
        started = self._plan.started.model_copy(update={"scenario_config": knobs})
        state = RunState(self._plan.scenario, started)
        self._game = state, Review(state)
        return self._step_with([started])

    def step(self, replies: Mapping[str, Reply]) -> Step:
        """Give replies for some or all of the observed seats. A seat that is left out is observed again."""
        state, _ = self._current()
        asked = state.engine.turn_requests
        if state.engine.finished or state.engine.verdict_request:
            why = "is over" if state.engine.finished else "was broken off by its judge's error"
            raise InputError(f"the game {why}. Call reset() for another.")
        if not isinstance(replies, Mapping):
            raise InputError("step() takes a dict of replies by seat id.")
        if unasked := [seat_id for seat_id in replies if seat_id not in asked]:
            raise InputError(*(unknown_name("observed seat", str(seat_id), asked) for seat_id in unasked))
        completions = {
            seat_id: completion_of(seat_id, replies[seat_id], parse_text=self._parse_text)
            for seat_id in asked
            if seat_id in replies
        }
        inputs = []
        for seat_id, completion in completions.items():
            conversation = state.conversations[seat_id]
            bill = estimated_bill(state.players[seat_id], conversation.tokens, completion, {})
            inputs.append(reply_event(asked[seat_id], conversation, completion, bill))
        return self._step_with(inputs)

    def clone(self) -> Self:
        """Return an independent game at the same point. It is made by replaying this one's inputs."""
        return copy(self)

    def __getstate__(self) -> tuple[dict[str, Any], list[EventBase]]:
        """A game in play holds coroutines, which cannot be copied or pickled. Its events can."""
        return vars(self) | {"_game": None}, list(self._game[0].events) if self._game else []

    def __setstate__(self, stored: tuple[dict[str, Any], list[EventBase]]) -> None:
        settings, events = stored
        vars(self).update(settings)
        if events:
            state = RunState(self._plan.scenario, Recording(events).started)
            state.restore(events)
            self._game = state, Review(state)

    def save(self, runs_dir: str | PathLike[str] = "runs") -> Path:
        """Write the game so far as an ordinary run, and return its folder."""
        state, review = self._current()
        return save_run(state, review.baseline_notes(), Path(runs_dir))

    def _current(self) -> tuple[RunState, Review]:
        if self._game is None:
            raise InputError("no game has begun. Call reset() first.")
        return self._game

    def _step_with(self, inputs: Sequence[Input]) -> Step:
        state, review = self._current()
        engine, rewards = state.engine, dict.fromkeys(self.seats, 0.0)
        results: list[tuple[RoundResultRecorded, list[str]]] = []
        for event in self._with_local_inputs(state, inputs):
            # These are read first, because the input may begin a round with other teams and players.
            seats, programs = engine.scenario.table.seats, set(state.programs)
            for result in _feed(state, event):
                own = [
                    seat
                    for seat in seats
                    if seat.id in rewards
                    and seat.id not in programs
                    and seat.status == "playing"
                    and result.is_for(seat.id, seat.team)
                ]
                results.append((result, [seat.id for seat in own]))
                for seat in own:
                    rewards[seat.id] += engine.scenario.reward(seat, result)
        observations = {
            seat_id: Observation(state.conversations[seat_id], state.players[seat_id])
            for seat_id in (() if engine.finished else engine.turn_requests)
        }
        describe = partial(review.describe, results, len(state.events)) if results else list
        return Step(observations, rewards, engine.finished, describe)

    def _with_local_inputs(self, state: RunState, inputs: Sequence[Input]) -> Iterator[Input]:
        """Yield each input, and after it any verdicts and built-in programs' replies that it calls for."""
        for event in inputs:
            yield event
            while not state.engine.finished and (local := self._local_input(state)):
                yield local

    def _local_input(self, state: RunState) -> Input | None:
        request = state.engine.verdict_request
        return (request and self._own_verdict(request)) or state.local_input()

    def _own_verdict(self, request: VerdictRequest) -> JudgeVerdictReceived | None:
        return _verdict_of(self._judge, request) if self._judge else None


def _chosen_or_drawn(seed: object) -> int:
    if seed is None:
        return secrets.randbelow(_SEEDS)
    if isinstance(seed, bool) or not (isinstance(seed, Integral) and -(2**63) <= int(seed) < 2**63):
        raise InputError(f"seed is {seed!r}: expected a whole number that fits in 64 bits.")
    return int(seed)  # NumPy's integers cannot be logged.


def _feed(state: RunState, event: Input) -> list[RoundResultRecorded]:
    event.timestamp = datetime.now(UTC)
    state.observe(event)
    outputs = state.step(event)
    for output in outputs:
        state.observe(output)
    return [output for output in outputs if type(output) is RoundResultRecorded]


def _verdict_of(judge: JudgeFunction, request: VerdictRequest) -> JudgeVerdictReceived:
    question = request.question
    try:
        verdict = request.judge.verdict.model_validate(
            judge(question.instructions, question.shown), from_attributes=True
        )
    except ValidationError as error:
        fields = ", ".join(request.judge.verdict.model_fields)
        raise InputError(f"the judge must return a verdict with the fields {fields}.") from error
    return JudgeVerdictReceived(
        round_number=question.round_number,
        verdict=verdict.model_dump(mode="json"),
        model=getattr(judge, "__name__", "function"),
        provider="function",
    )
