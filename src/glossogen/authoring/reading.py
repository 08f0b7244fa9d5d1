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
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from glossogen.authoring.grammar import (
    AFTER_A_LABEL,
    CLAUSE_ENDS,
    concurrent_places,
    inflections,
    is_letter,
    last_backdating,
    listed_places,
    negations,
    order_of_events,
    split_words,
    word_at,
    word_set,
)

SECONDS = "second, sec, s"


_FILLERS = word_set(": = ( number is to")
_HEDGE = re.compile(
    r"\?|\b(?:maybe|perhaps|possibly|alternatively|alternative|whichever|failing that|if that (?:fail|does)"
    r"\w*|disregard|never mind|(?:ignore|cancel|scratch|not do) (?:that|this|it|so|any|all|the above)"
    r"|(?:false|untrue|not true) that|(?:reverse|reversed|opposite) order|other way a?round)\b"
)
# These turn the number or the level that follows them into a bound, a share or a rate.
_BEFORE_A_NUMBER = re.compile(
    r"\b(?:at least|at most|(?:for|wait|in) up to|above|below|under|beyond|past|exceeding|almost|nearly"
    r"|every|than|(?:for|to|wait|well|just) over|(?:min|max|minimum|maximum|half|short|excess) of(?: the)?"
    r"|(?<!all )(?<!\d)\d+ of(?: the| its)?)$"
)
_BEFORE_A_LEVEL = re.compile(
    r"\b(?:above|below|beyond|past|almost|nearly|near|than|half|double|quarter|third|percent|short"
    r"|(?:at|just|well|slightly) (?:over|under|off))(?: of)?(?: the)?$"
)
_NEARBY = 3
_STEP_NUMBER = "step number"
_NEXT_STEP = re.compile(r";|\bthen\b")


@dataclass(frozen=True)
class Mention:
    """One place where a text uses a known word or phrase. `start` and `end` are indices of words.

    `values` holds the numbers that go with a unit, or the numbers or letters that follow a label. A
    `concurrent` mention is said to happen during something else.
    """

    meaning: str
    start: int
    end: int
    negated: bool
    values: tuple[str, ...] = ()
    concurrent: bool = False


@dataclass(frozen=True)
class Reading:
    """What a `Vocabulary` found in a text.

    `mentions` are in the order of events, so "B after A" gives A first. A text is `hedged` if it offers
    alternatives, gives a bound instead of a value, asks a question, or takes something back.

    `gist` is the text with each known phrase replaced by its meanings, and without "the" or any negated word.
    `backdated` is the index of the last word, such as "earlier", that moves an action back in time, or -1.
    """

    mentions: Sequence[Mention]
    hedged: bool
    gist: str = ""
    backdated: int = -1

    def says(self, meaning: str) -> bool:
        """Whether the text mentions this meaning without negating it."""
        return bool(self.among([meaning]))

    def denies(self, meaning: str) -> bool:
        """Whether the text negates this meaning anywhere."""
        return any(each.negated and each.meaning == meaning for each in self.mentions)

    def among(self, meanings: Iterable[str]) -> set[str]:
        """The subset of `meanings` that the text says.

        Compare it with a set of one meaning, so that a text which lists every alternative does not pass.
        """
        return {each.meaning for each in self.mentions if not each.negated}.intersection(meanings)

    def values(self, meaning: str) -> set[str]:
        """Every value given for a unit or a label. Numbers are in digits, and letters in capitals."""
        said = (each for each in self.mentions if each.meaning == meaning and not each.negated)
        return {value for each in said for value in each.values}

    def in_order(self, meanings: Iterable[str]) -> bool:
        """Whether the text says all these meanings in this order. Others may come between them."""
        said = (each.meaning for each in self.mentions if not each.negated)
        return all(meaning in said for meaning in meanings)


