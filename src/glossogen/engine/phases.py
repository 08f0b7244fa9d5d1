"""The course of a run: seating, then rounds, each with its verdicts and perhaps a postmortem."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from glossogen.authoring.knobs import InjectCase, SetPostmortem
from glossogen.authoring.pieces import Channel, Seat
from glossogen.authoring.requests import Briefing
from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.templates import render
from glossogen.engine.platform_tools import PlatformTools
from glossogen.engine.world import DIRECT_PREFIX, Phase, PhaseKind, World
from glossogen.models.event import (
    AgentConnected,
    AgentRegistered,
    CaseInjectedMidRun,
    InjectionDelivered,
    PostmortemDisabledMidRun,
    PostmortemEnded,
    PostmortemStarted,
    RoundAdvanced,
    RoundEnded,
    RoundResultRecorded,
)
from glossogen.models.values import ModelRef

_PROMPTS = Path(__file__).parent / "prompts"


def open_channels(scenario: AnyScenario) -> list[Channel]:
    """The scenario's channels in its current round, less the postmortem ones if there is to be none."""
    knobs = scenario.knobs
    switched_off = any(
        isinstance(event, SetPostmortem) and event.at_round <= scenario.round_number
        for event in knobs.scheduled_events
    )
    discussing = knobs.postmortem_enabled and not knobs.postmortem_disabled_at_start and not switched_off
    return [channel for channel in scenario.channels() if discussing or not channel.postmortem]


def injected_payload(scenario: AnyScenario) -> dict[str, Any] | None:
    for event in scenario.knobs.scheduled_events:
        if isinstance(event, InjectCase) and event.at_round == scenario.round_number:
            return event.payload
    return None


def deal(scenario: AnyScenario) -> Any:
    payload = injected_payload(scenario)
    return scenario.deal(scenario.rng("case")) if payload is None else scenario.inject(payload)


