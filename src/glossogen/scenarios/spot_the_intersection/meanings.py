"""What each viewer has to say of its board."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning, Value, speakers
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_intersection.boards import Piece, read_board
from glossogen.scenarios.spot_the_intersection.certification import seat_number
from glossogen.scenarios.spot_the_intersection.events import RoundStarted


def read_meanings(played: Recording) -> Iterator[Meaning]:
    for case in played.of_type(RoundStarted):
        for seat_id in speakers(played):
            board = read_board(case.boards[seat_number(seat_id) - 1])
            yield Meaning(seat_id, {"objects": [_seen(piece) for piece in board]})


def _seen(piece: Piece) -> dict[str, Value]:
    return {"column": piece.cell[0], "row": piece.cell[1:], "colour": piece.color, "shape": piece.shape}
