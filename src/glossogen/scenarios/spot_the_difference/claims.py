"""What one submitted item claims, read with no knowledge of the scenes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from glossogen.authoring.reading import Mention, Vocabulary
from glossogen.authoring.unknown_words import unknown_words
from glossogen.scenarios.spot_the_difference.scenes import ATTRIBUTES, REGIONS


def _each(firsts: str, seconds: str) -> str:
    """Every two-word phrase made of one of `firsts` and one of `seconds`, separated by commas."""
    return ", ".join(f"{first} {second}" for first in firsts.split() for second in seconds.split())


_RESIZED = "grow, grew, grown, shrink, shrank, shrunk, enlarge, larger, bigger, smaller"
_PROPERTIES = "color colour size shape"
_SCENES = "scene image picture view viewer"
_OF_AN_OBJECT = "|".join(value for values in ATTRIBUTES.values() for value in values)
_REGION = "north|south|west|east|middle"
# Each wording that spoils a claim, and the kinds of claim that it spoils.
_SLIPS = {
    r"(within|inside)( of)?( article)?( same)? (" + _REGION + r"|region)(?!( \w+){0,6} to\b)|same region": {
        "moved"
    },
    rf"(outside|beyond|opposite|(away|far) from)( of)?( article)? ({_REGION})": {"changed", "in one scene"},
    # What is missing or extra is a part of the object: "is missing a point".
    rf"(absent (article|its|several|\d+)|article absent) (?!({_OF_AN_OBJECT}|{_REGION}|absent|scene"
    r"|first|second|object|item|shape|in|at|to|from|of|is)\b)[a-z]+": {"in one scene"},
}
# There are two sizes, so nothing is larger than large.
_THIRD_SIZE = re.compile(
    r"\b(?:(?:even|still|yet) (?:larger|bigger|smaller)"
    r"|(?:large|big) (?:in|to|and|but)\b.{0,40}\b(?:larger|bigger)"
    r"|(?:small|little) (?:in|to|and|but)\b.{0,40}\bsmaller)\b",
    re.IGNORECASE,
)
_WORDS = Vocabulary(
    {
        **{value: value for value in (*ATTRIBUTES["color"], *ATTRIBUTES["shape"])},
        "small": f"small, little, tiny, {_RESIZED}",
        "large": f"large, big, {_RESIZED}",
        "north": "north, northern, northwest, northeast, top, upper",
        "south": "south, southern, southwest, southeast, bottom, lower",
        "west": "west, western, northwest, southwest, left, left hand",
        "east": "east, eastern, northeast, southeast, right, right hand",
        "middle": "middle, mid, center, centre, central",
        "above": "above",
        "below": "below, under, beneath, underneath",
        "near": "near, nearest, closest, next to, right next to, beside, by, close to, closest to, "
        "nearest to, adjacent to, between, neighbor, neighbour",
        "of": "of",
        "and": "and",
        "it": "it",
        "to its": "to its, on its",
        "article": "the, a, an",
        "several": "2, 3, 4, all, every",
        "scene": f"{_each(_SCENES, 'a b 1 2')}, {_each('left right other', _SCENES)}, scene, image, picture, "
        "in a, a has, a shows, a :, ( a ), b, mine, yours, theirs, other, partner, i see, i have",
        "both": "both, neither",
        "same": "identical, unchanged, is the same, are the same",
        # These colors end like participles, so the reader takes the whole clause for a negated passive.
        "not that color": "is not red, is not green, was not red, was not green",
        "exists": "has, have, there, present, appear, exist, show, contain, see, counterpart",
        "does not": "does not",
        "absent": "missing, absent, remove, removal, delete, gone, disappear, vanish, lack, add, addition, "
        "additional, extra, new, only, nothing, none, empty",
        "moved": "move, relocate, shift, reposition, "
        f"{_each('change different', 'position place location')}, "
        f"{_each('swap switch trade exchange', 'places positions locations spots')}",
        "restyled": f"recolor, recolour, resize, {_RESIZED}, "
        f"{_each('change different', _PROPERTIES)}, {_each(_PROPERTIES, 'change')}",
        "contrast": "change, differ, different, difference, become, became, turn, replace, replaced by, "
        "swap, switch, instead, versus, vs, then, went from",
        "no bearing": "the only, only difference, 1 of the 2, 1 of 2, 1 of the 3, "
        "new position, new location, "
        + ", ".join(
            f"only {word}{each}" for word in ("", "the ", "its ", "in ") for each in _PROPERTIES.split()
        ),
    },
    slips={pattern: pattern for pattern in _SLIPS},
)

_ATTRIBUTE_OF = {value: attribute for attribute, values in ATTRIBUTES.items() for value in values}
_DIFFERING = {"moved", "restyled", "contrast"}
_OPPOSITE = {"north": "south", "south": "north", "west": "east", "east": "west"}
_VERTICAL = {"above": "north", "below": "south"}

# Phrases are found in an outline of the item that has one character for each word, and "." for any others.
_MARKS = {
    **{value: "S" if attribute == "shape" else "a" for value, attribute in _ATTRIBUTE_OF.items()},
    **dict.fromkeys(_OPPOSITE, "d"),
    **dict.fromkeys(_VERTICAL, "v"),
    **{"middle": "m", "near": "n", "of": "o", "and": "&", "it": "i", "to its": "t", "several": "#"},
}
_OBJECT = re.compile(r"(?P<lead>d{1,2}o|v|n\.?|&)?(?P<look>a{0,2}S)(?P<tail>td{1,2}|d{1,2}oi|vi)?")
_REGION_OR_ATTRIBUTE = re.compile(r"[dm]{1,2}|[aS]")


class Landmark(NamedTuple):
    """An object that is named only to locate another. `direction` leads from that other object to it."""

    attributes: frozenset[str]
    direction: frozenset[str]


class _Statement(NamedTuple):
    about: str
    values: frozenset[str]
    negated: bool


Change = Literal["changed", "moved", "in one scene"]


@dataclass(frozen=True)
class Claim:
    """Each of `places` holds the regions that one phrase may mean. "At the top" may mean three."""

    change: Change
    attributes: frozenset[str]
    places: frozenset[frozenset[str]]
    landmarks: frozenset[Landmark]


def read_claim(item: str) -> Claim | None:
    """What the item claims, or None unless it plainly states one difference of one object."""
    reading = _WORDS.read(item)
    outline, words = _outline(reading.mentions)
    landmarks, outline = _take_landmarks(outline, words)
    statements = list(_statements(outline, words))
    if reading.hedged or re.search("#[aS]", outline) or not _names_an_object(statements):
        return None
    if (change := _change(statements, reading.mentions)) is None:
        return None
    if _THIRD_SIZE.search(item) or any(change in _SLIPS[each] for each in _WORDS.slips(item)):
        return None
    return Claim(
        change,
        frozenset(value for each in statements if each.about != "region" for value in each.values),
        frozenset(each.values for each in statements if each.about == "region"),
        landmarks,
    )


def unknown_words_in(item: str) -> list[str]:
    return unknown_words(_WORDS, item, given=f"{_PROPERTIES} object region")


def _outline(mentions: Sequence[Mention]) -> tuple[str, list[Mention]]:
    """The outline, and the mention behind each of its characters."""
    marks, words, end = [], [], 0
    for mention in sorted(mentions, key=lambda each: each.start):
        if mention.start > end:
            marks.append(".")
            words.append(mention)
        if mention.meaning != "article":
            marks.append(_MARKS.get(mention.meaning, "."))
            words.append(mention)
        end = mention.end
    return "".join(marks), words


def _take_landmarks(outline: str, words: Sequence[Mention]) -> tuple[frozenset[Landmark], str]:
    """The landmarks, and the outline with them blanked out."""

    def compass(match: re.Match[str], group: str) -> list[str]:
        said = (words[at].meaning for at in range(*match.span(group)) if outline[at] in "dv")
        return [_VERTICAL.get(meaning, meaning) for meaning in said]

    landmarks, rest, last_end = set(), list(outline), -1
    for match in _OBJECT.finditer(outline):
        lead = match["lead"] and (match["lead"] != "&" or match.start() == last_end)
        if lead or match["tail"]:
            direction = [_OPPOSITE[each] for each in compass(match, "lead")] + compass(match, "tail")
            look = frozenset(words[at].meaning for at in range(*match.span("look")))
            landmarks.add(Landmark(look, frozenset(direction)))
            rest[match.start() : match.end()] = "." * len(match[0])
            last_end = match.end()
    return frozenset(landmarks), "".join(rest)


def _statements(outline: str, words: Sequence[Mention]) -> Iterator[_Statement]:
    """What is said of the item's own object, in order and without repeats."""
    said = set()
    for match in _REGION_OR_ATTRIBUTE.finditer(outline):
        meanings = frozenset(word.meaning for word in words[match.start() : match.end()])
        about = _ATTRIBUTE_OF.get(words[match.start()].meaning, "region")
        values = _regions(meanings) if about == "region" else meanings
        if values not in said:
            said.add(values)
            yield _Statement(about, values, words[match.start()].negated)


