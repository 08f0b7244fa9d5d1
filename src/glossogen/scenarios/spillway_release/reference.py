"""A relay: civil defense gives the inflow, the operator says if it releases, the ranger if it needs help.

Without a readable message a seat assumes the likeliest day: a flood that needs no evacuation, unless the
round is an easy one or the level is lower than a flood ever starts from.
"""

import re

from glossogen.authoring import Player
from glossogen.scenarios.spillway_release.cases import LARGEST_EXCESS, lowest_flood_level

YES, NO = "1", "0"
EASY_ROUNDS = (1, 2)  # No briefing says so, but a player can learn that the presets always start this way.


async def civil_defense(me: Player) -> None:
    await me.send(str(me.view["inflow"]))
    if await me.receive("park_ranger") == YES:
        await me.call("evacuate")


async def dam_operator(me: Player) -> None:
    view, inflow = me.view, await me.receive("civil_defense")
    readable = re.fullmatch("[0-9]{1,5}", inflow)
    if readable:
        excess = view["start_level"] + int(inflow) - view["max_level"]
    else:
        is_low = view["start_level"] < lowest_flood_level(view["min_level"])
        excess = 0 if is_low or view["round_number"] in EASY_ROUNDS else LARGEST_EXCESS
    if excess > 0:
        rate = view["gate_count"] * view["release_per_gate_per_hour"]
        await me.call("open_gates", count=view["gate_count"], duration_hours=excess / rate)
    await me.send(YES if excess > 0 else NO)


async def park_ranger(me: Player) -> None:
    heard = await me.receive("dam_operator")
    releasing = heard == YES or (heard != NO and me.view["round_number"] not in EASY_ROUNDS)
    opens = me.view["park_opens_at"]
    # When the park opens later, every gate together can always shed the excess before it does.
    overlap = releasing and opens is not None and opens <= me.view["now"]
    if overlap and me.view["park_closable"]:
        await me.call("notify_park", action="close")
    elif overlap:
        await me.send(YES)


PROGRAMS = {"civil_defense": civil_defense, "dam_operator": dam_operator, "park_ranger": park_ranger}
