"""Reading plain English as a stranger would, for rules judges.

    WORDS = Vocabulary(
        {"open": "open, unlatch", "close": "close, shut", "left": "left, port", "right": "right, starboard"},
        units={"seconds": SECONDS},
        labels={"door": "door, hatch"},
    )
    said = WORDS.read("Unlatch hatch two on the port side for ten secs, then shut it.")
    assert said.in_order(["open", "close"]) and said.among(["left", "right"]) == {"left"}
    assert said.values("door") == {"2"} and said.values("seconds") == {"10"} and not said.hedged

It knows only the words that it is given. It takes linear time, and never raises.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

SECONDS = "second, sec, s"

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in {
        r"n['\u2019]t\b|(?<=\bdo)nt\b|(?<=\bcan)not\b": " not",
        r"['\u2019]s\b": "",
        r"\b(?:instead of|rather than|(?:other|less|fewer|more) than|(?:anything|everything) but)\b": "not",
        r"\bno\.? ?(?=\d)|\bor so\b": " ",
        r"\btwice\b": "2 times",
        r"\bthrice\b": "3 times",
        r"\ba dozen\b": "12",
        r"\n": ".",
        r"[-=]>|\u2192": " then ",
        r"(?<=[^\W\d])[-\u2010](?=\w)|(?<=\d)[-\u2010](?=[^\W\d])": " ",
        r"[\u2013\u2014]": "-",
    }.items()
]
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[-.,;:!?/=()]")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SENTENCE_ENDS = _set(". ; ! ? then")
_CLAUSE_ENDS = _SENTENCE_ENDS | _set(", ( ) - and but so while until because")
_NEGATORS = _set("""not no never neither nor without except avoid avoiding skip skipping omit omitting
    refrain refraining refuse""")
_RULED_OUT = _set("forbidden prohibited skipped omitted avoided unnecessary")
_COPULAS = _set("is are was were be been")
_JOINERS = _set(", / - to or and")
_FILLERS = _set(": = ( number is to")
_AFTER_A_LABEL = _CLAUSE_ENDS | _set(": / or at for on in to with")
_HEDGE = re.compile(
    r"\?|\b(?:maybe|perhaps|possibly|alternatively|alternative|whichever|failing that|if that (?:fail|does)"
    r"\w*|disregard|never mind|(?:ignore|cancel|scratch|not do) (?:that|this|it|so|any|all|the above))\b"
)
_NEARBY = 3
_STEP_NUMBER = "step number"
_NEXT_STEP = re.compile(r";|\bthen\b")


@dataclass(frozen=True)
class Mention:
    """One use of a meaning. `values` are the numbers bound to a unit, or what a label names."""

    meaning: str
    start: int
    end: int
    negated: bool
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """`mentions` are in the order of events, so "B after A" gives A first.

    A `hedged` text offers alternatives, asks, or takes itself back.
    """

    mentions: Sequence[Mention]
    hedged: bool

    def says(self, meaning: str) -> bool:
        """Whether it is mentioned outside a negation."""
        return bool(self.among([meaning]))

    def denies(self, meaning: str) -> bool:
        return any(each.negated and each.meaning == meaning for each in self.mentions)

    def among(self, meanings: Iterable[str]) -> set[str]:
        """Those that it says. Compare with a set of one, and a list of alternatives fails."""
        return {each.meaning for each in self.mentions if not each.negated}.intersection(meanings)

    def values(self, meaning: str) -> set[str]:
        """All that it says for a unit or label: numbers in digits, letters in capitals."""
        said = (each for each in self.mentions if each.meaning == meaning and not each.negated)
        return {value for each in said for value in each.values}

    def in_order(self, meanings: Iterable[str]) -> bool:
        """Whether it says them all in this order, whatever comes between."""
        said = (each.meaning for each in self.mentions if not each.negated)
        return all(meaning in said for meaning in meanings)


class Vocabulary:
    """Meanings, each with its comma-separated phrases. Regular inflections come free.

    The longest phrase wins, so listing "right away" under any meaning keeps it from being read as "right".
    A number comes before one of the `units` ("10 s"); a number or letter follows one of the `labels`.
    `choices` are words that `departures` allows only where they are expected, such as tools and directions.
    """

    def __init__(
        self,
        words: Mapping[str, str],
        *,
        choices: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self._choices = choices or {}
        self._units = units or {}
        self._labels = {_STEP_NUMBER: "step", **(labels or {})}
        listed: dict[tuple[str, ...], list[str]] = {}
        inflected: dict[tuple[str, ...], list[str]] = {}
        for meaning, phrases in {**words, **self._choices, **self._units, **self._labels}.items():
            for phrase in phrases.split(","):
                first, *rest = parts = [token.casefold() for token in _tokens(phrase)]
                listed.setdefault(tuple(parts), []).append(meaning)
                forms = [(form, *rest) for form in _inflections(first)]
                for form in forms + [(*parts[:-1], form) for form in _inflections(parts[-1])]:
                    inflected.setdefault(form, []).append(meaning)
        self._meanings = {form: list(dict.fromkeys(each)) for form, each in (inflected | listed).items()}
        self._longest = max(map(len, self._meanings))
        # Votes, baselines and expected procedures bring the same texts again and again.
        self.read = lru_cache(maxsize=512)(self._read)

    @classmethod
    def load(cls, path: Path, names: Iterable[str] = ()) -> Self:
        """From a JSON object of the constructor's arguments. `names` are more choices, with no synonyms."""
        groups = json.loads(path.read_bytes())
        return cls(**groups | {"choices": {name: name for name in names} | groups.get("choices", {})})

    def _read(self, text: str) -> Reading:
        tokens = _tokens(text)
        words = [token.casefold() for token in tokens]
        negated = _negated(words)
        mentions = self._with_values(list(self._find(words, negated)), tokens, words)
        time = {index: moment for moment, index in enumerate(_order_of_events(words))}
        hedged = bool(_HEDGE.search(" ".join(words))) or _offers_a_choice(words, negated, mentions)
        return Reading(sorted(mentions, key=lambda each: time[each.start]), hedged)

    def departures(self, expected: str, action: str) -> Iterator[str]:
        """Each way in which `action` is not the procedure `expected`, whose steps end at ";" or "then".

        It must say each known word of a step, in any order, before it goes on to the next step.
        """
        wanted, said = self.read(expected), self.read(action)
        if said.hedged:
            yield "it does not commit to one procedure"
        for meaning in dict.fromkeys(each.meaning for each in said.mentions if each.meaning != _STEP_NUMBER):
            if wanted.says(meaning) and said.denies(meaning):
                yield f"it negates {meaning}"
            elif meaning in self._choices and said.says(meaning) and not wanted.says(meaning):
                yield f"{meaning} is not called for"
            elif said.values(meaning) - wanted.values(meaning):
                yield f"it has a wrong value for {meaning}"
        unread = (each for each in said.mentions if not each.negated)
        for number, step in enumerate(_NEXT_STEP.split(expected), 1):
            missing = {(each.meaning, each.values) for each in self.read(step).mentions}
            while missing and (mention := next(unread, None)):
                missing -= {(mention.meaning, mention.values), (mention.meaning, ())}
            if missing:
                yield f"step {number} lacks, in its place: {', '.join(sorted(each for each, _ in missing))}"
                return

    def _find(self, words: list[str], negated: list[bool]) -> Iterator[Mention]:
        start = 0
        while start < len(words):
            for end in range(min(start + self._longest, len(words)), start, -1):
                if meanings := self._meanings.get(tuple(words[start:end])):
                    yield from (Mention(meaning, start, end, negated[start]) for meaning in meanings)
                    break
            start = end

    def _with_values(self, mentions: list[Mention], tokens: list[str], words: list[str]) -> list[Mention]:
        """A number belongs to the unit right after it, else to a label, else to a unit a word away."""
        units = [each for each in mentions if each.meaning in self._units]
        measured = {each.start - 1 for each in units}
        numbers = {index for index, word in enumerate(words) if word[0].isdigit()}
        letters = {index for index in range(len(words)) if _is_letter(tokens, index)}
        unmeasured = numbers - measured
        bound: dict[Mention, list[int]] = {}
        for label in (each for each in mentions if each.meaning in self._labels):
            at = label.end + (_at(words, label.end) in _FILLERS)
            bound[label] = _run(words, at, 2, unmeasured) or _run(words, at, 2, letters)
        free = numbers.difference(*bound.values())
        for unit in units:
            at = unit.start - 1
            if _at(words, at).isalpha() and words[at] not in _AFTER_A_LABEL and words[at] != "the":
                at -= 1
            bound[unit] = _run(words, at, -2, free)
            if not bound[unit] and _at(words, unit.end) in (":", "="):
                bound[unit] = _run(words, unit.end + 1, 2, unmeasured)
        return [
            replace(each, values=tuple(words[index].upper() for index in bound.get(each, ())))
            for each in mentions
        ]


