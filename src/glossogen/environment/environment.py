"""A game that its caller steps. It holds a run's state, and takes the place of the driver."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from datetime import UTC, datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from glossogen.authoring.requests import VerdictRequest
from glossogen.authoring.scenario import AnyScenario
from glossogen.environment.planning import plan_environment
from glossogen.environment.replies import Reply, completion_of
from glossogen.environment.reviewing import Review
from glossogen.environment.saving import save_run
from glossogen.environment.steps import Observation, Step
from glossogen.models.event import Input, JudgeVerdictReceived, RoundResultRecorded
from glossogen.players.model import reply_event
from glossogen.providers.bills import estimated_bill
from glossogen.runs.state import RunState
from glossogen.support.errors import InputError, unknown_name

JudgeFunction = Callable[[str, dict[str, Any]], Mapping[str, Any] | BaseModel]
"""It gets the judge's instructions and the evidence, and returns the fields of the verdict."""

_SEEDS = 2**31


class Environment:
    """Play a scenario step by step, with no network and no files. `glossogen.env` is this class.

    `seats` are the caller's, and a built-in `team` plays the others. With `parse_text`, calls that are
    written in a reply's text are run. `model` is the caller's name in the log.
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
        self._plan = plan_environment(scenario, config, knobs or {}, seats, team, model)
        self.seats = [seat_id for seat_id, player in self._plan.started.players.items() if player.is_model]
        self._judge = judge
        self._parse_text = parse_text
        self._game: tuple[RunState, Review] | None = None

    def reset(self, seed: int | None = None) -> Step:
        """Begin a game. With no seed, it draws a new one."""
        knobs = self._plan.started.scenario_config | {
            "seed": secrets.randbelow(_SEEDS) if seed is None else seed
        }
        started = self._plan.started.model_copy(update={"scenario_config": knobs})
        state = RunState(self._plan.scenario, started)
        self._game = state, Review(state)
        return self._step_with([started])

    def step(self, replies: Mapping[str, Reply]) -> Step:
        """Give replies for some or all of the seats that were observed. Any other is observed again."""
        state, _ = self._current()
        asked = state.engine.turn_requests
        if state.engine.finished or state.engine.verdict_request:
            why = "is over" if state.engine.finished else "was broken off by its judge's error"
            raise InputError(f"the game {why}. Call reset() for another.")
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
            prompt = conversation.prompt(conversation.registered.max_tokens)
            bill = estimated_bill(state.players[seat_id], prompt, completion, {})
            inputs.append(reply_event(asked[seat_id], conversation, completion, bill))
        return self._step_with(inputs)

    def clone(self) -> Self:
        """A game at the same point, which goes its own way from here. It replays this one's inputs."""
        state, _ = self._current()
        replayed = RunState(self._plan.scenario, state.started)
        replayed.restore(state.events)
        twin = copy(self)
        twin._game = replayed, Review(replayed)
        return twin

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
        engine, results, rewards = state.engine, [], dict.fromkeys(self.seats, 0.0)
        for event in self._with_local_inputs(state, inputs):
            seats = engine.scenario.table.seats  # As they are now: the next round may change their teams.
            for result in _feed(state, event):
                results.append(result)
                for seat in seats:
                    if seat.id in rewards and seat.status == "playing" and result.is_for(seat.id, seat.team):
                        rewards[seat.id] += engine.scenario.reward(seat, result)
        observations = {
            seat_id: Observation(state.conversations[seat_id].prompt(0), state.players[seat_id])
            for seat_id in (() if engine.finished else engine.turn_requests)
        }
        describe = partial(review.describe, results, len(state.events)) if results else list
        return Step(observations, rewards, engine.finished, describe)

    def _with_local_inputs(self, state: RunState, inputs: Sequence[Input]) -> Iterator[Input]:
        """After each input come those of the judge and the built-in programs, until neither has one."""
        for event in inputs:
            yield event
            while not state.engine.finished and (local := self._local_input(state)):
                yield local

    def _local_input(self, state: RunState) -> Input | None:
        request = state.engine.verdict_request
        return (request and self._own_verdict(request)) or state.local_input()

    def _own_verdict(self, request: VerdictRequest) -> JudgeVerdictReceived | None:
        return _verdict_of(self._judge, request) if self._judge else None


def _feed(state: RunState, event: Input) -> list[RoundResultRecorded]:
    event.timestamp = datetime.now(UTC)
    state.observe(event)
    outputs = state.step(event)
    for output in outputs:
        state.observe(output)
    return [output for output in outputs if isinstance(output, RoundResultRecorded)]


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
