from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from math import floor
from random import Random

from glossogen.authoring import (
    Budget,
    Channel,
    Refused,
    Result,
    Scenario,
    Seat,
    draw_certified,
    team_channels,
    tool,
    weighted,
)
from glossogen.authoring.contest import TEAMS, Entry, settle
from glossogen.authoring.layout import team_suffix
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_intersection.boards import Case, Piece, Planter, cells_of
from glossogen.scenarios.spot_the_intersection.certification import audit, certificate, problems, seat_number
from glossogen.scenarios.spot_the_intersection.events import (
    BoardObject,
    Color,
    RoundStarted,
    Shape,
    SubmissionRecorded,
)
from glossogen.scenarios.spot_the_intersection.knobs import Knobs
from glossogen.scenarios.spot_the_intersection.meanings import read_meanings
from glossogen.scenarios.spot_the_intersection.pictures import draw_boards, draw_for_seat
from glossogen.scenarios.spot_the_intersection.reference import PROGRAMS

_ATTEMPTS = 200


@dataclass
class Round:
    case: Case
    attempts: int
    submissions: dict[str, Piece] = field(default_factory=dict)


class SpotTheIntersection(Scenario[Knobs, Round]):
    """Each viewer sees its own board of colored shapes. The team must find the one object on every board."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    meanings_are_lists = True
    boards = staticmethod(draw_boards)
    seat_boards = staticmethod(draw_for_seat)

    def description(self) -> str:
        ratio = self.knobs.simulated_opponent_ratio
        if ratio is None:
            return super().description()
        share = " to ".join(map(str, ratio)) if isinstance(ratio, tuple) else ratio
        return (
            f"{super().description()} Team B is simulated, which Team A is not told: it has no agents, "
            f"is always correct, and spends {share} times Team A's characters."
        )

    def seats(self) -> list[Seat]:
        seated = TEAMS if self.knobs.simulated_opponent_ratio is None else TEAMS[:1]
        return [
            Seat(seat_id, [self.submit_object], role="viewer", team=team)
            for team in (seated if self.knobs.two_teams else [None])
            for seat_id in self._members(team)
        ]

    def channels(self) -> list[Channel]:
        return team_channels(self.seats())

    def budget(self) -> Budget | None:
        return self.knobs.budget()

    def deal(self, rng: Random) -> Round:
        knobs, reading_order = self.knobs, self.rng("reading_order")
        layout = knobs.layout(
            weighted(rng, knobs.decoy_count_values, knobs.decoy_count_weights),
            weighted(rng, knobs.filler_count_values, knobs.filler_count_weights),
        )
        return Round(*draw_certified(lambda: Planter(layout, rng).plant(reading_order), problems, _ATTEMPTS))

    def on_round_start(self) -> None:
        case, budget = self.round.case, self.budget()
        self.emit(
            RoundStarted(
                **asdict(case.layout),
                board_size=case.layout.board_size,
                budget=budget.limit if budget else None,
                answer=BoardObject(**case.answer._asdict()),
                boards=[list(lines) for lines in case.boards],
                objects=list(case.objects),
                certificate=certificate(case, self.round.attempts),
            )
        )

    def standing(self, seat: Seat) -> dict[str, object]:
        size = self.knobs.grid_size
        return {"team": self._members(seat.team), "grid_size": size, "last_cell": cells_of(size)[-1]}

    def view(self, seat: Seat) -> dict[str, object]:
        return {"board": self.round.case.boards[seat_number(seat.id) - 1], **self.debrief(seat)}

    def debrief(self, seat: Seat) -> dict[str, object]:
        last = self.table.last_result(seat)
        return {"last_result": last and self._report(last)}

    @tool
    def submit_object(self, seat: Seat, shape: Shape, color: Color, cell: str) -> str:
        """Name the object that is on every board of your team. Your first valid submission is final.

        cell is a column letter and a row number, such as B3.
        """
        if seat.id in self.round.submissions:
            raise Refused("You have already submitted in this round, and that is final.")
        piece, cells = Piece(shape, color, cell.strip().upper()), cells_of(self.knobs.grid_size)
        if piece.cell not in cells:
            raise Refused(f"No such cell, so nothing was submitted. Cells run from A1 to {cells[-1]}.")
        self.round.submissions[seat.id] = piece
        submitted, characters = len(self._submissions(seat.team)), self.table.characters(seat.team)
        self.emit(
            SubmissionRecorded(
                agent_id=seat.id,
                team_id=seat.team,
                seat=seat_number(seat.id),
                submitted=BoardObject(**piece._asdict()),
                correct=piece == self.round.case.answer,
                team_characters=characters,
                members_submitted=submitted,
                members_required=self.knobs.team_size,
            )
        )
        if submitted == self.knobs.team_size:
            self.table.close_team(seat.team)
            notice = f"Everyone in your team has submitted. It is locked at {characters} characters."
            self.table.announce(self.table.link(seat.team), notice)
        return f"Submitted: {piece.line}. You will hear the result when the round ends."

    def score(self) -> list[Result]:
        entries = [self._entry(team) for team in self.table.teams]
        if (share := self.knobs.opponent_share(self.rng("opponent"))) is None:
            results = settle(entries)
        else:
            own, _ = settle([*entries, Entry(TEAMS[1], floor(share * entries[0].characters))])
            results = [replace(own, details={**own.details, "simulated_opponent_share": float(share)})]
        for result in results:
            self.table.announce(self.table.link(result.team), self._report(result))
        return results

    def audit(self, run: Recording) -> Iterator[str]:
        return audit(run)

    def _members(self, team: str | None) -> list[str]:
        return [f"viewer{team_suffix(team)}_{number + 1}" for number in range(self.knobs.team_size)]

    def _submissions(self, team: str | None) -> list[Piece]:
        return [piece for seat_id in self._members(team) if (piece := self.round.submissions.get(seat_id))]

    def _entry(self, team: str | None) -> Entry:
        submissions, size = self._submissions(team), self.knobs.team_size
        right = submissions.count(self.round.case.answer)
        agreed = len(submissions) == size and len(set(submissions)) == 1
        failures = {
            "budget reached": self.table.over_budget(team),
            "missing submission": len(submissions) < size,
            "differing submissions": not agreed,
            "wrong object": right < size,
        }
        details = {
            "agreed": agreed,
            "members_submitted": len(submissions),
            "members_right": right,
            "board_size": self.round.case.layout.board_size,
        }
        return Entry(team, self.table.characters(team), failures, details)

    def _report(self, result: Result) -> str:
        return self.render("result.jinja", result=result, team_size=self.knobs.team_size, **result.details)
