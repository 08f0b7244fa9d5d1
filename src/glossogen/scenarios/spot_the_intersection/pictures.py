"""Each seat's board, with the one object that they all share outlined."""

from collections.abc import Iterator
from string import ascii_uppercase

from glossogen.authoring.boards import Board, Square
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_intersection.events import RoundStarted


def draw_boards(played: Recording) -> Iterator[Board]:
    for case in played.of_type(RoundStarted):
        for seat in range(1, case.team_size + 1):
            squares = [
                Square(
                    column=ascii_uppercase.index(each.cell[0]) + 1,
                    row=int(each.cell[1:]),
                    shape=each.shape,
                    colour=each.color,
                    note=f"{each.cell}: {each.color} {each.shape} ({each.kind.replace('_', ' ')})",
                    marked=each.kind == "answer",
                )
                for each in case.objects
                if seat in each.seats
            ]
            size = case.grid_size
            yield Board(title=f"Seat {seat}", columns=size, rows=size, squares=squares, lettered=True)