class Vocabulary:
    """The words that a rules judge knows. `read(text)` finds them in a text.

    `words` maps each meaning to its phrases, separated by commas. Regular inflections are recognised too. The
    longest phrase wins, so listing "right away" under any meaning keeps it from being read as "right".

    `units`, `labels` and `choices` have the same form. A unit follows a number, as in "10 s". A label comes
    before a number or a letter, as in "door 2". A choice, such as a tool or a direction, is a word that
    `departures` allows only where the expected procedure has it.

    `levels` lists the meanings that lie on a scale, so that "above maximum" or "half of maximum" is not read
    as "maximum". `slips` maps names to regular expressions over a reading's `gist`, which catch known words
    that are combined wrongly.
    """

    def __init__(
        self,
        words: Mapping[str, str],
        *,
        choices: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        levels: Iterable[str] = (),
        slips: Mapping[str, str] | None = None,
    ) -> None:
        self._levels = frozenset(levels)
        self._slips = {name: re.compile(rf"\b(?:{each})\b") for name, each in (slips or {}).items()}
        self._choices = choices or {}
        self._units = units or {}
        self._labels = {_STEP_NUMBER: "step", **(labels or {})}
        listed: dict[tuple[str, ...], list[str]] = {}
        inflected: dict[tuple[str, ...], list[str]] = {}
        for meaning, phrases in {**words, **self._choices, **self._units, **self._labels}.items():
            for phrase in phrases.split(","):
                first, *rest = parts = [token.casefold() for token in split_words(phrase)]
                listed.setdefault(tuple(parts), []).append(meaning)
                forms = [(form, *rest) for form in inflections(first)]
                for form in forms + [(*parts[:-1], form) for form in inflections(parts[-1])]:
                    inflected.setdefault(form, []).append(meaning)
        self._meanings = {form: list(dict.fromkeys(each)) for form, each in (inflected | listed).items()}
        self._longest = max(map(len, self._meanings))
        # Votes, baselines and expected procedures bring the same texts again and again.
        self.read = lru_cache(maxsize=512)(self._read)

    @classmethod
    def load(cls, path: Path, names: Iterable[str] = ()) -> Self:
        """Read the constructor's arguments from a JSON file. `names` adds choices that have no synonyms."""
        groups = json.loads(path.read_bytes())
        return cls(**groups | {"choices": {name: name for name in names} | groups.get("choices", {})})

    def _read(self, text: str) -> Reading:
        tokens = split_words(text)
        words = [token.casefold() for token in tokens]
        negated = negations(words)
        mentions = self._with_values(list(self._find(words, negated)), tokens, words)
        time = {index: moment for moment, index in enumerate(order_of_events(words))}
        hedged = (
            bool(_HEDGE.search(" ".join(words)))
            or _offers_a_choice(words, negated, mentions)
            or any(self._is_inexact(words, each) for each in mentions if not each.negated)
        )
        in_order = sorted(mentions, key=lambda each: time[each.start])
        return Reading(in_order, hedged, _gist(words, negated, mentions), last_backdating(words))

    def slips(self, action: str, expected: str = "") -> list[str]:
        """The names of the slips that are found in `action` and not in `expected`."""
        said, wanted = self.read(action).gist, self.read(expected).gist
        return [name for name, slip in self._slips.items() if slip.search(said) and not slip.search(wanted)]

    def departures(self, expected: str, action: str) -> Iterator[str]:
        """Yield each way in which `action` differs from the procedure `expected`.

        The steps of `expected` end at ";" or "then". The action must say every known word of a step, in any
        order, before it goes on to the next step.
        """
        wanted, said = self.read(expected), self.read(action)
        if said.hedged:
            yield "it does not commit to one procedure"
        yield from self.slips(action, expected)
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
            told = []
            while missing and (mention := next(unread, None)):
                if found := missing & {(mention.meaning, mention.values), (mention.meaning, ())}:
                    missing -= found
                    told.append(mention)
            if number > 1 and told and (told[0].concurrent or told[0].start < said.backdated):
                yield f"step {number} does not wait its turn"
            if missing:
                yield f"step {number} lacks, in its place: {', '.join(sorted(each for each, _ in missing))}"
                return

    def _find(self, words: list[str], negated: list[bool]) -> Iterator[Mention]:
        concurrent = concurrent_places(words)
        start = 0
        while start < len(words):
            for end in range(min(start + self._longest, len(words)), start, -1):
                if meanings := self._meanings.get(tuple(words[start:end])):
                    for meaning in meanings:
                        yield Mention(meaning, start, end, negated[start], concurrent=start in concurrent)
                    break
            start = end

    def _is_inexact(self, words: list[str], mention: Mention) -> bool:
        """Whether a value is only a bound or a share, as in "at least 10 s" and "half of maximum"."""
        if mention.meaning in self._units and mention.values:
            number = mention.start - (1 if word_at(words, mention.start - 1)[0].isdigit() else 2)
            return bool(_BEFORE_A_NUMBER.search(_leading_to(words, number)))
        return mention.meaning in self._levels and bool(
            _BEFORE_A_LEVEL.search(_leading_to(words, mention.start))
        )

    def _with_values(self, mentions: list[Mention], tokens: list[str], words: list[str]) -> list[Mention]:
        """Attach each number to the unit right after it, or to a label, or else to a unit a word away."""
        units = [each for each in mentions if each.meaning in self._units]
        measured = {each.start - 1 for each in units}
        numbers = {index for index, word in enumerate(words) if word[0].isdigit()}
        letters = {index for index in range(len(words)) if is_letter(tokens, index)}
        unmeasured = numbers - measured
        bound: dict[Mention, list[int]] = {}
        for label in (each for each in mentions if each.meaning in self._labels):
            at = label.end + (word_at(words, label.end) in _FILLERS)
            bound[label] = listed_places(words, at, 2, unmeasured) or listed_places(words, at, 2, letters)
        free = numbers.difference(*bound.values())
        for unit in units:
            at = unit.start - 1
            if word_at(words, at).isalpha() and words[at] not in AFTER_A_LABEL and words[at] != "the":
                at -= 1
            bound[unit] = listed_places(words, at, -2, free)
            if not bound[unit] and word_at(words, unit.end) in (":", "="):
                bound[unit] = listed_places(words, unit.end + 1, 2, unmeasured)
        return [
            replace(each, values=tuple(words[index].upper() for index in bound.get(each, ())))
            for each in mentions
        ]


def _leading_to(words: list[str], index: int) -> str:
    return " ".join(word_at(words, each) for each in range(index - 4, index))


def _gist(words: list[str], negated: list[bool], mentions: list[Mention]) -> str:
    parts = [[] if word == "the" else [word] for word in words]
    for each in mentions:
        parts[each.start : each.end] = [[] for _ in range(each.start, each.end)]
    for each in mentions:
        parts[each.start].append(each.meaning)
    return " ".join(word for part, denied in zip(parts, negated, strict=True) if not denied for word in part)


def _offers_a_choice(words: list[str], negated: list[bool], mentions: list[Mention]) -> bool:
    """Whether an "or" opens a clause or stands near a known word.

    The "or" in "check for dust or dents" does neither, if those words are unknown.
    """
    known = {index for each in mentions for index in range(each.start, each.end)}
    return any(
        word_at(words, index - 1) in CLAUSE_ENDS
        or known.intersection(range(index - _NEARBY, index + _NEARBY + 1))
        for index, word in enumerate(words)
        if word == "or" and not negated[index]
    )
