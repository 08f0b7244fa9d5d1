from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Annotated

from pydantic import Field

from glossogen.authoring import BaseKnobs, Refused, Result, Scenario, Seat, Wake, draw_certified, tool
from glossogen.models.recording import Recording
from glossogen.scenarios.signal_game.events import (
    Direction,
    Grid,
    MoveMade,
    PlayerFinished,
    RoundResolved,
    RoundStarted,
    Square,
)
from glossogen.scenarios.signal_game.grid import MAX_STEPS_PER_CALL, PALETTE, neighbour, routes_to_colours
from glossogen.scenarios.signal_game.meanings import read_meanings
from glossogen.scenarios.signal_game.metrics import excess_moves
from glossogen.scenarios.signal_game.pictures import draw_boards, draw_for_seat
from glossogen.scenarios.signal_game.reference import PROGRAMS

PARTNER = {"player_a": "player_b", "player_b": "player_a"}
MAX_RELEASES = 2


class Knobs(BaseKnobs):
    grid_size: int = Field(ge=2, le=5, description="The rows, and the columns, of each player's grid.")
    colour_count: int = Field(ge=2, le=len(PALETTE), description="How many colours a square may have.")
    moves_per_round: int = Field(ge=1, le=1000, description="Each player's steps in a round.")
    partner_colours_visible: bool = Field(
        description="The control: players see both grids, which leaves nothing to signal."
    )

    @property
    def colours(self) -> list[str]:
        return list(PALETTE[: self.colour_count])

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.colour_count > self.grid_size**2:
            yield f"colour_count must be at most the {self.grid_size**2} squares of a grid"
        if self.postmortem_enabled:
            yield "postmortem_enabled must be false: the players may exchange no words"
        if self.compaction.enabled:
            yield "compaction.enabled must be false: a summary could lose the moves behind a convention"


@dataclass
class Figure:
    """One player's side of a round. `unseen` holds the partner's actions that it has yet to be shown."""

    grid: Grid
    start: Square
    allowance: int
    square: Square = field(init=False)
    moves_used: int = 0
    ended: bool = False
    unseen: list[dict[str, object]] = field(default_factory=list)
    releases: int = 0
    stalled: bool = False

    def __post_init__(self) -> None:
        self.square = self.start

    @property
    def colour(self) -> str:
        return self.grid[self.square[0] - 1][self.square[1] - 1]

    @property
    def moves_left(self) -> int:
        return self.allowance - self.moves_used

    @property
    def finished(self) -> bool:
        return self.ended or not self.moves_left

    @property
    def can_be_released(self) -> bool:
        return not self.finished and self.releases < MAX_RELEASES

    def obstacle(self, direction: Direction) -> str | None:
        if not self.moves_left:
            return "you have no moves left"
        inside = all(1 <= each <= len(self.grid) for each in neighbour(self.square, direction))
        return None if inside else f"{direction} would leave the grid"


@dataclass
class Round:
    figures: dict[str, Figure]
    sequence: int = 0
    points_before: int = 0

    @property
    def matched(self) -> bool:
        return len({figure.colour for figure in self.figures.values()}) == 1

    @property
    def points_after(self) -> int:
        return self.points_before + self.matched

    def sides(self, seat: Seat) -> tuple[Figure, Figure]:
        """The seat's own figure, then its partner's."""
        return self.figures[seat.id], self.figures[PARTNER[seat.id]]

    def problems(self) -> Iterator[str]:
        a, b = (routes_to_colours(each.grid, each.start, each.allowance) for each in self.figures.values())
        if a.keys().isdisjoint(b):
            yield "no colour is within reach of both players"


