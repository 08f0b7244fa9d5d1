"""Which follow-up comes next, and what it says."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from glossogen.gym.scenario import GymScenario
from glossogen.gym.transcript import Step
from glossogen.gym.verify.check import Check, Evidence
from glossogen.gym.verify.matching import Missing, as_text, value_at
from glossogen.gym.verify.rules import apply, evidence_after
from glossogen.support.errors import NoVerdictError

_QUOTE = re.compile(r"\{reply((?:\.[\w-]+|\[-?\d+\])*+)\}")
_NOTHING = "(nothing)"


def next_prompt(case: GymScenario, steps: Sequence[Step]) -> tuple[int, str] | None:
    """The turn's number and text, or None at the end. Raises `NoVerdictError` if a condition breaks."""
    last = steps[-1].turn if steps else 0
    if not (remaining := case.turns[last:]):
        return None
    evidence = evidence_after(case, steps, last)
    for number, turn in enumerate(remaining, last + 1):
        if not isinstance(turn.when, Check) or _holds(turn.when, evidence):
            return number, _QUOTE.sub(partial(_quoted, evidence), turn.say)
    return None


def idle_quotes(case: GymScenario, steps: Sequence[Step]) -> Iterator[str]:
    """The placeholders for which the reply before had nothing, in the follow-ups that were sent."""
    prompts = [step.turn for step in steps if step.kind == "prompt"]
    for before, turn in pairwise(prompts):
        evidence = evidence_after(case, steps, before)
        for placeholder in _QUOTE.finditer(case.turns[turn - 1].say):
            if _quoted(evidence, placeholder) == _NOTHING:
                yield placeholder[0]


def _holds(condition: Check, evidence: Evidence) -> bool:
    finding = apply(condition, evidence)
    if finding.passed is None:
        raise NoVerdictError(f"when {condition}: {finding.reason}")
    return finding.passed


def _quoted(evidence: Evidence, placeholder: re.Match[str]) -> str:
    try:
        return as_text(value_at(evidence.data, placeholder[1])) if placeholder[1] else evidence.reply
    except Missing:
        return _NOTHING
