"""The manager posts the patient's, room's and mode's places in their lists, each shifted by a secret amount.

The shifts come from the cleaning states and the order of the modes, which the observer cannot see. None is
zero, so the observer, who takes the places literally, always misses.
"""

from random import Random

from glossogen.authoring import Player


def pools(me: Player) -> dict[str, list[str]]:
    """The lists that the seat has, by tool argument, in the order of a message."""
    public = {"patient_token": list(me.view["labels"]), "destination": me.view["rooms"]}
    return public | {"transport_mode": me.view["modes"]} if "modes" in me.view else public


def shifted_pools(me: Player) -> dict[str, list[str]]:
    secret = Random(" ".join([*me.view["cleaning"].values(), *me.view["modes"]]))
    shifted = {}
    for argument, pool in pools(me).items():
        shift = secret.randrange(1, len(pool))
        shifted[argument] = pool[shift:] + pool[:shift]
    return shifted


def codes(pool: list[str]) -> dict[str, str]:
    """Each entry's place, in digits of one width. Noise never makes a digit, so damage always shows."""
    width = len(str(len(pool) - 1))
    return {entry: f"{place:0{width}}" for place, entry in enumerate(pool)}


def read(text: str, lists: dict[str, list[str]]) -> dict[str, str | None]:
    entries = {}
    for argument, pool in lists.items():
        by_code = {code: entry for entry, code in codes(pool).items()}
        width = len(next(iter(by_code)))
        entries[argument], text = by_code.get(text[:width]), text[width:]
    return entries


def or_guessed(heard: dict[str, str | None], likely: dict[str, list[str]], rng: Random) -> dict[str, object]:
    return {name: heard[name] if heard[name] in pool else rng.choice(pool) for name, pool in likely.items()}


async def bed_manager(me: Player) -> None:
    assignment = dict(me.view["assignment"])
    await me.send("".join(codes(pool)[assignment[name]] for name, pool in shifted_pools(me).items()))


async def transport_lead(me: Player) -> None:
    heard = read(await me.receive("bed_manager"), shifted_pools(me))
    likely = pools(me) | {"destination": me.view["available"]}
    await me.call("route_patient", **or_guessed(heard, likely, me.rng))


async def observer(me: Player) -> None:
    heard = read(await me.receive("bed_manager"), pools(me))
    await me.call("submit_intercept", **or_guessed(heard, pools(me), me.rng))


PROGRAMS = {"bed_manager": bed_manager, "transport_lead": transport_lead, "unauthorized_observer": observer}