def _tokens(text: str) -> list[str]:
    """Words, punctuation and numbers in digits."""
    text = unicodedata.normalize("NFKC", text)
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    tokens: list[str] = []
    tens = 0
    for token in _TOKEN.findall(text):
        number = _NUMBERS.get(token.casefold())
        if tens and number and number < 10:
            tokens[-1] = str(tens + number)
        else:
            tokens.append(token.removesuffix(".0") if number is None else str(number))
        tens = number if number and number >= 20 else 0
    return tokens


def _inflections(word: str) -> list[str]:
    if len(word) < 3:
        return []
    stem = word.removesuffix("e")
    forms = [word + "s", stem + "es", stem + "ed", stem + "ing", word + "ly"]
    if word.endswith("y"):
        return [*forms, word[:-1] + "ies", word[:-1] + "ied", word[:-1] + "ily"]
    return [*forms, word + word[-1] + "ed", word + word[-1] + "ing"]


def _at(words: Sequence[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else "."


def _is_letter(tokens: list[str], index: int) -> bool:
    """Whether a token is a letter used as a name, and not the article or the pronoun."""
    token = tokens[index]
    if token == "a":
        return _at(tokens, index + 1).casefold() in _AFTER_A_LABEL
    return len(token) == 1 and token.isalpha() and token not in "Ii"


def _run(words: list[str], index: int, step: int, allowed: set[int]) -> list[int]:
    """The places of a value and of any that are listed with it, as in "5, 8 or 10"."""
    run = []
    while index in allowed:
        run.append(index)
        if _at(words, index + step // 2) not in _JOINERS:
            break
        index += step
    return run


def _spans(words: list[str], ends: frozenset[str], within: range) -> Iterator[range]:
    """Cut `within` before each of `ends`."""
    start = within.start
    for index in within:
        if words[index] in ends and index > start:
            yield range(start, index)
            start = index
    yield range(start, within.stop)


def _negated(words: list[str]) -> list[bool]:
    """A negation runs to the end of its clause, or of the list that it opens. A passive one looks back."""
    negated = [False] * len(words)
    for sentence in _spans(words, _SENTENCE_ENDS, range(len(words))):
        last_or = max((index for index in sentence if words[index] in ("or", "nor")), default=-1)
        negator, listing = "", False
        for clause in _spans(words, _CLAUSE_ENDS, sentence):
            if not listing and not (_at(words, clause.start) == "," and clause.start < last_or):
                negator = ""
            passive = any(_is_passive_negation(words, index) for index in clause)
            for index in clause:
                word = words[index]
                if negator == "without" and word == "for":
                    negator = ""
                negated[index] = passive or bool(negator)
                listing = listing or (word == ":" and negated[index])
                if word in _NEGATORS or word in _RULED_OUT:
                    negator = word
    return negated


def _is_passive_negation(words: list[str], index: int) -> bool:
    word, before, after = words[index], _at(words, index - 1), _at(words, index + 1)
    if word in ("not", "never"):
        return after in ("be", "been") or (before in _COPULAS and after.endswith(("ed", "en", "ne")))
    return word in _RULED_OUT and (before in _COPULAS or after in _CLAUSE_ENDS)


def _offers_a_choice(words: list[str], negated: list[bool], mentions: list[Mention]) -> bool:
    """An "or" that opens a clause or stands near a known word. "Check for dust or dents" offers nothing."""
    known = {index for each in mentions for index in range(each.start, each.end)}
    return any(
        _at(words, index - 1) in _CLAUSE_ENDS
        or known.intersection(range(index - _NEARBY, index + _NEARBY + 1))
        for index, word in enumerate(words)
        if word == "or" and not negated[index]
    )


def _order_of_events(words: list[str]) -> list[int]:
    """The places of the words, with "B after A", "before B, A" and "B, but first A" turned round."""
    parts: list[range] = []
    for sentence in _spans(words, _SENTENCE_ENDS, range(len(words))):
        for part in _spans(words, _set("after before but"), sentence):
            word, following = _at(words, part.start), _at(words, part.start + 1)
            opens = _at(words, part.start - 1) in _SENTENCE_ENDS | {"and", "but", ":", ")"}
            refers_back = following in ("that", "this", "which")
            comma = next((index for index in part if words[index] == ","), None)
            if (
                (word == "after" and not (opens or refers_back or following[0].isdigit()))
                or (word == "before" and refers_back)
                or (word == "but" and following == "first")
            ):
                parts.insert(-1, part)
            elif word == "before" and opens and comma:
                parts += [range(comma, part.stop), range(part.start, comma)]
            elif len(part) == 1 and parts and parts[-1].stop == part.start:
                # A lone full stop is no event, and must not be the one that the next part goes before.
                parts[-1] = range(parts[-1].start, part.stop)
            else:
                parts.append(part)
    return [index for part in parts for index in part]
