from pathlib import Path

from glossogen.authoring import Judge
from glossogen.authoring.reading import Vocabulary
from glossogen.authoring.staged import Verdict
from glossogen.authoring.unknown_words import unknown_words
from glossogen.scenarios.drive_module_repair.cases import BANK, COMPONENTS

_CATALOGUE = [*(component.name for component in COMPONENTS), *BANK.tools, *BANK.calibrations, *BANK.patterns]
_VOCABULARY = Vocabulary.load(Path(__file__).with_name("vocabulary.json"), names=_CATALOGUE)


def rules(expected: str, action: str) -> Verdict:
    return Verdict.given(_VOCABULARY.departures(expected, action))


def _unknown_words(expected: str, action: str) -> list[str]:
    # The tool asks the technician to replace a component, and models repeat that word.
    return unknown_words(_VOCABULARY, action, given=f"replace {expected}")


JUDGE = Judge(
    template="judge.jinja",
    verdict=Verdict,
    rules=rules,
    revised="judge_v2.jinja",
    unknown_words=_unknown_words,
)
