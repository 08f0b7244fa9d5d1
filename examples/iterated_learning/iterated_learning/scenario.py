from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Literal, get_args

from pydantic import Field

from glossogen.authoring import BaseKnobs, Budget, Channel, Refused, Result, Scenario, Seat, tool
from iterated_learning.reference import PROGRAMS

Shape = Literal["circle", "square", "triangle"]
Colour = Literal["black", "blue", "red"]
Motion = Literal["bouncing", "sliding", "spiralling"]
ATTRIBUTES = {"shape": get_args(Shape), "colour": get_args(Colour), "motion": get_args(Motion)}
LETTERS = "aikmoptu"
SEATS = ["player_a", "player_b"]


class Knobs(BaseKnobs):
    word_length: int = Field(ge=3, description="The most characters that the speaker may send in a round.")
    lesson_size: int = Field(ge=1, description="How many of the latest words a newcomer is taught.")


@dataclass
class Round:
    speaker: str
    scene: dict[str, str]
    guess: dict[str, str] | None = None


class IteratedLearning(Scenario[Knobs, Round]):
    """Two players take turns to name one of 27 scenes. A newcomer learns the language from a part of it."""

    programs = PROGRAMS
    programs_learn = True

    def __init__(self, knobs: Knobs) -> None:
        super().__init__(knobs)
        self.spoken: list[tuple[tuple[str, ...], str]] = []

    def seats(self) -> list[Seat]:
        return [Seat(seat_id, tools=[self.guess], role="player") for seat_id in SEATS]

    def channels(self) -> list[Channel]:
        return [Channel("link", members=SEATS, primary=True)]

    def budget(self) -> Budget:
        return Budget(self.knobs.word_length, limit_is_safe=True, notices=False)

    def deal(self, rng: Random) -> Round:
        scene = {name: rng.choice(values) for name, values in ATTRIBUTES.items()}
        return Round(SEATS[self.round_number % 2], scene)

    def on_round_start(self) -> None:
        self.table.convey(self.round.speaker, list(self.round.scene.values()))

    def standing(self, seat: Seat) -> dict[str, object]:
        return {"attributes": ATTRIBUTES}

    def view(self, seat: Seat) -> dict[str, object]:
        scene = self.round.scene if seat.id == self.round.speaker else None
        last, lesson = self.table.last_result(seat), {}
        if self.round_number == 1:
            lesson = self._first_language()
        elif last is None and self.knobs.generations.begins_one(self.round_number):
            lesson = dict(self.spoken[-self.knobs.lesson_size :])
        return {"scene": scene, "last": last, "lesson": lesson}

    def on_message(self, seat: Seat, channel_id: str, text: str) -> None:
        if seat.id == self.round.speaker:
            self.spoken.append((tuple(self.round.scene.values()), text))

    def _first_language(self) -> dict[tuple[str, ...], str]:
        """A random word for each scene. Only the founders are taught it."""
        scenes = list(product(*ATTRIBUTES.values()))
        words = self.rng("first language").sample(list(product(LETTERS, repeat=3)), len(scenes))
        return dict(zip(scenes, map("".join, words), strict=True))

    @tool
    def guess(self, seat: Seat, shape: Shape, colour: Colour, motion: Motion) -> str:
        """As the hearer, say which scene the speaker's word stands for. This ends the round."""
        if seat.id == self.round.speaker:
            raise Refused("You are the speaker in this round.")
        self.round.guess = {"shape": shape, "colour": colour, "motion": motion}
        self.end_round()
        return "Noted. Your next briefing will show the scene."

    def score(self) -> list[Result]:
        scene, guess = self.round.scene, self.round.guess or {}
        right = sum(guess.get(name) == value for name, value in scene.items())
        return [Result(guess == scene, details={"scene": scene, "share_right": right / len(scene)})]
