"""From the top-left square each player reports every colour: right-left if it has it, down-up if not.

Both then walk to the first colour that they share. Without a report, each takes its own first colour.
"""

from typing import Any

from glossogen.authoring import Player
from glossogen.scenarios.signal_game.events import Direction
from glossogen.scenarios.signal_game.grid import MAX_STEPS_PER_CALL, route, routes_to_colours

CORNER = (1, 1)
HAVE: list[Direction] = ["right", "left"]
LACK: list[Direction] = ["down", "up"]


async def player(me: Player) -> None:
    colours, grid, square, moves = (me.view[key] for key in ("colours", "grid", "start", "moves"))
    # Both players work this out alike, so either both report or neither does.
    worst_case = 4 * (len(grid) - 1) + len(HAVE) * len(colours)
    theirs = []
    if me.view["partner_grid"]:
        theirs = list(routes_to_colours(me.view["partner_grid"], me.view["partner_start"], moves))
    elif not me.silent and moves >= worst_case:
        theirs, square = await _exchange_reports(me), CORNER
    routes = routes_to_colours(grid, square, moves)
    own = [colour for colour in colours if colour in routes]
    await _walk(me, routes[next((colour for colour in own if colour in theirs), own[0])])
    await me.call("end_round")


async def _exchange_reports(me: Player) -> list[str]:
    """Report this grid's colours, and return those that the partner reports."""
    colours, steps = me.view["colours"], route(me.view["start"], CORNER)
    for colour in colours:
        steps += HAVE if any(colour in row for row in me.view["grid"]) else LACK
    seen = await _walk(me, steps)
    approach = len(route(me.view["partner_start"], CORNER))
    while len(seen) < approach + len(HAVE) * len(colours):
        answer = (await me.wait()).data
        if "released" in answer["wake_reasons"]:
            break
        seen += _partner_steps(answer["board"])
    first_steps = seen[approach :: len(HAVE)]
    return [colour for colour, step in zip(colours, first_steps, strict=False) if step == HAVE[0]]


async def _walk(me: Player, steps: list[Direction]) -> list[Direction]:
    """Returns the partner's steps that were seen on the way."""
    seen = []
    for start in range(0, len(steps), MAX_STEPS_PER_CALL):
        answer = await me.call("move", directions=steps[start : start + MAX_STEPS_PER_CALL])
        seen += _partner_steps(answer.data["board"])
    return seen


def _partner_steps(board: dict[str, Any]) -> list[Direction]:
    return [action["direction"] for action in board["partner_actions"] if action["action"] == "move"]


PROGRAMS = {"player": player}
