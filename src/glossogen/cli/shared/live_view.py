"""Showing a run as it plays: the transcript, and on a terminal a status line under it."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from glossogen.cli.shared.output import console, print_to, say
from glossogen.cli.shared.transcript import Transcript
from glossogen.models.event import (
    TURN_OUTPUTS,
    AgentRunCycleFailed,
    MessageSent,
    Reconfigured,
    RoundAdvanced,
    RoundResultRecorded,
    RunFlagged,
    SimulationStarted,
)
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.support.text import counted, dollars

if TYPE_CHECKING:
    from rich.spinner import Spinner

_BAR = 12
_COUNTED = (SimulationStarted, Reconfigured, RoundAdvanced, RoundResultRecorded, MessageSent)


def spend_in_words(calls: int, tokens: int, cost: float | None) -> str:
    return f"{counted(calls, 'model call')}, {tokens:,} tokens, {dollars(cost)}"


class LiveView:
    """A `discreet` view shows no play, since whoever watches it may have a seat."""

    def __init__(self, earlier: Sequence[EventBase], *, discreet: bool = False) -> None:
        so_far = Recording(earlier)
        self._discreet = discreet
        self._transcript = Transcript(full=False, clip=True)
        self._spend = Spend.of_run(so_far)
        self._round = self._round_count = 0
        self._verdicts: list[bool] = []
        self._meters: dict[str | None, tuple[int, int]] = {}
        self._warned: set[str] = set()
        self._live = None
        for event in so_far.each(*_COUNTED):
            self._count(event)
        if sys.stderr.isatty():
            # Rich is slow to load, and a run that a program starts with --json needs none of it.
            from rich.live import Live
            from rich.spinner import Spinner

            self._spinner = Spinner("dots")
            self._live = Live(console=console(stderr=True), get_renderable=self._status, transient=True)

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._live.stop()

    def show(self, event: EventBase) -> None:
        if event.event_type not in TURN_OUTPUTS:
            self._spend.add(event)
            self._count(event)
        if self._discreet and not isinstance(event, RoundAdvanced | AgentRunCycleFailed | RunFlagged):
            return
        lines = self._transcript.lines(event)
        if lines and isinstance(event, RoundResultRecorded) and self._spend.calls and not self._live:
            lines.append((f"  So far: {self._spent()}", ""))
        for text, style in lines:
            self.tell(text, style, wrap=True)

    def warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self.tell(f"warning: {text}", "yellow", wrap=True)

    def tell(self, text: str, style: str = "", *, wrap: bool = False) -> None:
        if self._live:
            with suppress(OSError):  # A closed terminal must not end a paid run.
                print_to(self._live.console, text, style, wrap=wrap)
        else:
            say(text, stderr=True)

    def _count(self, event: EventBase) -> None:
        match event:
            case SimulationStarted() | Reconfigured():
                self._round_count = event.scenario_config["round_count"]
            case RoundAdvanced():
                self._round, self._meters = event.round_number, {}
            case RoundResultRecorded():
                self._verdicts.append(event.success)
            case MessageSent(characters_used=int(used), budget=int(budget)) if budget and not self._discreet:
                self._meters = self._meters | {event.team_id: (used, budget)}

    def _spent(self) -> str:
        return spend_in_words(self._spend.calls, self._spend.usage.total, self._spend.cost)

    def _status(self) -> "Spinner":
        from rich.text import Text

        parts = [
            f"Round {self._round}/{self._round_count}",
            f"won {sum(self._verdicts)}/{len(self._verdicts)}",
        ]
        for team, (used, budget) in self._meters.items():
            filled = min(_BAR, _BAR * used // budget)
            parts.append(f"{team or 'budget'} {'█' * filled}{'░' * (_BAR - filled)} {used}/{budget}")
        self._spinner.update(text=Text("  ·  ".join([*parts, self._spent()]), "bold"))
        return self._spinner