def _regions(meanings: frozenset[str]) -> frozenset[str]:
    bands = ((row, column) for row in ("north", "middle", "south") for column in ("west", "middle", "east"))
    return frozenset(
        region
        for region, band in zip(REGIONS, bands, strict=True)
        if (meanings == set(band) if "middle" in meanings else meanings <= set(band))
    )


def _names_an_object(statements: Sequence[_Statement]) -> bool:
    named = {each.about for each in statements}
    return "shape" in named and bool(named & {"size", "color"})


def _change(statements: Sequence[_Statement], mentions: Sequence[Mention]) -> Change | None:
    said = Counter(each.meaning for each in mentions if not each.negated)
    denied = Counter(each.meaning for each in mentions if each.negated)
    if said["same"] or denied.keys() & {"absent", "not that color", *_DIFFERING}:
        return None
    if denied.keys() & {"near", *_VERTICAL} and not statements[0].negated:
        return None
    # A second value for one attribute, as in "red in A and blue in B", is the claimed difference.
    seconds = [each for at, each in enumerate(statements) if each.about in {s.about for s in statements[:at]}]
    if not (seconds or said["moved"] or said["restyled"]):
        return "in one scene" if _is_in_one_scene(statements, said, denied) else None
    denial = next((each for each in statements if each.negated), None)
    contrasted = said.keys() & _DIFFERING or (said + denied)["scene"] > 1 or (denial and not said["both"])
    if not contrasted or len(seconds) > 1 or said["absent"] or denial not in (None, *seconds):
        return None
    if seconds and seconds[0].about != "region":
        return None if said["moved"] else "changed"
    return None if said["restyled"] else "moved"


def _is_in_one_scene(statements: Sequence[_Statement], said: Counter[str], denied: Counter[str]) -> bool:
    """True of "B has no red star", but not of "the star in B is not red" or "neither scene has one"."""
    no_such_object = denied.keys() & ATTRIBUTES["shape"]
    if not no_such_object and (denied.keys() & _ATTRIBUTE_OF or any(each.negated for each in statements)):
        return False
    if said["both"] or denied["scene"] > 1:
        return False
    scenes = (said + denied)["scene"]
    lacking = no_such_object or denied["scene"] or denied["exists"] or (said["does not"] and scenes > 1)
    return bool(said["absent"] or (scenes and lacking))
