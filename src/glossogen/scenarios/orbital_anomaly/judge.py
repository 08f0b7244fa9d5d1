from pathlib import Path

from glossogen.authoring import Judge
from glossogen.authoring.reading import Vocabulary
from glossogen.authoring.staged import Verdict

_VOCABULARY = Vocabulary.load(Path(__file__).with_name("vocabulary.json"))


def rules(expected: str, action: str) -> Verdict:
    return Verdict.given(_VOCABULARY.departures(expected, action))


JUDGE = Judge(template="judge.jinja", verdict=Verdict, rules=rules, revised="judge_v2.jinja")