class Phases:
    def __init__(self, world: World, players: Mapping[str, ModelRef]) -> None:
        self._world = world
        self._scenario = world.scenario
        self._players = players
        self._last_trigger = "simulation_start"

    def seat_everyone(self) -> None:
        world = self._world
        for channel in open_channels(self._scenario):
            world.lay_out(channel, reason=None)
        platform_tools = PlatformTools(world)
        how_to_play = render(
            _PROMPTS,
            ["platform.jinja"],
            {
                "one_call_per_reply": self._scenario.one_call_per_reply,
                "noise_level": world.knobs.channel_noise_level,
                "noise_mode": world.knobs.noise_replacement_mode,
            },
        )
        world.budget = self._scenario.budget()
        for state in world.states.values():
            seat, player = state.seat, self._players[state.seat.id]
            state.tools = platform_tools.for_seat(seat)
            standing = self._render(seat, "system", self._scenario.standing(seat))
            world.emit(
                AgentRegistered(
                    agent_id=seat.id,
                    role_name=seat.name,
                    team_id=seat.team,
                    system_prompt=f"{standing}\n\n{how_to_play}",
                    channel_ids=[channel.id for channel in world.channels_of(seat.id)],
                    tool_names=sorted(state.tools),
                    tools=[each.spec for each in state.tools.values()],
                    one_call_per_reply=self._scenario.one_call_per_reply,
                    model=player.model,
                    provider=player.provider,
                    max_tokens=world.knobs.agent_max_tokens,
                )
            )

    def begin_round(self) -> None:
        world, scenario = self._world, self._scenario
        scenario.previous = scenario.round if scenario.round_number else None
        scenario.round_number += 1
        self._open("round")
        world.emit(RoundAdvanced(trigger=self._last_trigger))
        self._lay_out_round()
        if (payload := injected_payload(scenario)) is not None:
            world.emit(CaseInjectedMidRun(scenario_payload=payload))
        scenario.round = deal(scenario)
        world.budget = scenario.budget()
        world.spent.clear()
        world.closed.clear()
        scenario.on_round_start()
        for seat in world.seats:
            if seat.status == "playing":
                self._brief(seat, "briefing", scenario.view(seat))
        if scenario.round_number == 1:
            for seat in world.seats:
                model = self._players[seat.id].model
                world.emit(AgentConnected(agent_id=seat.id, role_name=seat.name, model=model))

    def close(self, trigger: str) -> None:
        world = self._world
        self._last_trigger = trigger
        if world.phase.kind == "postmortem":
            world.emit(PostmortemEnded(trigger=trigger))
            self._open("between")
            return
        world.emit(RoundEnded(trigger=trigger, elapsed_seconds=round(world.elapsed, 6)))
        self._record_results()
        discussants = [seat for seat in world.seats if self._channel_id(seat, postmortem=True)]
        self._open("postmortem" if discussants else "between")
        if discussants:
            world.emit(PostmortemStarted())
        for seat in discussants:
            self._brief(seat, "postmortem", self._scenario.debrief(seat))

    def _open(self, kind: PhaseKind) -> None:
        world = self._world
        world.phase = Phase(kind, world.phase.index + 1, started_at=world.clock)
        for state in world.states.values():
            state.turns_this_phase, state.reminded, state.free_at = 0, False, world.clock
            if state.wait and state.wait.until is not None:
                state.wait = replace(state.wait, until=None)

    def _lay_out_round(self) -> None:
        world = self._world
        for seat in self._scenario.seats():
            world.states[seat.id].seat = seat
        was_discussing = self._has_postmortem()
        channels = {channel.id: channel for channel in open_channels(self._scenario)}
        for channel_id, state in world.channels.items():
            state.sent_this_round = 0
            if not channel_id.startswith(DIRECT_PREFIX):
                channels.setdefault(channel_id, replace(state.channel, members=(), readers=()))
        for channel in channels.values():
            world.lay_out(channel, reason="new round")
        if was_discussing and not self._has_postmortem():
            world.emit(PostmortemDisabledMidRun())

    def _has_postmortem(self) -> bool:
        return any(
            state.channel.postmortem and state.first_visible for state in self._world.channels.values()
        )

    def _record_results(self) -> None:
        world = self._world
        results = self._scenario.score()
        if sorted((result.team for result in results), key=str) != world.teams:
            raise ValueError(f"score() must return one Result for each of the teams {world.teams}")
        world.results = {}
        for result in results:
            characters = world.characters(result.team) if world.channels else None
            world.emit(
                RoundResultRecorded(
                    success=result.success,
                    team_id=result.team,
                    reason=result.reason,
                    characters=characters,
                    budget=world.budget.limit if world.budget else None,
                    details=to_jsonable_python(result.details),
                    flags=list(result.flags),
                )
            )
            remembered = replace(result, details={"characters": characters, **result.details})
            for seat in world.seats:
                if seat.team == result.team and seat.status == "playing":
                    world.results[seat.id] = remembered

    def _brief(self, seat: Seat, template: str, view: Mapping[str, object]) -> None:
        text = self._render(seat, template, view)
        briefing = Briefing(text, view, self._channel_id(seat, postmortem=False), template == "postmortem")
        self._world.states[seat.id].inbox.append(briefing)
        self._world.emit(InjectionDelivered(agent_id=seat.id, text=text))

    def _render(self, seat: Seat, template: str, variables: Mapping[str, object]) -> str:
        common = {
            "seat": seat,
            "knobs": self._world.knobs,
            "round_number": self._scenario.round_number,
            "budget": self._world.budget.limit if self._world.budget else None,
            "link": self._channel_id(seat, postmortem=False),
            "postmortem": self._channel_id(seat, postmortem=True),
        }
        names = [f"{seat.role}_{template}.jinja", f"{template}.jinja"]
        return render(self._scenario.prompts_folder(), names, {**common, **variables})

    def _channel_id(self, seat: Seat, *, postmortem: bool) -> str | None:
        own = sorted(self._world.channels_of(seat.id), key=lambda channel: not channel.primary)
        return next((channel.id for channel in own if channel.postmortem == postmortem), None)
