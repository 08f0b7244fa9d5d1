"""Squares, and the steps between them."""

from glossogen.scenarios.signal_game.events import Direction, Grid, Square

PALETTE = ("red", "blue", "green", "yellow", "orange", "purple")
MAX_STEPS_PER_CALL = 10

_OFFSETS: dict[Direction, Square] = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def neighbour(square: Square, direction: Direction) -> Square:
    rows, columns = _OFFSETS[direction]
    return square[0] + rows, square[1] + columns


def route(start: Square, end: Square) -> list[Direction]:
    """A shortest route from one square to another."""
    rows, columns = end[0] - start[0], end[1] - start[1]
    vertical: Direction = "down" if rows > 0 else "up"
    horizontal: Direction = "right" if columns > 0 else "left"
    return [vertical] * abs(rows) + [horizontal] * abs(columns)


def routes_to_colours(grid: Grid, start: Square, moves: int) -> dict[str, list[Direction]]:
    """A shortest route to each colour that is at most `moves` away."""
    routes = [
        (colour, route(start, (row, column)))
        for row, colours in enumerate(grid, 1)
        for column, colour in enumerate(colours, 1)
    ]
    longest_first = sorted(routes, key=lambda each: -len(each[1]))
    return {colour: steps for colour, steps in longest_first if len(steps) <= moves}
