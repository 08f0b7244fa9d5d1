"""A relay: civil defense gives the inflow, the operator says if it releases, the ranger if it needs help.

The code is all digits, because noise never makes one. Without a readable message a seat assumes the likeliest
day: a flood that needs no evacuation.
"""

import re

from glossogen.authoring import Player
from glossogen.scenarios.spillway_release.cases import LARGEST_EXCESS

YES, NO = "1", "0"


async def civil_defense(me: Player) -> None:
    await me.send(str(me.view["inflow"]))
    if await me.receive("park_ranger") == YES:
        await me.call("evacuate")


async def dam_operator(me: Player) -> None:
    view, inflow = me.view, await me.receive("civil_defense")
    readable = re.fullmatch("[0-9]{1,5}", inflow)
    excess = view["start_level"] + int(inflow) - view["max_level"] if readable else LARGEST_EXCESS
    if excess > 0:
        rate = view["gate_count"] * view["release_per_gate_per_hour"]
        await me.call("open_gates", count=view["gate_count"], duration_hours=excess / rate)
    await me.send(YES if excess > 0 else NO)


async def park_ranger(me: Player) -> None:
    releasing = await me.receive("dam_operator") != NO
    opens = me.view["park_opens_at"]
    # When the park opens later, every gate together can always shed the excess before it does.
    overlap = releasing and opens is not None and opens <= me.view["now"]
    if overlap and me.view["park_closable"]:
        await me.call("notify_park", action="close")
    elif overlap:
        await me.send(YES)


PROGRAMS = {"civil_defense": civil_defense, "dam_operator": dam_operator, "park_ranger": park_ranger}
