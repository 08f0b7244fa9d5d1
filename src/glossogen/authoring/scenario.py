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
    """The programs of the reference team, by role."""
    programs_learn: ClassVar[bool] = False
    """Whether the reference team must learn before it can win.

    `validate` then only requires it to win most rounds of the last quarter.
    """
    channel_tools: ClassVar[bool] = True
    """Whether seats get `send_message` and the tools for browsing channels.

    A seat's own tool of the same name replaces the platform's.
    """
    one_call_per_reply: ClassVar[bool] = False
    """Whether a reply may make only one tool call."""

    table: Table
    round: R

    def __init__(self, knobs: K) -> None:
        self.knobs = knobs
        self.round_number = 0
        self.previous: R | None = None

    # What every scenario defines

    @abstractmethod
    def seats(self) -> list[Seat]:
        """Return every seat. It is called before the run, and in each round before `deal`.

        At that point `self.round` is still the previous round. Draw who meets whom from `self.rng(purpose)`,
        which gives `deal` and `channels` the same draws.
        """

    @abstractmethod
    def deal(self, rng: Random) -> R:
        """Draw this round's case from `rng`, the knobs and `round_number`. It must have no side effects.

        The case becomes `self.round`. Every round is also dealt once before the run, so that an `Unplayable`
        one is found early.
        """

    @abstractmethod
    def score(self) -> list[Result]:
        """Return one result for each team, or for each group of seats.

        It is called once, however the round ended.
        """

    # What it may define

    def channels(self) -> list[Channel]:
        """Return the channels. It is called whenever `seats` is.

        A seat that joins a channel cannot read its earlier messages.
        """
        return []

    def budget(self) -> Budget | None:
        """Return the characters that each team may send in this round, or None for no limit."""
        return None

    def reward(self, seat: Seat, result: RoundResultRecorded) -> float:
        """Return the reward that `glossogen.env` gives a seat for a result. A run does not use it."""
        return float(result.success)

    def standing(self, seat: Seat) -> dict[str, object]:
        """Return the variables of the seat's system prompt: `<role>_system.jinja`, or else `system.jinja`."""
        return {}

    def view(self, seat: Seat) -> dict[str, object]:
        """Return all that the seat is told of this round's case.

        These are the variables of its briefing: `<role>_briefing.jinja`, or else `briefing.jinja`.
        """
        return {}

    def debrief(self, seat: Seat) -> dict[str, object]:
        """Return the variables of `<role>_postmortem.jinja`, or else `postmortem.jinja`."""
        return {"last": self.table.last_result(seat)}

    def inject(self, payload: dict[str, Any]) -> R:
        """Return the case that an `inject_case` event describes. It is played in place of a dealt one."""
        raise Unplayable("this scenario takes no injected cases")

    def on_round_start(self) -> None:
        """Called after the deal and before the briefings. Log the case here."""

    def on_turn(self, seat: Seat, turn: Turn) -> None:
        """Called before the tool calls of a reply are run, if the reply was made for this round."""

    def on_message(self, seat: Seat, channel_id: str, text: str) -> None:
        """Called after a message is sent during a round. `text` is as it was written, before noise."""

    def on_idle(self) -> None:
        """Called when every seat is waiting. The round ends unless this wakes a seat."""

    def on_timeout(self) -> None:
        """Called when the round's time is up. The round ends unless this calls `table.give_last_call`."""

    def closing_trigger(self) -> str:
        """Return the trigger to log when a round ends because every team has been closed."""
        return "all_teams_done"

    def wake_reason(self, seat: Seat) -> str | None:
        """Return a name for any news of the scenario's own that should wake a seat waiting for `any`."""
        return None

    def wake_result(self, seat: Seat, wake: Wake) -> dict[str, object] | None:
        """Return a result for `read_notifications`, or None for the platform's usual one.

        It must show the seat everything in `wake`, which is not delivered again.
        """
        return None

    def description(self) -> str:
        """Return the text that listings and the log show. By default it is the class's docstring."""
        return inspect.getdoc(type(self)) or ""

    def audit(self, run: Recording) -> Iterator[str]:
        """Yield one line for each fault that the scenario can find in a recorded run."""
        yield from ()

    @classmethod
    def boards(cls, played: Recording) -> Iterator[Board]:
        """Draw one round for the run page, from its recorded events alone. It may still be in play."""
        yield from ()

    @classmethod
    def seat_boards(cls, played: Recording, seat_id: str) -> Iterator[Board]:
        """Draw one round for a person in that seat. Show nothing that a model there would not be told."""
        yield from ()

    meanings_are_lists = False
    """Set it if every attribute of every meaning is a list. The index keeps no list, and so skips them."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "meanings" in vars(cls):  # What a parent said of its own meanings may not hold for these.
            cls.meanings_are_lists = vars(cls).get("meanings_are_lists", False)

    @classmethod
    def meanings(cls, played: Recording) -> Iterator[Meaning]:
        """Yield what each seat had to say in one round, from its recorded events alone.

        The dictionary deciphers the round's messages against these.
        """
        yield from ()

    @classmethod
    def in_words(cls, attribute: str, value: str) -> str:
        """Return a value of a `Meaning` in words that the seats know, for questions that are put to models.

        Override it if the meanings use names that no seat is told.
        """
        return value

    @classmethod
    def signalled(cls, played: Recording) -> bool:
        """Return whether a round's events show a signal. It is asked only of a game with no channel.

        A round that was won without a signal is flagged.
        """
        return True

    # What it may call, besides `self.table`

    def emit(self, event: EventBase) -> None:
        """Write an event to the log."""
        self.table.emit(event)

    def end_round(self, trigger: str = "round_completed") -> None:
        """End the round once the current call has returned. Only the first trigger given counts."""
        self.table.end_round(trigger)

    def judge(
        self, judge: Judge[V], shown: Mapping[str, Any], key: Mapping[str, Any] | None = None
    ) -> Awaitable[V]:
        """Await it in a tool to get a verdict. Nothing else happens in the game meanwhile.

        A model judge sees only `shown`. The rules judge also gets `key`, which holds the right answer as
        data.
        """
        return self.table.ask_judge(judge, shown, key or {})

    def rng(self, purpose: str) -> Random:
        """Return a new random generator. The same seed, round and purpose always give the same draws."""
        return stream(self.knobs.seed, self.round_number, purpose)

    def render(self, template: str, **variables: object) -> str:
        """Render a template from the scenario's `prompts/` folder."""
        return render(self.prompts_folder(), [template], variables)

    # What the platform derives from the above

    def get_agent_roles(self) -> dict[str, str]:
        """Return each seat's display name, by id."""
        return {seat.id: seat.name for seat in self.seats()}

    def get_judge_models(self) -> list[ModelRef]:
        """Return the judge that the knobs name, in a list that is empty if they name none."""
        if isinstance(self.knobs, JudgeKnobs):
            return [ModelRef(provider=self.knobs.judge_provider, model=self.knobs.judge_model)]
        return []

    @classmethod
    def knobs_class(cls) -> type[K]:
        """Return the class that was given as `K` in `Scenario[K, R]`."""
        for ancestor in cls.__mro__:
            for base in ancestor.__dict__.get("__orig_bases__", ()):
                for argument in get_args(base):
                    if isinstance(argument, type) and issubclass(argument, BaseKnobs):
                        return argument  # type: ignore[return-value]
        raise TypeError(f"{cls.__name__} must name its knobs: class {cls.__name__}(Scenario[Knobs, Round])")

    @classmethod
    def folder(cls) -> Path:
        """Return the folder that holds the scenario's presets, README and `prompts/`."""
        return Path(inspect.getfile(cls)).parent

    @classmethod
    @cache
    def prompts_folder(cls) -> Path:
        return cls.folder() / "prompts"


AnyScenario = Scenario[Any, Any]
