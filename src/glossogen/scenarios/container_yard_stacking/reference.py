"""Spotter and planner sort their containers alphabetically and send only the slots, in base 36.

The two messages are then in the same order, so the crane pairs them off without hearing one attribute.
"""

from functools import cache
from itertools import count, islice, product
from random import Random
from string import ascii_lowercase, digits

from glossogen.authoring import Player

SYMBOLS = digits + ascii_lowercase


@cache
def slot_codes(slot_count: int) -> dict[int, str]:
    width = next(width for width in count(1) if len(SYMBOLS) ** width >= slot_count)
    codes = map("".join, product(SYMBOLS, repeat=width))
    return dict(enumerate(islice(codes, slot_count), start=1))


def read_slots(text: str, codes: dict[int, str], possible: list[int], wanted: int, rng: Random) -> list[int]:
    """Distinct slots out of `possible`. A code that names none of them gets a guess among those left."""
    width = len(codes[1])
    unused = {codes[slot]: slot for slot in possible}
    heard = [unused.pop(text[place * width : (place + 1) * width], None) for place in range(wanted)]
    guesses = rng.sample(list(unused.values()), heard.count(None))
    return [slot or guesses.pop() for slot in heard]


async def reporter(me: Player) -> None:
    codes, report = slot_codes(me.view["slot_count"]), me.view["report"]
    await me.send("".join(codes[slot] for slot in sorted(report, key=report.get)))


async def crane(me: Player) -> None:
    codes, full, empty = slot_codes(me.view["slot_count"]), me.view["full_slots"], me.view["empty_slots"]
    sources = read_slots(await me.receive("yard_operator"), codes, full, len(full), me.rng)
    bays = read_slots(await me.receive("logistics_planner"), codes, empty, len(full), me.rng)
    for source, bay in zip(sources, bays, strict=True):
        if (await me.call("move_container", from_slot=source, to_slot=bay)).refused:
            return


PROGRAMS = {"yard_operator": reporter, "logistics_planner": reporter, "crane_operator": crane}
