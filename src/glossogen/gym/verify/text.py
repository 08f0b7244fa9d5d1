"""Reading a reply as a person would: past its reasoning, and blind to differences that do not show."""

import unicodedata
from decimal import Decimal

import regex

_TAG = r"(?:think|thinking)"
# Some chat templates write the opening tag themselves, and a reply that is cut off has no closing one.
_OPENED_FOR_IT = regex.compile(rf"\A(?:[^<]++|<(?!/?{_TAG}>))*+</{_TAG}>", regex.IGNORECASE)
_REASONING = regex.compile(rf"<({_TAG})>.*?(?:</\1>|(?P<unclosed>\Z))", regex.IGNORECASE | regex.DOTALL)
_DASH = r"[\p{Pd}\u2212]"
_INVISIBLE = regex.compile(r"[\u00ad\u200b\u2060\ufeff]")
_ONE_A_WORD = r"\p{Han}\p{Hiragana}\p{Katakana}"
_FOUR_A_WORD = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_WORD = regex.compile(rf"[{_ONE_A_WORD}]|[{_FOUR_A_WORD}]{{1,4}}")
_NUMBER = regex.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][-+]?\d{1,3}(?!\d))?")


def split_reasoning(reply: str) -> tuple[str, str | None]:
    """The answer, and the reasoning. A tag that is never closed counts only at the start."""
    thoughts = []

    def set_aside(block: regex.Match[str]) -> str:
        if block.groupdict().get("unclosed") is not None and block.string[: block.start()].strip():
            return block[0]
        thoughts.append(block[0])
        return ""

    answer = _REASONING.sub(set_aside, _OPENED_FOR_IT.sub(set_aside, reply))
    return (answer.strip(), "\n".join(thoughts)) if thoughts else (reply, None)


def without_reasoning(reply: str) -> str:
    return split_reasoning(reply)[0]


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def folded(text: str, *, ignore_case: bool = False) -> str:
    """In one normal form, with one kind of space and one kind of dash."""
    text = regex.sub(_DASH, "-", regex.sub(r"\p{Zs}", " ", _INVISIBLE.sub("", text)))
    return composed(text.casefold() if ignore_case else text)


def folded_pattern(pattern: str) -> str:
    """As `folded`, but a dash that was plain text stays so, and does not become a range."""
    return folded(regex.sub(rf"\\?(?!-){_DASH}", r"\\-", pattern))


def count_words(text: str) -> int:
    """Scripts that leave no spaces between words are counted by their characters."""
    count = 0
    for chunk in text.split():
        rest, unspaced = _UNSPACED_WORD.subn(" ", chunk)
        count += unspaced + sum(any(map(str.isalnum, each)) for each in rest.split()) if unspaced else 1
    return count


def numbers_in(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in _NUMBER.findall(folded(text))}
