"""Each player's grid, with the square that it started on and the one that it has reached."""

from collections.abc import Iterator

from glossogen.authoring.boards import Board, Square
from glossogen.models.recording import Recording
from glossogen.scenarios.signal_game.events import MoveMade, RoundStarted


def draw_boards(played: Recording) -> Iterator[Board]:
    for case in played.of_type(RoundStarted):
        for seat in case.grids:
            yield _grid(f"{seat} (from S)", played, case, seat)


def draw_for_seat(played: Recording, seat_id: str) -> Iterator[Board]:
    for case in played.of_type(RoundStarted):
        yield _grid("Your grid (from S)", played, case, seat_id)
        for partner in case.grids.keys() - {seat_id}:
            yield _grid("Your partner's", played, case, partner, coloured=case.partner_colours_visible)


def _grid(title: str, played: Recording, case: RoundStarted, seat: str, *, coloured: bool = True) -> Board:
    grid, start = case.grids[seat], case.start_squares[seat]
    reached = [start, *(move.to_square for move in played.of_type(MoveMade) if move.agent_id == seat)][-1]
    squares = [
        Square(
            column=column,
            row=row,
            fill=colour if coloured else None,
            shape="circle" if (row, column) == reached else None,
            colour="white",
            label="S" if (row, column) == start else "",
            note=f"[{row}, {column}]: {colour if coloured else 'colour unknown'}",
        )
        for row, colours in enumerate(grid, 1)
        for column, colour in enumerate(colours, 1)
    ]
    return Board(title=title, columns=len(grid), rows=len(grid), squares=squares)
