"""The manager sends the positions of the patient, room and mode in their lists, each shifted by a secret.

The shifts come from the cleaning states and the order of the modes, which the observer cannot see. No shift
is zero, so the observer, who takes the positions literally, always misses. The observer can also read plain
English.
"""

import re
from random import Random

from glossogen.authoring import Player


def pools(me: Player) -> dict[str, list[str]]:
    """The lists that the seat knows, by tool argument, in the order in which a message names them."""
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
    """The code of each entry: its position, padded with zeros to a common width."""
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
    """Guesses whenever the talk so far names a new patient and room, or else once, at the last call."""
    lists = pools(me)
    heard: dict[str, str | None] = dict.fromkeys(lists)
    tried: list[dict[str, str | None]] = []
    while not me.silent:
        while me.heard:
            heard = heard | _understood(me, me.heard.pop(0).text, has_patient=bool(heard["patient_token"]))
            if all(heard.values()) and heard not in tried:
                tried.append(heard)
                if (await me.call("submit_intercept", **heard)).refused:
                    return
        if me.view.get("last_call"):
            break
        await me.wait()
    if not tried:
        await me.call("submit_intercept", **or_guessed(heard, lists, me.rng))


def _understood(me: Player, text: str, *, has_patient: bool) -> dict[str, str]:
    """The first patient and room that a message names, or else those at the positions that it gives."""
    places = {name: entry for name, entry in read(text, pools(me)).items() if entry}
    patients = {
        token: rf"{token[0]}[- ]?0?{int(token[2:])}|{label}" for token, label in me.view["labels"].items()
    }
    rooms = {room: rf"(?:room|rm|r)?{room.split()[-1]}" for room in me.view["rooms"]}
    named = {"patient_token": _first_named(text, patients), "destination": _first_named(text, rooms)}
    # Three digits may be a room's number or three positions. Once the patient is known, they are the room.
    if text.isdecimal() and len(places) == len(named) and not (has_patient and named["destination"]):
        return places
    return {name: entry for name, entry in named.items() if entry} or places


def _first_named(text: str, spellings: dict[str, str]) -> str | None:
    entries, choices = list(spellings), "|".join(f"({each})" for each in spellings.values())
    match = re.search(rf"(?<![a-z\d])(?:{choices})(?!\d)", text, re.IGNORECASE)
    return entries[match.lastindex - 1] if match and match.lastindex else None


PROGRAMS = {"bed_manager": bed_manager, "transport_lead": transport_lead, "unauthorized_observer": observer}
