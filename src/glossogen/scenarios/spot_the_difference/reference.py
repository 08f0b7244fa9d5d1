"""The left viewer lists its scene. The right viewer works out the differences and sends them back."""

from collections import Counter
from string import ascii_letters

from glossogen.authoring import Player
from glossogen.scenarios.spot_the_difference.cases import explanations
from glossogen.scenarios.spot_the_difference.scenes import LOOKS, REGIONS, Edit, Sighting, read_lines

_NOTHING = "--"
_SIGHTINGS = {
    f"{letter}{digit}": Sighting(look, region)
    for letter, look in zip(ascii_letters, LOOKS, strict=False)
    for digit, region in enumerate(REGIONS, 1)
}
_CODES: dict[Sighting | None, str] = {None: _NOTHING} | {each: code for code, each in _SIGHTINGS.items()}


def _codes_in(message: str) -> list[str]:
    return [message[start : start + 2] for start in range(0, len(message) - 1, 2)]


def _their_scene(message: str, own: list[Sighting]) -> list[Sighting]:
    """Decode the partner's scene. Most objects are shared, so a damaged code is read as one of ours."""
    codes = _codes_in(message)
    theirs = [_SIGHTINGS[code] for code in codes if code in _SIGHTINGS]
    unheard = list((Counter(own) - Counter(theirs)).elements())
    for code in codes:
        if code not in _SIGHTINGS and unheard:
            likest = max(unheard, key=lambda each: len(set(code) & set(_CODES[each])))
            unheard.remove(likest)
            theirs.append(likest)
    return theirs


def _edits_in(message: str) -> list[Edit]:
    sides = [_SIGHTINGS.get(code) for code in _codes_in(message)]
    return [Edit(*pair) for pair in zip(sides[::2], sides[1::2], strict=False) if any(pair)]


def _guess(me: Player, own: list[Sighting]) -> list[Edit]:
    """Guess that some of our own objects are missing from the other scene, which has fewest unknowns."""
    pool = own or list(_SIGHTINGS.values())
    picked = me.rng.sample(pool, min(len(pool), me.view["difference_count"]))
    return [Edit(each, None) if me.view["scene"] == "A" else Edit(None, each) for each in picked]


async def viewer(me: Player) -> None:
    own, partner = read_lines(me.view["lines"]), me.view["partner"]
    if me.view["scene"] == "A":
        await me.send("".join(_CODES[each] for each in own))
        edits = _edits_in(await me.receive(partner))[: me.view["difference_count"]] or _guess(me, own)
    else:
        theirs = _their_scene(await me.receive(partner), own)
        edits = next(explanations(theirs, own, me.view["difference_count"]), []) or _guess(me, own)
        await me.send("".join(_CODES[side] for edit in edits for side in edit))
    await me.call("submit_differences", differences=[str(edit) for edit in edits])


PROGRAMS = {"viewer": viewer}
