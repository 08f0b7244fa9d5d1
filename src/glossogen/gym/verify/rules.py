"""Applying the criteria that a program can check to a transcript, and setting aside the sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from glossogen.gym.scenario import GymScenario
from glossogen.gym.tools import state_after
from glossogen.gym.transcript import Step, reply_in, story_of
from glossogen.gym.trial import Finding
from glossogen.gym.verification import Expectations
from glossogen.gym.verify.check import Check, Evidence
from glossogen.gym.verify.conduct_checks import Agreed, Sent, Unchanged
from glossogen.gym.verify.json_values import find_answer, key_paths
from glossogen.gym.verify.matching import Matcher, Missing, as_text, steps_of
from glossogen.gym.verify.schemas import named_keys
from glossogen.gym.verify.value_checks import FitsSchema, ValueCheck
from glossogen.support.errors import NoVerdictError


@dataclass(frozen=True)
class Part:
    """One reply, or the trial as a whole. A reader of its `sentences` is shown `task` and `reply`."""

    label: str
    findings: Sequence[Finding]
    sentences: Sequence[str] = ()
    task: str = ""
    reply: str = ""

    def labelled(self, findings: Sequence[Finding]) -> list[Finding]:
        return [each.model_copy(update={"criterion": self.label + each.criterion}) for each in findings]


def apply_rules(case: GymScenario, steps: Sequence[Step]) -> list[Part]:
    """Checks a trial that ran to its end. For any other, use `failures_so_far`."""
    parts = (
        _answers(case, steps) if case.roles else [_reply_part(case, steps, each) for each in _turns(steps)]
    )
    evidence, checks = _conduct(case, steps), case.verification
    findings = [apply(check, evidence) for check in _final_checks(case)]
    if checks.expected_state:
        findings.insert(0, _compare("expected_state", checks.expected_state, evidence.state, case))
    if not case.roles:
        return [*parts, Part("", findings)]
    said = [step for step in steps if step.kind in ("call", "message", "answer")]
    sentences = _sentences(case, checks, [*checks.criteria, *checks.every_reply])
    return [*parts, Part("", findings, sentences, case.task, story_of(said) if said else "")]


def failures_so_far(case: GymScenario, steps: Sequence[Step], *, last_turn_ended: bool) -> list[Finding]:
    """What an unfinished trial has failed already, however it would have gone on."""
    turns = [] if case.roles else _turns(steps)
    parts = [_reply_part(case, steps, turn) for turn in (turns if last_turn_ended else turns[:-1])]
    findings = [finding for part in parts for finding in part.labelled(part.findings)]
    open_checks = [*_final_checks(case)]
    if turns and not last_turn_ended:
        open_checks += (each for each in _criteria_of(case, turns[-1]) if isinstance(each, Check))
    evidence = _conduct(case, steps)
    findings += (apply(check, evidence) for check in open_checks if check.is_broken_for_good(evidence))
    return [finding for finding in findings if finding.passed is False]


def _reply_part(case: GymScenario, steps: Sequence[Step], turn: int) -> Part:
    expected, criteria = _expectations(case, turn), _criteria_of(case, turn)
    evidence = evidence_after(case, steps, turn)
    findings = _judge_reply(case, expected, [each for each in criteria if isinstance(each, Check)], evidence)
    before = [step for step in evidence.steps if (step.kind, step.turn) != ("reply", turn)]
    label = f"turn {turn}: " if turn else "first reply: " if case.turns else ""
    return Part(label, findings, _sentences(case, expected, criteria), story_of(before), evidence.reply)


def evidence_after(case: GymScenario, steps: Sequence[Step], turn: int) -> Evidence:
    steps = [step for step in steps if step.turn <= turn]
    criteria, reply = _criteria_of(case, turn), reply_in(steps, turn)
    expected = _expectations(case, turn).expected_output
    gates = [each.when for each in case.turns[turn:] if each.when]
    data = _answer_in(reply, expected, [*criteria, *gates])
    earlier = [_answer_in(reply_in(steps, each), {}, criteria) for each in _turns(steps)[-2:-1]]
    return replace(_conduct(case, steps), reply=reply, data=data, earlier_data=next(iter(earlier), None))


def apply(check: Check, evidence: Evidence) -> Finding:
    try:
        holds, seen = check.test(evidence)
    except Missing as missing:
        return Finding(criterion=str(check), passed=False, reason=str(missing))
    except NoVerdictError as obstacle:
        return Finding(criterion=str(check), passed=None, reason=str(obstacle))
    return Finding(criterion=str(check), passed=holds != check.negate, reason=seen)


def _turns(steps: Sequence[Step]) -> list[int]:
    return sorted({step.turn for step in steps})


def _expectations(case: GymScenario, turn: int) -> Expectations:
    return case.turns[turn - 1] if turn else case.verification


def _criteria_of(case: GymScenario, turn: int) -> list[str | Check]:
    own = _expectations(case, turn).criteria
    due = [each for each in own if turn or isinstance(each, str) or each.is_about_a_reply]
    return [*due, *case.verification.every_reply]


def _final_checks(case: GymScenario) -> Iterator[Check]:
    checks = case.verification
    for each in (*checks.criteria, *(checks.every_reply if case.roles else ())):
        if isinstance(each, Check) and not each.is_about_a_reply:
            yield each
    for secret in (secret for each in case.setup.participants for secret in each.secrets):
        yield Sent(type="sent", contains=secret, negate=True)


def _conduct(case: GymScenario, steps: Sequence[Step]) -> Evidence:
    answers = {}
    for role, text in _submitted(case, steps).items():
        data = _answer_in(text or "", case.verification.expected_output, list(case.criteria))
        answers[role] = (text and text.strip().rstrip(".")) or None if data is None else data
    return Evidence(
        state=state_after(case.setup.state, case.setup.tools, steps), steps=steps, answers=answers
    )


def _submitted(case: GymScenario, steps: Sequence[Step]) -> dict[str, str | None]:
    last = {step.by: step.text for step in steps if step.kind == "answer"}
    return {role: last.get(role) for role in case.roles}


def _answers(case: GymScenario, steps: Sequence[Step]) -> list[Part]:
    parts, checks = [], case.verification
    about_replies = [each for each in case.criteria if isinstance(each, ValueCheck) and each.is_about_a_reply]
    for role, text in _submitted(case, steps).items():
        own = [each for each in about_replies if each.by in (None, role)]
        evidence = Evidence(text or "", _answer_in(text or "", checks.expected_output, own))
        findings = _judge_reply(case, checks, own, evidence)
        if findings and text is None:
            findings = [Finding(criterion="an answer", passed=False, reason="it submitted none")]
        parts.append(Part(f"{role}: ", findings))
    return parts


def _judge_reply(
    case: GymScenario, expected: Expectations, checks: Sequence[Check], evidence: Evidence
) -> list[Finding]:
    findings = [apply(check, evidence) for check in checks]
    if expected.expects_output and not _is_a_meaning(case, expected):
        findings.insert(0, _compare("expected_output", expected.expected_output, evidence.data, case))
    return findings


def _compare(name: str, expected: Any, data: Any, case: GymScenario) -> Finding:
    matcher = Matcher(case.verification.ignore_case, case.verification.ignore_order)
    wrong = ["the reply holds no JSON"] if data is None else list(matcher.differences(expected, data))
    more = f"; and {len(wrong) - 10} more" if len(wrong) > 10 else ""
    return Finding(criterion=name, passed=not wrong, reason="; ".join(wrong[:10]) + more or "it matches")


def _is_a_meaning(case: GymScenario, expected: Expectations) -> bool:
    is_json = isinstance(expected.expected_output, dict | list)
    return not is_json or (expected is case.verification and case.verification.type == "semantic")


def _sentences(case: GymScenario, expected: Expectations, criteria: Sequence[str | Check]) -> list[str]:
    has_meaning = expected.expects_output and _is_a_meaning(case, expected)
    meaning = [as_text(expected.expected_output)] if has_meaning else []
    return [*meaning, *(each for each in criteria if isinstance(each, str))]


def _answer_in(reply: str, expected: Any, criteria: Sequence[str | Check]) -> Any:
    """What the criteria look for tells the answer from any other JSON in the reply."""
    wanted = [*key_paths(expected)] if isinstance(expected, dict | list) else []
    kind: type | None = type(expected) if wanted else None
    for check in criteria:
        if isinstance(check, Agreed | Unchanged) or (
            isinstance(check, ValueCheck) and check.is_about_a_reply
        ):
            steps = tuple(steps_of(check.path or ""))
            wanted += (steps[:length] for length in range(1, len(steps) + 1))
            if isinstance(check, FitsSchema):
                wanted += named_keys(check.json_schema, steps)
                stated = (
                    None if steps else {"array": list, "object": dict}.get(str(check.json_schema.get("type")))
                )
                kind = kind or stated
    return find_answer(reply, set(wanted), kind)
