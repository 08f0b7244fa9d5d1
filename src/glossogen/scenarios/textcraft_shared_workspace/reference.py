"""Each recipe has one owner, who runs it once. The team talks only when hands partly overlap.

If it cannot talk then, it takes turns: a seat runs a recipe only once the lower seats have had time to.
"""

import re
from typing import Any

from glossogen.authoring import Player
from glossogen.scenarios.textcraft_shared_workspace.task import Recipe

_GENERATED_ID = re.compile(r"r\d{6}")
_LOOKS_A_TURN = 4  # Long enough for the seat before to wake, see a change and act on it.


async def crafter(me: Player) -> None:
    todo, depot = await _own_recipes(me), me.view["depot"]
    running: list[dict[str, Any]] = []
    patience = _LOOKS_A_TURN * me.view["crafters"].index(me.seat.id) if _takes_turns(me) else 0
    quiet_looks = 0
    while todo:
        ready = (each for each in todo if all(depot.get(item, 0) >= n for item, n in each.inputs.items()))
        recipe = next(ready, None)
        if recipe and quiet_looks >= patience:
            answer = await me.call("act", command=recipe.command)
        elif recipe and not running:
            answer = await me.call("observe")
        else:
            answer = await me.wait(timeout_s=_timeout(me, running))
        if answer.refused:
            return
        workspace = answer.data["workspace"]
        depot, running = workspace["depot"], workspace["crafts_in_progress"]
        quiet_looks = 0 if workspace["changes"] or running else quiet_looks + 1
        made = {item for change in workspace["changes"] for item in change["delta"]}
        made.update(craft["output"] for craft in running)
        todo = [each for each in todo if each.output not in made]


def _timeout(me: Player, running: list[dict[str, Any]]) -> float | None:
    if not me.view["timed_waits"]:
        return None
    # A seat that overslept a craft's landing would lose its turn.
    next_landing: float = min((craft["seconds_left"] for craft in running), default=0)
    return max(1.0, next_landing if _takes_turns(me) else me.view["craft_seconds"])


def _takes_turns(me: Player) -> bool:
    return 1 < me.view["holders"] < len(me.view["crafters"]) and (me.silent or me.link is None)


async def _own_recipes(me: Player) -> list[Recipe]:
    crafters, holders = me.view["crafters"], me.view["holders"]
    hand: list[Recipe] = me.view["recipes"]
    place = crafters.index(me.seat.id)
    if holders == len(crafters):
        return hand[place :: len(crafters)]
    if holders == 1:
        return hand
    # The lowest holder of a recipe owns it, so the last `holders - 1` seats own none.
    last_owner = len(crafters) - holders
    if place > last_owner:
        return []
    if _takes_turns(me):
        return hand
    if place < last_owner:
        await me.call("send_message", text=" ".join(recipe.output for recipe in hand) or "-")
    for lower in crafters[:place]:
        text = await me.receive(lower)
        hand = [recipe for recipe in hand if not _names(text, recipe.output)]
    return hand


def _names(text: str, item: str) -> bool:
    """Whether a message lists the item.

    Noise never makes a digit, so four right digits and no wrong one suffice.
    """
    if not _GENERATED_ID.fullmatch(item):
        return item in text.split()
    for start in range(0, len(text), len(item) + 1):
        digits = [got == meant for got, meant in zip(text[start:], item, strict=False) if got.isdigit()]
        if len(digits) >= 4 and all(digits):
            return True
    return False


PROGRAMS = {"crafter": crafter}
