"""The base class of every scenario."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterator, Mapping
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Generic, TypeVar, get_args

from glossogen.authoring.boards import Board
from glossogen.authoring.judging import Judge
from glossogen.authoring.knobs import BaseKnobs, JudgeKnobs
from glossogen.authoring.layout import Budget, Channel, Result, Seat
from glossogen.authoring.meanings import Meaning
from glossogen.authoring.programs import Program
from glossogen.authoring.random_draws import Unplayable, stream
from glossogen.authoring.table import Table, Turn, V, Wake
from glossogen.authoring.templates import render
from glossogen.models.event import RoundResultRecorded
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef

K = TypeVar("K", bound=BaseKnobs)
R = TypeVar("R")


class Scenario(ABC, Generic[K, R]):
    """A game, given its knobs `K` and the state `R` of one round. The docstring is its description.

    It must be deterministic: a run is resumed by playing its logged inputs again.
    """

    version: ClassVar[str] = "1"
    """Raise it when a change alters prompts, cases or verdicts."""
    programs: ClassVar[Mapping[str, Program]] = {}
    """The reference team, by role."""
    programs_learn: ClassVar[bool] = False
    """Whether the reference team must learn before it can win. `validate` then asks it only to end well."""
    channel_tools: ClassVar[bool] = True
    """Whether seats get `send_message` and the tools for browsing channels. A seat's own tool of the same
    name replaces the platform's."""
    one_call_per_reply: ClassVar[bool] = False

    table: Table
    round: R

    def __init__(self, knobs: K) -> None:
        self.knobs = knobs
        self.round_number = 0
        self.previous: R | None = None

    # What every scenario defines

    @abstractmethod
    def seats(self) -> list[Seat]:
        """Asked before the run, and in each round before `deal`, when `self.round` is still the last one.

        Draw who meets whom from `self.rng("some purpose")`, which gives `deal` and `channels` the same draws.
        """

    @abstractmethod
    def deal(self, rng: Random) -> R:
        """Draw this round's case from `rng`, the knobs and `round_number`, and change nothing.

        Every round is also dealt once before the run, to find an `Unplayable` one early.
        """

    @abstractmethod
    def score(self) -> list[Result]:
        """One result for each team, or for each group of seats. Called once, however the round ended."""

    # What it may define

    def channels(self) -> list[Channel]:
        """Asked whenever `seats` is. A seat that joins a channel cannot read its earlier messages."""
        return []

    def budget(self) -> Budget | None:
        return None

    def reward(self, seat: Seat, result: RoundResultRecorded) -> float:
        """What `glossogen.env` pays a seat for one of its own results. It plays no part in a run."""
        return float(result.success)

    def standing(self, seat: Seat) -> dict[str, object]:
        """The variables of `<role>_system.jinja`, or else `system.jinja`."""
        return {}

    def view(self, seat: Seat) -> dict[str, object]:
        """All that the seat is told of the case, for `<role>_briefing.jinja` or else `briefing.jinja`."""
        return {}

    def debrief(self, seat: Seat) -> dict[str, object]:
        """The variables of `<role>_postmortem.jinja`, or else `postmortem.jinja`."""
        return {"last": self.table.last_result(seat)}

    def inject(self, payload: dict[str, Any]) -> R:
        """The case that an `inject_case` event describes, in place of a dealt one."""
        raise Unplayable("this scenario takes no injected cases")

    def on_round_start(self) -> None:
        """After the deal and before the briefings: the place to log the case."""

    def on_turn(self, seat: Seat, turn: Turn) -> None:
        """Before the calls of a reply that was made for this round."""

    def on_message(self, seat: Seat, channel_id: str, text: str) -> None:
        """After a message is sent in a round, with its text before noise."""

    def on_idle(self) -> None:
        """When every seat is parked. The round goes on only if this wakes one."""

    def on_timeout(self) -> None:
        """When the round's time is up. It goes on only if this calls `table.give_last_call`."""

    def closing_trigger(self) -> str:
        """The round's trigger when it ends because every team is closed."""
        return "all_teams_done"

    def wake_reason(self, seat: Seat) -> str | None:
        """Name news of the scenario's own that should end the seat's wait for `any`."""
        return None

    def wake_result(self, seat: Seat, wake: Wake) -> dict[str, object] | None:
        """A result for `read_notifications` in place of the platform's. It must show all of `wake`."""
        return None

    def description(self) -> str:
        return inspect.getdoc(type(self)) or ""

    def audit(self, run: Recording) -> Iterator[str]:
        """Yield one line for each fault that the scenario can find in a recorded run."""
        yield from ()

    @classmethod
    def boards(cls, played: Recording) -> Iterator[Board]:
        """Draw one round for the run page, from its recorded events alone. It may not have ended yet."""
        yield from ()

    @classmethod
    def seat_boards(cls, played: Recording, seat_id: str) -> Iterator[Board]:
        """Draw one round for a person in that seat. Show nothing that a model there would not be told."""
        yield from ()

    @classmethod
    def meanings(cls, played: Recording) -> Iterator[Meaning]:
        """What each seat had to say in one round, from its recorded events alone, for the dictionary."""
        yield from ()

    @classmethod
    def in_words(cls, attribute: str, value: str) -> str:
        """A meaning's value as the seats know it, for questions to models. Override it for hidden names."""
        return value

    @classmethod
    def signalled(cls, played: Recording) -> bool:
        """For a game with no channel: whether a round's events show a signal. A win with none is flagged."""
        return True

    # What it may call, besides `self.table`

    def emit(self, event: EventBase) -> None:
        self.table.emit(event)

    def end_round(self, trigger: str = "round_completed") -> None:
        """End the round once the current call has returned. The first trigger stands."""
        self.table.end_round(trigger)

    def judge(
        self, judge: Judge[V], shown: Mapping[str, Any], key: Mapping[str, Any] | None = None
    ) -> Awaitable[V]:
        """Await it in a tool. Nothing else happens in the game until the verdict is in.

        A model sees `shown` alone; `key` is the truth as data, for the rules judge.
        """
        return self.table.ask_judge(judge, shown, key or {})

    def rng(self, purpose: str) -> Random:
        """A fresh stream for this seed, round and purpose."""
        return stream(self.knobs.seed, self.round_number, purpose)

    def render(self, template: str, **variables: object) -> str:
        return render(self.prompts_folder(), [template], variables)

    # Derived

    def get_agent_roles(self) -> dict[str, str]:
        """Each seat's display name, by id."""
        return {seat.id: seat.name for seat in self.seats()}

    def get_judge_models(self) -> list[ModelRef]:
        if isinstance(self.knobs, JudgeKnobs):
            return [ModelRef(provider=self.knobs.judge_provider, model=self.knobs.judge_model)]
        return []

    @classmethod
    def knobs_class(cls) -> type[K]:
        for ancestor in cls.__mro__:
            for base in ancestor.__dict__.get("__orig_bases__", ()):
                for argument in get_args(base):
                    if isinstance(argument, type) and issubclass(argument, BaseKnobs):
                        return argument  # type: ignore[return-value]
        raise TypeError(f"{cls.__name__} must name its knobs: class {cls.__name__}(Scenario[Knobs, Round])")

    @classmethod
    def folder(cls) -> Path:
        """Where its presets, README and `prompts/` are."""
        return Path(inspect.getfile(cls)).parent

    @classmethod
    @cache
    def prompts_folder(cls) -> Path:
        return cls.folder() / "prompts"


AnyScenario = Scenario[Any, Any]
