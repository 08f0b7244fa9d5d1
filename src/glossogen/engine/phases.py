"""Starts and ends phases: deals each round, records its results, and opens its postmortem if it has one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from glossogen.authoring.knobs import InjectCase
from glossogen.authoring.layout import Result, Seat
from glossogen.authoring.requests import Briefing
from glossogen.authoring.scenario import AnyScenario
from glossogen.engine.prompting import first_channel, open_channels, render_for
from glossogen.engine.roster import Roster
from glossogen.engine.world import Phase, PhaseKind, World
from glossogen.models.event import (
    AgentConnected,
    CaseInjectedMidRun,
    InjectionDelivered,
    PostmortemDisabledMidRun,
    PostmortemEnded,
    PostmortemStarted,
    RoundAdvanced,
    RoundEnded,
    RoundResultRecorded,
)
from glossogen.models.values import DIRECT_PREFIX

_CUT_OFF_BECAUSE = {
    "all_agents_idle": "everyone was waiting",
    "round_timeout": "its time ran out",
    "max_agent_turns": "a player reached the limit on replies",
    "repeated_calls": "a player kept repeating its calls while the others waited",
}


def injected_payload(scenario: AnyScenario) -> dict[str, Any] | None:
    for event in scenario.knobs.scheduled_events:
        if isinstance(event, InjectCase) and event.at_round == scenario.round_number:
            return event.payload
    return None


def deal(scenario: AnyScenario) -> Any:
    payload = injected_payload(scenario)
    return scenario.deal(scenario.rng("case")) if payload is None else scenario.inject(payload)


def _require_one_each(results: Sequence[Result], playing: Sequence[Seat], teams: list[str | None]) -> None:
    if not any(result.seats for result in results):
        if sorted((result.team for result in results), key=str) != teams:
            raise ValueError(f"score() must return one Result for each of the teams {teams}")
        return
    named = sorted(seat_id for result in results for seat_id in result.seats)
    if named != sorted(seat.id for seat in playing) or not all(result.seats for result in results):
        raise ValueError(f"score() must name each playing seat in the seats of one Result, but names {named}")


class Phases:
    def __init__(self, world: World, roster: Roster) -> None:
        self._world = world
        self._scenario = world.scenario
        self._roster = roster
        self._last_trigger = "simulation_start"

    def begin_round(self) -> None:
        world, scenario = self._world, self._scenario
        scenario.previous = scenario.round if scenario.round_number else None
        scenario.round_number += 1
        self._open("round")
        world.emit(RoundAdvanced(trigger=self._last_trigger))
        self._lay_out_round()
        self._roster.make_swaps()
        self._roster.trim_memories()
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
                model = self._roster.players[seat.id].model
                world.emit(AgentConnected(agent_id=seat.id, role_name=seat.name, model=model))

    def close(self, trigger: str) -> None:
        world = self._world
        self._last_trigger = trigger
        if world.phase.kind == "postmortem":
            world.emit(PostmortemEnded(trigger=trigger))
            self._open("between")
            return
        world.emit(RoundEnded(trigger=trigger, elapsed_seconds=round(world.elapsed, 6)))
        undecided = set(world.teams) - world.closed
        self._record_results()
        if world.knobs.clarifications and trigger in _CUT_OFF_BECAUSE:
            self._tell_losers(undecided, f"The round ended because {_CUT_OFF_BECAUSE[trigger]}.")
        discussants = [
            seat for seat in world.seats if first_channel(world.channels_of(seat.id), postmortem=True)
        ]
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
                state.wait = state.wait._replace(until=None)

    def _lay_out_round(self) -> None:
        world = self._world
        for seat in self._scenario.seats():
            world.states[seat.id].seat = seat
        was_discussing = self._has_postmortem()
        channels = {channel.id: channel for channel in open_channels(self._scenario)}
        for channel_id, state in world.channels.items():
            state.sent_this_round = 0
            if channel_id not in channels and not channel_id.startswith(DIRECT_PREFIX):
                channels[channel_id] = replace(state.channel, members=(), readers=())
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
        playing = [seat for seat in world.seats if seat.status == "playing"]
        _require_one_each(results, playing, world.teams)
        world.results = {seat_id: result for seat_id, result in world.results.items() if result.seats}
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
                    agent_ids=list(result.seats),
                )
            )
            remembered = replace(result, details={"characters": characters, **result.details})
            for seat_id in result.seats or [seat.id for seat in playing if seat.team == result.team]:
                world.results[seat_id], world.last_judged[seat_id] = remembered, self._scenario.round_number

    def _tell_losers(self, teams: set[str | None], text: str) -> None:
        """Notify the seats that just lost, except read-only ones: an eavesdropper must not learn who lost."""
        world = self._world
        for seat_id, result in world.results.items():
            speaks = any(seat_id in channel.members for channel in world.channels_of(seat_id))
            has_played = world.last_judged[seat_id] == self._scenario.round_number
            if speaks and has_played and not result.success and result.team in teams:
                world.notify(seat_id, text)

    def _brief(self, seat: Seat, template: str, view: Mapping[str, object]) -> None:
        channels = self._world.channels_of(seat.id)
        text = "" if self._world.verdicts_only else render_for(self._scenario, seat, channels, template, view)
        link = first_channel(channels, postmortem=False)
        briefing = Briefing(text, view, link, template == "postmortem", self._scenario.round_number)
        self._world.states[seat.id].inbox.append(briefing)
        self._world.emit(InjectionDelivered(agent_id=seat.id, text=text))
