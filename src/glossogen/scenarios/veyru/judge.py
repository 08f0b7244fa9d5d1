import re
from pathlib import Path

from glossogen.authoring import Judge
from glossogen.authoring.reading import Vocabulary
from glossogen.authoring.staged import Verdict
from glossogen.scenarios.veyru.cases import cures

_VOCABULARY = Vocabulary.load(Path(__file__).with_name("vocabulary.json"))


def rules(expected: str, action: str) -> Verdict:
    if expected in cures():
        return Verdict.given(_VOCABULARY.departures(expected, action))
    # The vocabulary cannot vouch for a paraphrase of an injected procedure, whose words it may not know.
    same = re.findall(r"\w+", action.casefold()) == re.findall(r"\w+", expected.casefold())
    return Verdict.given([] if same else ["offline, a procedure from outside the bank must be word for word"])


JUDGE = Judge(template="judge.jinja", verdict=Verdict, rules=rules)
