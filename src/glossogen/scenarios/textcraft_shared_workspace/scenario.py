from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import Annotated, Any

from pydantic import Field

from glossogen.authoring import (
    Budget,
    Channel,
    Message,
    Refused,
    Result,
    Scenario,
    Seat,
    Turn,
    Wake,
    draw_certified,
    tool,
)
from glossogen.models.values import DIRECT_PREFIX
from glossogen.scenarios.textcraft_shared_workspace.events import (
    ActionExecuted,
    Consumed,
    CraftCompleted,
    MessageContextDelivered,
    RecipesDealt,
    RequestReleased,
    RoundResolved,
    TaskStarted,
)
from glossogen.scenarios.textcraft_shared_workspace.generation import action_allowance, generate
from glossogen.scenarios.textcraft_shared_workspace.knobs import Knobs
from glossogen.scenarios.textcraft_shared_workspace.meanings import read_meanings
from glossogen.scenarios.textcraft_shared_workspace.reference import PROGRAMS
from glossogen.scenarios.textcraft_shared_workspace.workspace import Effect, Outcome, Workspace

BROADCAST = "workspace"

OUTCOMES: dict[Outcome, str] = {
    "crafted": "Crafted.",
    "uncrafted": "Reversed: the inputs are back in the depot.",
    "unknown": "Nothing happened: that is no recipe's command. Copy one exactly.",
    "shortage": "Nothing happened: the depot does not hold all the inputs.",
    "not_crafted": "Nothing happened: that recipe has no finished craft to reverse.",
    "yield_gone": "Nothing happened: the depot does not hold that craft's whole output.",
}
ENDINGS = {
    "budget_exhausted": "the team went over its character limit",
    "all_targets_satisfied": "every target was in the depot",
    "actions_exhausted": "the team had no actions left",
    "team_tokens_exhausted": "the team went over its token limit",
    "all_agents_finished": "everyone was waiting for the next round",
    "all_agents_waiting": "everyone was waiting",
    "round_timeout": "time ran out",
    "max_agent_turns": "a crafter reached the limit on replies",
}


