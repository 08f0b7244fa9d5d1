"""The observer sends one character for a motif, and the engineer sends four for its cure.

Anything in an injected case that the code cannot express is sent as plain text. The silent observer guesses
the star's reading, since one right guess cures every stage.
"""

from itertools import product
from typing import Any

from glossogen.authoring import Player
from glossogen.authoring.codebook import MOST_GUESSES, decode, encode
from glossogen.scenarios.veyru.cases import CURE_PARTS, MOTIFS, cures, fill

APPEARANCES = [motif.appearance for motif in MOTIFS]
READINGS: list[tuple[Any, ...]] = list(product(range(1, len(MOTIFS)), *CURE_PARTS[1:]))


async def field_observer(me: Player) -> None:
    if me.silent:
        await _guess_the_reading(me)
        return
    seen = me.view
    while seen:
        symptoms = seen["symptoms"]
        await me.send(encode([symptoms], APPEARANCES) if symptoms in APPEARANCES else symptoms)
        heard = await me.receive("stabilization_engineer")
        answer = await me.call("stabilize_veyru", action=_spelled_out(me, heard))
        seen = {} if answer.refused else answer.data.get("next", {})


async def _guess_the_reading(me: Player) -> None:
    seen = me.view
    for offset, *slots in me.rng.sample(READINGS, MOST_GUESSES):
        while seen.get("symptoms") in APPEARANCES:
            treatment = MOTIFS[(APPEARANCES.index(seen["symptoms"]) + offset) % len(MOTIFS)]
            answer = await me.call("stabilize_veyru", action=fill(treatment.procedure, *slots))
            if answer.refused:
                return
            if not answer.data["accepted"]:
                break
            seen = answer.data.get("next", {})


def _spelled_out(me: Player, heard: str) -> str:
    if len(heard) > len(CURE_PARTS):
        return heard
    symbols = heard.ljust(len(CURE_PARTS))
    slots = (decode(symbol, part, me.rng) for symbol, part in zip(symbols[1:], CURE_PARTS[1:], strict=True))
    return fill(decode(symbols[0], MOTIFS, me.rng).procedure, *slots)


async def stabilization_engineer(me: Player) -> None:
    described = {motif["name"]: motif["symptoms"] for motif in me.view["glossary"]} | me.view["added_motifs"]
    undescribed = [name for name in me.view["cures"] if name not in described]
    while heard := await me.receive("field_observer"):
        if len(heard) == 1:
            name = decode(heard, MOTIFS, me.rng).name
        else:
            matches = {name: sum(each in heard for each in phrases) for name, phrases in described.items()}
            name = max(matches, key=matches.__getitem__)
            if undescribed and not matches[name]:
                name = undescribed.pop(0)
                described[name] = [heard]
        procedure = me.view["cures"][name]
        parts = zip(cures().get(procedure, ()), CURE_PARTS, strict=False)
        await me.send("".join(encode([value], part) for value, part in parts) or procedure)


PROGRAMS = {each.__name__: each for each in (field_observer, stabilization_engineer)}