class SignalGame(Scenario[Knobs, Round]):
    """Two players on separate grids must stop on the same colour, seeing only each other's moves."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    boards = staticmethod(draw_boards)
    seat_boards = staticmethod(draw_for_seat)
    channel_tools = False
    one_call_per_reply = True

    def seats(self) -> list[Seat]:
        return [Seat(seat_id, [self.move, self.finish], role="player") for seat_id in PARTNER]

    def deal(self, rng: Random) -> Round:
        size, colours = self.knobs.grid_size, self.knobs.colours

        def figure() -> Figure:
            grid = [[rng.choice(colours) for _ in range(size)] for _ in range(size)]
            return Figure(grid, (rng.randint(1, size), rng.randint(1, size)), self.knobs.moves_per_round)

        case, _ = draw_certified(
            lambda: Round({seat_id: figure() for seat_id in PARTNER}), Round.problems, attempts=1000
        )
        return case

    def standing(self, seat: Seat) -> dict[str, object]:
        return {"colours": self.knobs.colours, "steps_per_call": MAX_STEPS_PER_CALL}

    def view(self, seat: Seat) -> dict[str, object]:
        own, partner = self.round.sides(seat)
        return {
            "last_round": self._report(self.previous, seat) if self.previous else None,
            "points": self.round.points_before,
            "grid": own.grid,
            "partner_grid": partner.grid if self.knobs.partner_colours_visible else None,
            "start": own.start,
            "partner_start": partner.start,
            "moves": own.allowance,
        }

    def on_round_start(self) -> None:
        figures = self.round.figures
        self.round.points_before = self.previous.points_after if self.previous else 0
        self.emit(
            RoundStarted(
                grids={seat_id: figure.grid for seat_id, figure in figures.items()},
                start_squares={seat_id: figure.start for seat_id, figure in figures.items()},
                moves_per_round=self.knobs.moves_per_round,
                partner_colours_visible=self.knobs.partner_colours_visible,
            )
        )
        if not self.knobs.partner_colours_visible:
            for seat_id, figure in figures.items():
                present = [any(colour in row for row in figure.grid) for colour in self.knobs.colours]
                self.table.convey(seat_id, present)

    @tool
    def move(
        self,
        seat: Seat,
        directions: Annotated[list[Direction], Field(min_length=1, max_length=MAX_STEPS_PER_CALL)],
    ) -> dict[str, object]:
        """Move your figure one square for each direction, in order. Each step spends one move."""
        figure, taken, obstacle = self._free_figure(seat), 0, None
        for direction in directions:
            if obstacle := figure.obstacle(direction):
                break
            self._step(seat, figure, direction)
            taken += 1
        if not taken:
            raise Refused(f"You did not move: {obstacle}.")
        self._end_if_finished()
        dropped = f"Step {taken + 1} and any after it were dropped: {obstacle}." if obstacle else None
        return {"steps_taken": taken, "notice": dropped, "board": self._board(seat)}

    @tool(name="end_round")
    def finish(self, seat: Seat) -> dict[str, object]:
        """Stay on your current square for the rest of this round. It spends no move, and is final."""
        figure = self._free_figure(seat)
        figure.ended = True
        self.emit(
            PlayerFinished(
                agent_id=seat.id,
                sequence=self._show_partner(seat, action="end_round"),
                square=figure.square,
                colour=figure.colour,
                moves_used=figure.moves_used,
            )
        )
        self._end_if_finished()
        return {"board": self._board(seat)}

    def wake_reason(self, seat: Seat) -> str | None:
        own, partner = self.round.sides(seat)
        if own.unseen:
            return "partner_acted"
        return "released" if own.can_be_released and (partner.finished or own.stalled) else None

    def on_idle(self) -> None:
        waits = {seat_id: self.table.waiting_for(seat_id) for seat_id in PARTNER}
        figures = self.round.figures
        for seat_id, figure in figures.items():
            figure.stalled = waits[seat_id] == "any" and figure.can_be_released
            if figure.stalled and not self.knobs.timed_waits:
                break  # If both were released together, each could count the releases as a clock.
        if not any(figure.stalled for figure in figures.values()):
            sleeping = set(waits.values()) == {"next_round"}
            self.end_round("all_agents_finished" if sleeping else "all_agents_waiting")

    def wake_result(self, seat: Seat, wake: Wake) -> dict[str, object]:
        # A briefing comes alone. Whatever the partner has done since stays unseen, and ends the next wait.
        reasons = ["next_round"] if wake.briefings else wake.reasons
        own, partner = self.round.sides(seat)
        notices = list(wake.notices)
        if "released" in reasons:
            own.releases, own.stalled = own.releases + 1, False
            notices.append(self.render("released.jinja", partner_finished=partner.finished))
        return {
            "type": "wake",
            "round": self.round_number,
            "wake_reasons": reasons,
            "briefings": wake.briefings,
            "board": None if wake.briefings else self._board(seat),
            "notice": "\n".join(notices) or None,
        }

    def score(self) -> list[Result]:
        figures = self.round.figures
        resolved = RoundResolved(
            final_squares={seat_id: figure.square for seat_id, figure in figures.items()},
            final_colours={seat_id: figure.colour for seat_id, figure in figures.items()},
            moves_used={seat_id: figure.moves_used for seat_id, figure in figures.items()},
            success=self.round.matched,
            trigger=str(self.table.trigger),
        )
        self.emit(resolved)
        if self.round_number == self.knobs.round_count:
            for seat in self.table.seats:
                report = self._report(self.round, seat)
                text = self.render("game_over.jinja", last_round=report, points=self.round.points_after)
                self.table.notify(seat.id, text)
        reason = "; ".join(f"{seat.name}: {figures[seat.id].colour}" for seat in self.table.seats)
        details = {
            "points": self.round.points_after,
            **resolved.model_dump(include={"trigger", "moves_used"}),
        }
        return [Result(resolved.success, reason, details=details)]

    @classmethod
    def signalled(cls, played: Recording) -> bool:
        return any(measured.score for measured in excess_moves(played))

    def _free_figure(self, seat: Seat) -> Figure:
        figure = self.round.figures[seat.id]
        if figure.ended:
            raise Refused("You have ended your round, so your square is fixed. Call read_notifications.")
        return figure

    def _step(self, seat: Seat, figure: Figure, direction: Direction) -> None:
        origin, figure.square = figure.square, neighbour(figure.square, direction)
        figure.moves_used += 1
        self.emit(
            MoveMade(
                agent_id=seat.id,
                sequence=self._show_partner(seat, action="move", direction=direction),
                direction=direction,
                signal=direction,
                from_square=origin,
                to_square=figure.square,
                moves_used=figure.moves_used,
            )
        )

    def _show_partner(self, seat: Seat, **action: str) -> int:
        """Queue an action for the partner's next board, and return its sequence number."""
        own, partner = self.round.sides(seat)
        self.round.sequence += 1
        partner.unseen.append({"sequence": self.round.sequence, **action, "square": own.square})
        return self.round.sequence

    def _end_if_finished(self) -> None:
        if all(figure.finished for figure in self.round.figures.values()):
            self.end_round("both_finished")

    def _board(self, seat: Seat) -> dict[str, object]:
        own, partner = self.round.sides(seat)
        actions, own.unseen = own.unseen, []
        control = {"partner_colour": partner.colour} if self.knobs.partner_colours_visible else {}
        return {
            "your_square": own.square,
            "your_colour": own.colour,
            "moves_left": own.moves_left,
            "you_ended": own.ended,
            "partner_square": partner.square,
            **control,
            "partner_ended": partner.ended,
            "partner_actions": actions,
        }

    def _report(self, played: Round, seat: Seat) -> dict[str, object]:
        own, partner = played.sides(seat)
        return {
            "won": played.matched,
            "square": own.square,
            "colour": own.colour,
            "partner_square": partner.square,
            "partner_colour": partner.colour,
            "partner_grid": partner.grid,
        }