class TextcraftSharedWorkspace(Scenario[Knobs, Workspace]):
    """Crafters divide up a set of recipes, and make every target from one shared and limited stock."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    meanings_are_lists = True
    channel_tools = False

    def seats(self) -> list[Seat]:
        tools: list[Callable[..., object]] = [self.act, self.observe]
        if self.knobs.comms_enabled:
            tools.append(self.send_message)
        return [Seat(seat_id, tools, role="crafter") for seat_id in self.knobs.seat_ids]

    def channels(self) -> list[Channel]:
        return [Channel(BROADCAST, self.knobs.seat_ids, primary=True)] if self.knobs.comms_enabled else []

    def budget(self) -> Budget | None:
        if not self.knobs.comms_enabled or self.knobs.round_time_budget_seconds < 0:
            return None
        return Budget(self.knobs.round_time_budget_seconds, limit_is_safe=True, fatal=False, notices=False)

    def deal(self, rng: Random) -> Workspace:
        knobs = self.knobs
        if knobs.task_manifest:
            task = knobs.task_manifest[self.round_number - 1]
        else:
            task, _ = draw_certified(
                lambda: generate(knobs, rng), lambda task: task.problems(knobs.crafter_count), attempts=1
            )
        return Workspace(task, task.hands(knobs.seat_ids, knobs.holders), action_allowance(knobs, task))

    def standing(self, seat: Seat) -> dict[str, object]:
        knobs = self.knobs
        return {
            "crafters": knobs.seat_ids,
            "holders": knobs.holders,
            "craft_seconds": knobs.craft_duration_s,
            "timed_waits": knobs.timed_waits,
        }

    def view(self, seat: Seat) -> dict[str, object]:
        last = self.table.last_result(seat)
        return {
            "last_round": last.reason if last else None,
            "targets": self.round.task.targets,
            "depot": self.round.depot.stock,
            "allowance": self.round.allowance,
            "recipes": self.round.hands[seat.id],
        }

    def on_round_start(self) -> None:
        task, allowance = self.round.task, self.round.allowance
        self.emit(TaskStarted(task_id=task.id, task=task.model_dump(mode="json"), action_allowance=allowance))
        hands = {seat_id: [recipe.command for recipe in hand] for seat_id, hand in self.round.hands.items()}
        self.emit(RecipesDealt(hands=hands))

    @tool
    async def act(self, seat: Seat, command: str) -> dict[str, object]:
        """Run one command on the depot, such as a recipe's `craft ...` line, copied exactly.

        It costs the team one action, even if it fails.
        """
        command = command.strip()
        if command in ("depot", "wait") or command.startswith("think:"):
            raise Refused(
                "Not a command; no action was spent. Look with observe, wait with read_notifications."
            )
        if not self.round.actions_left:
            raise Refused(
                "The team has no actions left. The round ends when the running crafts have finished."
            )
        self.round.actions[seat.id] += 1
        effect = self._execute(seat, command)
        if effect.outcome == "started":
            await self.table.busy(self.knobs.craft_duration_s)
            effect = self.round.land(seat.id)
            self.emit(CraftCompleted(**self._depot_fields(seat, command, effect)))
        if not effect.accepted:
            self.table.cancel_wait(seat.id)
        self._end_if_settled()
        return {
            "accepted": effect.accepted,
            "detail": OUTCOMES[effect.outcome],
            "workspace": self._collect(seat, "act"),
        }

    @tool
    def observe(self, seat: Seat) -> dict[str, object]:
        """Look at the workspace as it is now. It costs no action."""
        return {"workspace": self._collect(seat, "observe")}

    @tool
    def send_message(
        self, seat: Seat, text: Annotated[str, Field(min_length=1)], to: list[str] | None = None
    ) -> dict[str, object]:
        """Send text to every teammate, or only to those whose ids are listed in `to`. It costs no action."""
        message = self.table.post(seat, self._channel_to(seat, to), text)
        self._end_if_settled()
        return {
            "message_id": message.message_id,
            "workspace": self._collect(seat, "send_message"),
        }

    def on_turn(self, seat: Seat, turn: Turn) -> None:
        if self.knobs.virtual_clock:
            self.emit(
                RequestReleased(
                    agent_id=seat.id,
                    virtual_start_s=round(turn.started, 6),
                    virtual_finish_s=round(turn.finished, 6),
                    output_tokens=turn.output_tokens,
                )
            )
        self.round.tokens += turn.input_tokens + turn.output_tokens
        self._end_if_settled()

    def on_idle(self) -> None:
        finished = all(self.table.waiting_for(seat.id) == "next_round" for seat in self.table.seats)
        self.end_round("all_agents_finished" if finished else "all_agents_waiting")

    def wake_reason(self, seat: Seat) -> str | None:
        # A seat that cannot set a timer has no other way to wait for a teammate's craft.
        return "depot_changed" if not self.knobs.timed_waits and self.round.has_news_for(seat.id) else None

    def wake_result(self, seat: Seat, wake: Wake) -> dict[str, object]:
        waited = {"waited_seconds": wake.waited_seconds} if self.knobs.time_stamps else {}
        return {
            "type": "wake",
            "wake_reasons": wake.reasons,
            "round": self.round_number,
            **waited,
            "lifecycle": [*wake.briefings, *wake.notices],
            "workspace": self._observation(seat, "read_notifications", wake.messages),
        }

    def score(self) -> list[Result]:
        workspace, trigger = self.round, str(self.table.trigger)
        success = trigger == "all_targets_satisfied"
        resolved = RoundResolved(
            success=success,
            trigger=trigger,
            characters=self.table.characters(),
            tokens=workspace.tokens,
            actions_by_agent=workspace.actions,
            transitions=workspace.depot.version,
            failed_crafts=workspace.failed_crafts,
            targets_satisfied=workspace.targets_satisfied,
            depot=workspace.depot.stock,
            virtual_elapsed_seconds=self._virtual_time(),
        )
        self.emit(resolved)
        reason = (
            f"{'Won' if success else 'Lost'} with {resolved.targets_satisfied} of "
            f"{len(workspace.task.cards)} targets: {ENDINGS.get(trigger, trigger)}."
        )
        if self.round_number == self.knobs.round_count:
            for seat in self.table.seats:
                self.table.notify(seat.id, f"That was the last round. {reason}")
        details = resolved.model_dump(include={"trigger", "tokens", "failed_crafts", "targets_satisfied"}) | {
            "task_id": workspace.task.id,
            "actions": sum(workspace.actions.values()),
            "makespan": resolved.virtual_elapsed_seconds if success else None,
        }
        return [Result(success, reason, details=details)]

    def _execute(self, seat: Seat, command: str) -> Effect:
        if self.knobs.uncraft_enabled and command.startswith("uncraft "):
            effect = self.round.uncraft(command.removeprefix("uncraft "))
        else:
            duration = self.knobs.craft_duration_s
            effect = self.round.craft(seat.id, command, self.table.elapsed + duration if duration else None)
        lots = Counter(effect.consumed)
        self.emit(
            ActionExecuted(
                **self._depot_fields(seat, command, effect),
                accepted=effect.accepted,
                outcome=effect.outcome,
                consumed=[Consumed(item=lot.item, count=lots[lot], producer=lot.producer) for lot in lots],
            )
        )
        return effect

    def _depot_fields(self, seat: Seat, command: str, effect: Effect) -> dict[str, Any]:
        return {
            "agent_id": seat.id,
            "command": command,
            "delta": effect.delta,
            "depot": self.round.depot.stock,
            "depot_version": self.round.depot.version,
            "virtual_time_s": self._virtual_time(),
        }

    def _virtual_time(self) -> float | None:
        return round(self.table.elapsed, 6) if self.knobs.virtual_clock else None

    def _end_if_settled(self) -> None:
        workspace, token_limit = self.round, self.knobs.team_token_limit
        if self.table.over_budget():
            self.end_round("budget_exhausted")
        elif workspace.targets_satisfied == len(workspace.task.cards):
            self.end_round("all_targets_satisfied")
        elif not workspace.actions_left and not workspace.running:
            self.end_round("actions_exhausted")
        elif token_limit and workspace.tokens > token_limit:
            self.end_round("team_tokens_exhausted")

    def _channel_to(self, seat: Seat, to: list[str] | None) -> str:
        teammates = [seat_id for seat_id in self.knobs.seat_ids if seat_id != seat.id]
        if to is None or set(to) == set(teammates):
            return BROADCAST
        if not to or not set(to).issubset(teammates):
            raise Refused(f"Not sent. Leave `to` out, or list one or more of: {', '.join(teammates)}.")
        return self.table.direct_channel([seat.id, *to])

    def _collect(self, seat: Seat, carrier: str) -> dict[str, object]:
        """The observation in a tool's result, which takes the seat's unread messages with it."""
        return self._observation(seat, carrier, self.table.take_unread(seat.id))

    def _observation(self, seat: Seat, carrier: str, messages: Sequence[Message]) -> dict[str, object]:
        seen = {
            "round": self.round_number,
            "round_status": self.table.trigger or "in_progress",
            **self.round.look(seat.id, self.table.elapsed),
        }
        if budget := self.budget():
            seen["characters_left"] = max(budget.limit - self.table.characters(), 0)
        if self.knobs.comms_enabled:
            seen["messages"] = [_shown(message) for message in messages]
        if ids := [message.message_id for message in messages]:
            self.emit(MessageContextDelivered(agent_id=seat.id, message_ids=ids, carrier=carrier))
        return seen


def _shown(message: Message) -> dict[str, object]:
    members = message.channel_id.removeprefix(DIRECT_PREFIX).split("+")
    recipients = [member for member in members if member != message.sender_agent_id]
    return {
        "id": message.message_id,
        "round": message.round_number,
        "sender": message.sender_agent_id,
        "audience": "everyone" if message.channel_id == BROADCAST else recipients,
        "text": message.text,
    }
