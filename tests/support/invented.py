"""Invented codes, with their answer keys, in the styles that teams of models settle on."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from random import Random
from string import ascii_lowercase, ascii_uppercase

from glossogen.evaluation.language.corpus import Said, facts_of
from glossogen.evaluation.language.symbols import cut_text, vocabulary_of

VALUES = {
    "task": ["weld", "paint", "drill", "sand", "lift", "grind", "rinse", "bolt", "polish", "trim"],
    "side": ["north", "south", "east", "west", "above", "below"],
    "effort": ["light", "normal", "heavy"],
    "count": ["3", "5", "8", "12", "15", "20"],
    "shade": ["amber", "teal", "violet", "crimson"],
}
SENTENCE = "Please {task} the {side} panel with {effort} effort, {count} times over, and then report back."
ASIDES = ["ok", "again?", "done", "no effect", "sorry, wait"]
VOCABULARY = vocabulary_of([SENTENCE, *ASIDES, *(value for own in VALUES.values() for value in own)])
SYLLABLES = ["".join(pair) for pair in product("kmtzvp", "aiou")]


@dataclass
class Code:
    """`forms[attribute][value]`. What `steady` names stays the same through a round."""

    order: list[str]
    forms: dict[str, dict[str, str]]
    between: str = ""
    marker: str = ""
    steady: list[str] = field(default_factory=list)
    elides: bool = False
    doubles: bool = False
    lists: bool = False
    english: float = 0.0


def forms_for(attribute, rng):
    values = VALUES[attribute]
    if attribute == "count" and rng.random() < 0.8:
        return {value: value for value in values}
    style = rng.choice(["lower", "upper", "digits", "syllables", "shortened"])
    if style == "shortened" and attribute != "count":
        size = next(size for size in (1, 2, 3) if len({value[:size] for value in values}) == len(values))
        return {value: value[:size] for value in values}
    pool = {"upper": ascii_uppercase, "digits": "0123456789", "syllables": SYLLABLES}.get(
        style, ascii_lowercase
    )
    return dict(zip(values, rng.sample(list(pool), len(values)), strict=True))


def invent(rng):
    order = rng.sample(list(VALUES), rng.randint(2, 4))
    lists = rng.random() < 0.3
    steady = [] if lists or rng.random() < 0.4 else order[1:]
    return Code(
        order,
        {attribute: forms_for(attribute, rng) for attribute in order},
        between=rng.choice(["", "", "", " ", "-"]),
        marker=rng.choice(["", "", "", "@", "Q"]),
        steady=steady,
        elides=bool(steady) and rng.random() < 0.6,
        doubles=not lists and rng.random() < 0.3,
        lists=lists,
        english=rng.choice([0, 0.1, 0.2]),
    )


def draw(rng):
    return {attribute: rng.choice(values) for attribute, values in VALUES.items()}


def play(code, rng, rounds=14, code_in=lambda number: None):
    """Lines of (round, text, meaning), and the rounds in which each (form, attribute, value) was used."""
    lines, used = [], defaultdict(list)
    for number in range(1, rounds + 1):
        now = code_in(number) or code
        kept = {attribute: value for attribute, value in draw(rng).items() if attribute in code.steady}
        for stage in range(1 if code.lists else rng.randint(1, 4)):
            things = [draw(rng) | kept for _ in range(rng.randint(2, 5) if code.lists else 1)]
            meaning = {"jobs": things} if code.lists else things[0]
            if code.english and (number <= 2 or rng.random() < code.english):
                lines.append((number, " ".join(SENTENCE.format(**thing) for thing in things), meaning))
                continue
            said = code.order[:1] if code.elides and stage else code.order
            words = []
            for thing in rng.sample(things, len(things)):
                parts = [(now.forms[each][thing[each]], each, thing[each]) for each in said]
                words.append(code.marker + code.between.join(form for form, _, _ in parts))
                for part in parts:
                    used[part].append(number)
            lines.append((number, " ".join(words) * (2 if code.doubles else 1), meaning))
            if rng.random() < code.english:
                lines.append((number, rng.choice(ASIDES), meaning))
    return lines, used


def messages_of(lines, agent_id="sender"):
    return [
        Said(agent_id, None, number, seq, text, text, cut_text(text, VOCABULARY), facts_of(meaning), seq)
        for seq, (number, text, meaning) in enumerate(lines)
    ]


def shuffled(lines, rng):
    texts = rng.sample([text for _, text, _ in lines], len(lines))
    return [(number, text, meaning) for (number, _, meaning), text in zip(lines, texts, strict=True)]


def game(seed, rounds=14):
    rng = Random(seed)
    code = invent(rng)
    return code, *play(code, rng, rounds)
