"""Tracks who plays each seat: registers their prompts and tools, makes swaps, and limits their memory."""

from collections.abc import Mapping

from glossogen.authoring.knobs import BaseKnobs, SwapAgent
from glossogen.authoring.layout import Seat
from glossogen.engine.platform_tools import PlatformTools
from glossogen.engine.prompting import open_channels, system_prompt
from glossogen.engine.schedule import Schedule
from glossogen.engine.seat_state import SeatState
from glossogen.engine.world import World
from glossogen.models.event import AgentRegistered, AgentSwappedMidRun, MemoryTrimmed, RunForked
from glossogen.models.model_settings import ModelSettings
from glossogen.models.values import EXTERNAL, ModelRef, Swap, Visibility, lowest_floor


class Roster:
    def __init__(self, world: World, schedule: Schedule) -> None:
        self.players: dict[str, ModelRef] = {}
        self.fork: RunForked | None = None
        self.swap_version = 1
        """Swaps follow the rules of this engine version. It is the run's, or that of its latest fork."""
        self._world = world
        self._schedule = schedule
        self._platform_tools = PlatformTools(world)
        self._own_prompts: dict[str, str] = {}
        self._own_settings: dict[str, ModelSettings] = {}

    def seat_everyone(self, players: Mapping[str, ModelRef]) -> None:
        self.players = dict(players)
        for channel in open_channels(self._world.scenario):
            self._world.lay_out(channel, reason=None)
        for seat in self._world.seats:
            self._world.emit(self._register(seat))

    def change_knobs(self, knobs: BaseKnobs) -> None:
        """Apply new knobs, and register again each seat whose prompt, tools or settings they change."""
        scenario = self._world.scenario
        before = [self._register(seat) for seat in scenario.seats()]
        scenario.knobs = knobs
        for seat, old in zip(scenario.seats(), before, strict=True):
            if (new := self._register(seat)) != old:
                self._world.emit(new)

    def _register(self, seat: Seat) -> AgentRegistered:
        world, player = self._world, self.players[seat.id]
        tools = world.states[seat.id].tools = self._platform_tools.for_seat(seat)
        self._suit_to_player(seat.id)
        settings = self._own_settings.get(seat.id, world.knobs.settings_of(seat.id))
        prompt = (
            "" if world.verdicts_only else system_prompt(world.scenario, seat, self._own_prompts.get(seat.id))
        )
        return AgentRegistered(
            agent_id=seat.id,
            role_name=seat.name,
            team_id=seat.team,
            system_prompt=prompt,
            channel_ids=[channel.id for channel in world.channels_of(seat.id)],
            tool_names=sorted(tools),
            tools=[each.spec for each in tools.values()],
            one_call_per_reply=world.scenario.one_call_per_reply,
            model=player.model,
            provider=player.provider,
            max_tokens=settings.max_tokens or world.knobs.agent_max_tokens,
            model_settings=settings or None,
        )

    def _suit_to_player(self, seat_id: str) -> None:
        world, state, player = self._world, self._world.states[seat_id], self.players[seat_id]
        state.is_lean = world.knobs.lean_results and player.is_model
        # Programs and scripts cost nothing, so they are allowed to repeat themselves.
        is_agent = player.is_model or player.provider == EXTERNAL
        state.repetition.is_watched = is_agent and world.engine_version >= 2

    def make_swaps(self) -> None:
        """Make the swaps that are due at the start of this round."""
        for event in self._world.knobs.scheduled_events:
            if isinstance(event, SwapAgent) and event.at_round == self._world.scenario.round_number:
                self._swap(event)
        if self.fork and self.fork.swap:
            self._swap(self.fork.swap, self.fork.history_from_round, by_fork=True)
        self.fork = None
        if self._world.knobs.generations.begins_one(self._world.scenario.round_number):
            self._begin_generation()

    def _begin_generation(self) -> None:
        """Replace the longest-serving player with a newcomer of the same model."""
        world, rule = self._world, self._world.knobs.generations
        seat_id = min(rule.seats or world.states, key=lambda each: world.states[each].occupant_since)
        if world.states[seat_id].occupant_since == world.scenario.round_number:
            return  # Another swap has already put a newcomer in that seat this round.
        floor = (
            None if rule.history_rounds is None else max(world.scenario.round_number - rule.history_rounds, 1)
        )
        shown = Visibility() if floor is None else Visibility(kind="from_round", round_floor=floor)
        inherits = world.knobs.replace_agent_default_channel_visibility
        visibility = {
            each: shown if inherits.get(each, True) else Visibility(kind="none") for each in world.channels
        }
        player = self.players[seat_id]
        swap = Swap(
            agent_id=seat_id, model=player.model, provider=player.provider, channel_visibility=visibility
        )
        self._swap(swap, floor)

    def trim_memories(self) -> None:
        """Hide from each seat all messages, notices and results that are older than its `memory_rounds`."""
        world = self._world
        for seat_id, state in world.states.items():
            kept = world.knobs.memory_of(seat_id)
            if kept is None or (first_round := world.scenario.round_number - kept) <= 1:
                continue
            for channel in world.channels.values():
                channel.hide_from(seat_id, Visibility(kind="from_round", round_floor=first_round))
            state.inbox = [item for item in state.inbox if item.round_number >= first_round]
            if world.last_judged.get(seat_id, 0) < first_round:
                world.results.pop(seat_id, None)
            world.emit(MemoryTrimmed(agent_id=seat_id, first_round=first_round))

    def _swap(self, swap: Swap, first_round: int | None = None, *, by_fork: bool = False) -> None:
        world, seat_id = self._world, swap.agent_id
        by_channels = lowest_floor(swap.channel_visibility) if self.swap_version >= 2 else 0
        closed = [channel_id for channel_id, state in world.channels.items() if not state.first_visible]
        visibility = swap.channel_visibility | dict.fromkeys(closed, Visibility(kind="none"))
        for channel_id in visibility.keys() & world.channels.keys():
            world.channels[channel_id].hide_from(seat_id, visibility[channel_id])
        old = world.states[seat_id]
        world.states[seat_id] = SeatState(
            old.seat, old.tools, free_at=old.free_at, occupant_since=world.scenario.round_number
        )
        world.results.pop(seat_id, None)
        self._schedule.withdraw(seat_id)
        self.players[seat_id] = swap.player
        self._suit_to_player(seat_id)
        if swap.model_settings is not None:
            self._own_settings[seat_id] = swap.model_settings
        if swap.system_prompt:
            self._own_prompts[seat_id] = swap.system_prompt
        own_prompt = self._own_prompts.get(seat_id)
        world.emit(
            AgentSwappedMidRun(
                agent_id=seat_id,
                new_model=swap.model,
                new_provider=swap.provider,
                channel_visibility=visibility,
                system_prompt=own_prompt and system_prompt(world.scenario, old.seat, own_prompt),
                model_settings=self._own_settings.get(seat_id),
                by_fork=by_fork,
                first_round=first_round or by_channels,
            )
        )
