"""Verifying one reply against a scenario."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glossogen.gym.scenario import GymScenario, Verification
from glossogen.gym.trial import BY_RULE, Finding, Outcome
from glossogen.gym.verify.criteria import Check, FitsSchema
from glossogen.gym.verify.matching import Missing, as_text, differences, find_list, find_object, steps_of
from glossogen.gym.verify.sentences import Reader
from glossogen.models.values import Bill
from glossogen.support.errors import NoVerdictError


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    findings: Sequence[Finding] = ()


async def verify(scenario: GymScenario, reply: str, reader: Reader, charges: list[Bill]) -> Verdict:
    """The scenario must have been drawn. A judge's calls are added to `charges`."""
    verification = scenario.verification
    findings = await asyncio.to_thread(_apply_rules, verification, reply)
    broke = any(finding.passed is None for finding in findings)
    sentences = [criterion for criterion in verification.criteria if isinstance(criterion, str)]
    if verification.type == "semantic" and verification.expects_output:
        sentences.insert(0, as_text(verification.expected_output))
    if any(finding.passed is False for finding in findings):
        findings += _alike(sentences, None, "not judged, since another criterion failed")
    elif not reply.strip():
        findings += _alike(sentences, False, "the reply is empty")
    elif reply.split() == scenario.task.split():
        findings += _alike(sentences, False, "the reply only repeats the task")
    elif sentences:
        try:
            findings += await reader.read(scenario.task, reply, sentences, charges)
        except NoVerdictError as obstacle:
            findings += _alike(sentences, None, f"the judge gave no verdict: {obstacle}", str(reader.judge))
            broke = True
    if failed := [finding for finding in findings if finding.passed is False]:
        return Verdict("fail", _summary(failed), findings)
    if undecided := [finding for finding in findings if finding.passed is None]:
        return Verdict("error" if broke else "needs_review", _summary(undecided), findings)
    return Verdict("pass", "every criterion holds", findings)


def _alike(sentences: Sequence[str], passed: bool | None, reason: str, by: str = BY_RULE) -> list[Finding]:
    return [Finding(criterion=sentence, passed=passed, reason=reason, by=by) for sentence in sentences]


def _summary(findings: Sequence[Finding]) -> str:
    more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
    return f"{findings[0].criterion.rstrip('.')}: {findings[0].reason}{more}"


def _apply_rules(verification: Verification, reply: str) -> list[Finding]:
    checks = [criterion for criterion in verification.criteria if isinstance(criterion, Check)]
    is_matched = verification.type == "structured_output" and verification.expects_output
    expected = verification.expected_output if is_matched else {}
    data = _answer_in(reply, expected, checks)
    findings = [_apply(check, reply, data) for check in checks]
    if is_matched:
        wrong = ["the reply holds no JSON"] if data is None else list(differences(expected, data))
        reason = "; ".join(wrong) or "it matches"
        findings.insert(0, Finding(criterion="expected_output", passed=not wrong, reason=reason))
    return findings


def _answer_in(reply: str, expected: Any, checks: Sequence[Check]) -> Any:
    paths = [check.path.lstrip("$") for check in checks if check.path]
    schemas = [check.json_schema for check in checks if isinstance(check, FitsSchema) and not check.path]
    if (
        isinstance(expected, list)
        or any(path.startswith("[") for path in paths)
        or any(schema.get("type") == "array" for schema in schemas)
    ):
        return find_list(reply, len(expected) if isinstance(expected, list) else None)
    keys = {*expected, *(step for path in paths for step in steps_of(path)[:1])}
    return find_object(reply, keys.union(*(schema.get("properties", ()) for schema in schemas)))


def _apply(check: Check, reply: str, data: Any) -> Finding:
    try:
        holds, seen = check.test(reply, data)
    except Missing as missing:
        return Finding(criterion=str(check), passed=False, reason=str(missing))
    except NoVerdictError as obstacle:
        return Finding(criterion=str(check), passed=None, reason=str(obstacle))
    return Finding(criterion=str(check), passed=holds != check.negate, reason=seen)
