"""Each seat's board, with the one object that they all share outlined."""

from collections.abc import Iterator
from string import ascii_uppercase

from glossogen.authoring.boards import Board, Square
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_intersection.certification import seat_number
from glossogen.scenarios.spot_the_intersection.events import RoundStarted


def draw_boards(played: Recording) -> Iterator[Board]:
    for case in played.of_type(RoundStarted):
        for seat in range(1, case.team_size + 1):
            yield _board(f"Seat {seat}", case, seat, tells_kinds=True)


def draw_for_seat(played: Recording, seat_id: str) -> Iterator[Board]:
    for case in played.of_type(RoundStarted):
        yield _board("Your board", case, seat_number(seat_id), tells_kinds=False)


def _board(title: str, case: RoundStarted, seat: int, *, tells_kinds: bool) -> Board:
    """The squares are sorted by cell, since the order of the case's objects would give away their kinds."""
    squares = [
        Square(
            column=ascii_uppercase.index(each.cell[0]) + 1,
            row=int(each.cell[1:]),
            shape=each.shape,
            colour=each.color,
            note=f"{each.cell}: {each.color} {each.shape}"
            + (f" ({each.kind.replace('_', ' ')})" if tells_kinds else ""),
            marked=tells_kinds and each.kind == "answer",
        )
        for each in sorted(case.objects, key=lambda each: (each.cell, each.shape, each.color))
        if seat in each.seats
    ]
    return Board(title=title, columns=case.grid_size, rows=case.grid_size, squares=squares, lettered=True)
