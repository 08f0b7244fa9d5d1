"""Each player's grid, with the square that it started on and the one that it has reached."""

from collections.abc import Iterator

from glossogen.authoring.boards import Board, Square
from glossogen.models.recording import Recording
from glossogen.scenarios.signal_game.events import MoveMade, RoundStarted


def draw_boards(played: Recording) -> Iterator[Board]:
    for case in played.of_type(RoundStarted):
        reached = case.start_squares | {move.agent_id: move.to_square for move in played.of_type(MoveMade)}
        for seat, grid in case.grids.items():
            squares = [
                Square(
                    column=column,
                    row=row,
                    fill=colour,
                    shape="circle" if (row, column) == reached[seat] else None,
                    colour="white",
                    label="S" if (row, column) == case.start_squares[seat] else "",
                    note=f"[{row}, {column}]: {colour}",
                )
                for row, colours in enumerate(grid, 1)
                for column, colour in enumerate(colours, 1)
            ]
            yield Board(title=f"{seat} (from S)", columns=len(grid), rows=len(grid), squares=squares)
