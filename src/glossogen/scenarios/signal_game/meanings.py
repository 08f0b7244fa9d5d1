"""What a player's moves may tell its partner."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning
from glossogen.models.recording import Recording
from glossogen.scenarios.signal_game.events import RoundResolved, RoundStarted


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """A player's meaning is the colour that it ends on, and the colours that its grid has."""
    ends = {
        seat: colour for end in played.of_type(RoundResolved) for seat, colour in end.final_colours.items()
    }
    for case in played.of_type(RoundStarted):
        for seat_id, grid in case.grids.items():
            offered = sorted({colour for row in grid for colour in row})
            yield Meaning(seat_id, {"destination": ends.get(seat_id), "offered": offered})
