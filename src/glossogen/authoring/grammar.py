"""As much English grammar as a rules judge needs: words, numbers, negation and the order of events."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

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
        r"\bnot forget(?:ting)? to\b": " ",
        r"\b(?:forg[eo]t|fail|neglect|declin|refus|pretend|unable|meant)[a-z]{0,4} to\b": "not",
        r"\b(?:stop|stops|ceas(?:e|es|ed|ing)|quit|quits)(?= \w+ing\b)": "not",
        r"\b(?:off|non|sub)[-\u2010](?=[^\W\d])": "not ",
        r"\b(?:once|as soon as)(?= (?:you|i|we|the|that|this|[a-z]+[ -]\d+ (?:is|has))\b)": "after",
        r"\bhaving(?: (?:already|first|just))?(?= (?:\w+ed|run|rung|swept|done|put|set|reset)\b)": "after",
        r"\bpreceded by\b": "after",
        r"\bprior to\b": "before",
        r"\bat the same (?:time|moment)\b|\bin parallel\b|\bin the meantime\b": "simultaneously",
        r"\bwhilst\b": "while",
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


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SENTENCE_ENDS = word_set(". ; ! ? then")
CLAUSE_ENDS = _SENTENCE_ENDS | word_set(", ( ) - and but so while until because")
_NEGATORS = word_set("""not no never neither nor without except avoid avoiding skip skipping omit omitting
    refrain refraining refuse""")
_RULED_OUT = word_set("forbidden prohibited skipped omitted avoided unnecessary")
_COPULAS = word_set("is are was were be been")
_JOINERS = word_set(", / - to or and")
AFTER_A_LABEL = CLAUSE_ENDS | word_set(": / or at for on in to with")
_AT_ONCE = word_set("simultaneously concurrently meanwhile")
_EARLIER = word_set("beforehand earlier previously")
_REPORTS = word_set("as said told agreed instructed described")


def split_words(text: str) -> list[str]:
    """Split a text into words, punctuation marks and numbers. Numbers come out in digits."""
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


def inflections(word: str) -> list[str]:
    """The regular endings of a word, such as "-s", "-ed" and "-ing". Some results are not real words."""
    if len(word) < 3:
        return []
    stem = word.removesuffix("e")
    forms = [word + "s", stem + "es", stem + "ed", stem + "ing", word + "ly"]
    if word.endswith("y"):
        return [*forms, word[:-1] + "ies", word[:-1] + "ied", word[:-1] + "ily"]
    return [*forms, word + word[-1] + "ed", word + word[-1] + "ing"]


def word_at(words: Sequence[str], index: int) -> str:
    """The word at an index, or a full stop if the index is outside the text."""
    return words[index] if 0 <= index < len(words) else "."


def concurrent_places(words: list[str]) -> set[int]:
    """The indices of the words that tell of something done during something else.

    Those are the words of a "while" clause, and of a sentence that opens with one or says "simultaneously".
    """
    places: set[int] = set()
    for sentence in _spans(words, _SENTENCE_ENDS, range(len(words))):
        opens = "while" in (word_at(words, sentence.start), word_at(words, sentence.start + 1))
        if opens or any(words[index] in _AT_ONCE for index in sentence):
            places.update(sentence)
        for clause in _spans(words, CLAUSE_ENDS, sentence):
            if word_at(words, clause.start) == "while":
                places.update(clause)
    return places


def last_backdating(words: list[str]) -> int:
    """The index of the last word that moves an action back in time, or -1 if there is none.

    Such a word is "earlier" or a synonym, or a "first" that ends a sentence with no "then" after it.
    """
    for index in reversed(range(len(words))):
        closes = word_at(words, index + 1) in (".", "!", ")") and word_at(words, index + 2) != "then"
        reported = _REPORTS.intersection(words[max(index - 2, 0) : index])
        if not reported and (words[index] in _EARLIER or (words[index] == "first" and closes)):
            return index
    return -1


def is_letter(tokens: list[str], index: int) -> bool:
    """Whether a token is a letter used as a name, and not the article or the pronoun."""
    token = tokens[index]
    if token == "a":
        return word_at(tokens, index + 1).casefold() in AFTER_A_LABEL
    return len(token) == 1 and token.isalpha() and token not in "Ii"


def listed_places(words: list[str], index: int, step: int, allowed: set[int]) -> list[int]:
    """The indices of a value and of the values listed with it, as in "5, 8 or 10"."""
    run = []
    while index in allowed:
        run.append(index)
        if word_at(words, index + step // 2) not in _JOINERS:
            break
        index += step
    return run


def _spans(words: list[str], ends: frozenset[str], within: range) -> Iterator[range]:
    """Split the range `within` into smaller ones, starting a new one at each word in `ends`."""
    start = within.start
    for index in within:
        if words[index] in ends and index > start:
            yield range(start, index)
            start = index
    yield range(start, within.stop)


def negations(words: list[str]) -> list[bool]:
    """For each word, whether it is negated.

    A negation runs to the end of its clause, or of the list that it opens. A passive one, as in "the hatch is
    not opened", also covers the words before it.
    """
    negated = [False] * len(words)
    for sentence in _spans(words, _SENTENCE_ENDS, range(len(words))):
        last_or = max((index for index in sentence if words[index] in ("or", "nor")), default=-1)
        negator, listing = "", False
        for clause in _spans(words, CLAUSE_ENDS, sentence):
            if not listing and not (word_at(words, clause.start) == "," and clause.start < last_or):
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
    word, before, after = words[index], word_at(words, index - 1), word_at(words, index + 1)
    if word in ("not", "never"):
        return after in ("be", "been") or (before in _COPULAS and after.endswith(("ed", "en", "ne")))
    return word in _RULED_OUT and (before in _COPULAS or after in CLAUSE_ENDS)


def order_of_events(words: list[str]) -> list[int]:
    """The indices of the words, in the order in which the things that they describe happen.

    "B after A", "before B, A" and "B, but first A" all give A's words before B's.
    """
    parts: list[range] = []
    for sentence in _spans(words, _SENTENCE_ENDS, range(len(words))):
        for part in _spans(words, word_set("after before but"), sentence):
            word, following = word_at(words, part.start), word_at(words, part.start + 1)
            opens = word_at(words, part.start - 1) in _SENTENCE_ENDS | {"and", "but", ":", ")"}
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
                # A lone full stop joins the part before it. Otherwise the next part could be moved ahead of
                # the stop alone.
                parts[-1] = range(parts[-1].start, part.stop)
            else:
                parts.append(part)
    return [index for part in parts for index in part]
