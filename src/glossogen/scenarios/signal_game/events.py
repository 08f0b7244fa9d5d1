"""A square is (row, column), counted from 1 at the top left. Dictionaries are keyed by seat."""

from typing import Literal

from glossogen.models.event_base import EventBase

Direction = Literal["up", "down", "left", "right"]
Square = tuple[int, int]
Grid = list[list[str]]


class RoundStarted(EventBase):
    event_type: Literal["signal_game_round_started"] = "signal_game_round_started"
    grids: dict[str, Grid]
    start_squares: dict[str, Square]
    moves_per_round: int
    partner_colours_visible: bool


class MoveMade(EventBase):
    """`signal` repeats `direction`, because the language metrics look for a field of that name."""

    event_type: Literal["signal_game_move_made"] = "signal_game_move_made"
    agent_id: str
    sequence: int
    direction: Direction
    signal: Direction
    from_square: Square
    to_square: Square
    moves_used: int


class PlayerFinished(EventBase):
    """A call of `end_round`."""

    event_type: Literal["signal_game_player_finished"] = "signal_game_player_finished"
    agent_id: str
    sequence: int
    square: Square
    colour: str
    moves_used: int


class RoundResolved(EventBase):
    event_type: Literal["signal_game_round_resolved"] = "signal_game_round_resolved"
    final_squares: dict[str, Square]
    final_colours: dict[str, str]
    moves_used: dict[str, int]
    success: bool
    trigger: str
