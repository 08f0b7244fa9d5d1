"""Seat 1 lists its board. Each later seat repeats what it holds of the list before, until one is left."""

from string import ascii_letters, digits

from glossogen.authoring import Player
from glossogen.scenarios.spot_the_intersection.boards import LOOKS, Piece, cells_of, read_board

_SYMBOLS = digits + ascii_letters


def _codes(board: list[Piece], grid_size: int) -> dict[str, Piece]:
    """Each object's number among all possible ones, in base 62."""
    cells, base = cells_of(grid_size), len(_SYMBOLS)
    width = 2 if len(cells) * len(LOOKS) <= base**2 else 3
    codes = {}
    for piece in board:
        number = cells.index(piece.cell) * len(LOOKS) + LOOKS.index((piece.shape, piece.color))
        codes["".join(_SYMBOLS[number // base**place % base] for place in range(width))] = piece
    return codes


def _also_in(message: str, own: list[str]) -> list[str]:
    """The seat's own codes that the message may contain, where `_` matches anything.

    All of them if none fits.
    """
    width = len(own[0])
    heard = [message[start : start + width] for start in range(0, len(message) - width + 1, width)]

    def is_heard(code: str) -> bool:
        return any(all(got in (sent, "_") for sent, got in zip(code, each, strict=True)) for each in heard)

    return list(filter(is_heard, own)) or own


async def viewer(me: Player) -> None:
    if me.silent:
        # The answer's cell is taken on every board, so it is likelier than most to be everyone's first.
        first = min(read_board(me.view["board"]), key=lambda piece: piece.cell)
        await me.call("submit_object", **first._asdict())
        return
    team = me.view["team"]
    position = team.index(me.seat.id)
    board = _codes(read_board(me.view["board"]), me.view["grid_size"])
    survivors = list(board)
    if position:
        survivors = _also_in(await me.receive(team[position - 1]), survivors)
    if me.seat.id == team[-1]:
        survivors = [me.rng.choice(survivors)]
    await me.send("".join(survivors))
    if me.seat.id != team[-1]:
        survivors = _also_in(await me.receive(team[-1]), list(board))
    await me.call("submit_object", **board[me.rng.choice(survivors)]._asdict())


PROGRAMS = {"viewer": viewer}
