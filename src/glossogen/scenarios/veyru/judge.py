import re
from pathlib import Path

from glossogen.authoring import Judge
from glossogen.authoring.reading import Vocabulary
from glossogen.authoring.staged import Verdict
from glossogen.authoring.unknown_words import unknown_words
from glossogen.scenarios.veyru.cases import cures

_VOCABULARY = Vocabulary.load(Path(__file__).with_name("vocabulary.json"))
_PAIRS = {"top": "bottom", "left": "right", "front": "back"}
_OPPOSITE = _PAIRS | {second: first for first, second in _PAIRS.items()}
_RELATIVE = re.compile(r"\b(?:oppos\w+|across|far side|other side)(?: \w+){0,2} $", re.IGNORECASE)


def _with_opposite_unnamed(expected: str, action: str) -> str:
    """If the action calls the opposite face by its name, replace that name with "opposite".

    Only the last use is replaced, and not in a phrase such as "opposite the back face".
    """
    start = re.search(rf"the ({'|'.join(_OPPOSITE)}) face.*opposite face", expected)
    names = start and list(
        re.finditer(rf"\b{_OPPOSITE[start[1]]}(?=\)? (?:face|side)\b|\))", action, re.IGNORECASE)
    )
    if not names or _RELATIVE.search(action[: names[-1].start()][-60:]):
        return action
    return f"{action[: names[-1].start()]}opposite{action[names[-1].end() :]}"


def rules(expected: str, action: str) -> Verdict:
    if expected in cures():
        return Verdict.given(_VOCABULARY.departures(expected, _with_opposite_unnamed(expected, action)))
    # The vocabulary cannot vouch for a paraphrase of an injected procedure, whose words it may not know.
    same = re.findall(r"\w+", action.casefold()) == re.findall(r"\w+", expected.casefold())
    return Verdict.given([] if same else ["offline, a procedure from outside the bank must be word for word"])


def _unknown_words(expected: str, action: str) -> list[str]:
    return unknown_words(_VOCABULARY, action, given=expected)


JUDGE = Judge(
    template="judge.jinja",
    verdict=Verdict,
    rules=rules,
    revised="judge_v2.jinja",
    unknown_words=_unknown_words,
)
