"""From a trial's transcript to its verdict."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from glossogen.gym.follow_ups import next_prompt
from glossogen.gym.scenario import GymScenario
from glossogen.gym.transcript import Step
from glossogen.gym.trial import BY_RULE, Finding, Outcome
from glossogen.gym.verify.rules import Part, apply_rules, failures_so_far
from glossogen.gym.verify.sentences import BY_KEYWORDS, UNSURE, Reader
from glossogen.models.values import Bill
from glossogen.support.errors import NoVerdictError


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    findings: Sequence[Finding] = ()


async def verify(
    case: GymScenario,
    steps: Sequence[Step],
    reader: Reader,
    charges: list[Bill],
    rulings: list[Finding],
) -> Verdict:
    """`case` must be drawn. The judge is not asked again about `rulings`.

    Its bills join `charges` and its rulings join `rulings` as they arrive, so an interruption loses none.
    """
    if unfinished := await asyncio.to_thread(_unfinished, case, steps):
        return unfinished
    parts = await asyncio.to_thread(apply_rules, case, steps)
    findings = [finding for part in parts for finding in part.labelled(part.findings)]
    broke = any(finding.passed is None for finding in findings)
    ruled = {each.criterion: each for each in rulings}
    for part in parts:
        findings += (ruled[part.label + each] for each in part.sentences if part.label + each in ruled)
        sentences = [each for each in part.sentences if part.label + each not in ruled]
        try:
            read = await _read(part, sentences, findings, reader, charges)
        except NoVerdictError as obstacle:
            read = _alike(sentences, None, f"the judge gave no verdict: {obstacle}", str(reader.judge))
            broke = True
        findings += part.labelled(read)
        rulings += filter(is_a_ruling, part.labelled(read))
    if any(finding.passed is False for finding in findings):
        return failure(findings)
    if undecided := [finding for finding in findings if finding.passed is None]:
        return Verdict("error" if broke else "needs_review", _summary(undecided), findings)
    if not findings:
        return Verdict("error", "no criterion applied: every turn that has one was skipped")
    return Verdict("pass", "every criterion holds", findings)


def is_a_ruling(finding: Finding) -> bool:
    """Whether a model gave it, even if only to say that it is unsure."""
    is_answered = finding.passed is not None or finding.reason.startswith(UNSURE)
    return is_answered and finding.by not in (BY_RULE, BY_KEYWORDS)


def failure(findings: Sequence[Finding]) -> Verdict:
    return Verdict("fail", _summary([finding for finding in findings if finding.passed is False]), findings)


def _unfinished(case: GymScenario, steps: Sequence[Step]) -> Verdict | None:
    """A trial that did not reach its end can fail, but never pass."""
    is_cut = bool(steps) and steps[-1].kind == "cut"
    try:
        upcoming = None if is_cut else next_prompt(case, steps)
    except NoVerdictError as obstacle:
        return Verdict("error", str(obstacle))
    if not (is_cut or upcoming):
        return None
    if failed := failures_so_far(case, steps, last_turn_ended=not is_cut):
        return failure(failed)
    return Verdict(
        "error", f"it was ended before turn {upcoming[0]}: run it again" if upcoming else steps[-1].text
    )


async def _read(
    part: Part, sentences: Sequence[str], so_far: Sequence[Finding], reader: Reader, charges: list[Bill]
) -> list[Finding]:
    if any(finding.passed is False for finding in so_far):
        return _alike(sentences, None, "not judged, since another criterion failed")
    if not part.reply.strip():
        return _alike(sentences, False, "the reply is empty")
    if part.reply.split() == part.task.split():
        return _alike(sentences, False, "the reply only repeats the task")
    return await reader.read(part.task, part.reply, sentences, charges) if sentences else []


def _alike(sentences: Sequence[str], passed: bool | None, reason: str, by: str = BY_RULE) -> list[Finding]:
    return [Finding(criterion=sentence, passed=passed, reason=reason, by=by) for sentence in sentences]


def _summary(findings: Sequence[Finding]) -> str:
    more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    return f"{findings[0].criterion.rstrip('.')}: {findings[0].reason}{more}"
