"""Which follow-up comes next, and what it says."""

import re
from collections.abc import Sequence
from functools import partial

from glossogen.gym.scenario import GymScenario
from glossogen.gym.transcript import Step
from glossogen.gym.verify.check import Check, Evidence
from glossogen.gym.verify.matching import Missing, as_text, value_at
from glossogen.gym.verify.rules import apply, evidence_after
from glossogen.support.errors import NoVerdictError

_QUOTE = re.compile(r"\{reply((?:\.[\w-]+|\[-?\d+\])*+)\}")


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


def _holds(condition: Check, evidence: Evidence) -> bool:
    finding = apply(condition, evidence)
    if finding.passed is None:
        raise NoVerdictError(f"when {condition}: {finding.reason}")
    return finding.passed


def _quoted(evidence: Evidence, placeholder: re.Match[str]) -> str:
    try:
        return as_text(value_at(evidence.data, placeholder[1])) if placeholder[1] else evidence.reply
    except Missing:
        return "(nothing)"
