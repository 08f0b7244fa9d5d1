"""The verdict on a command sequence. A submission is structured, so the rules judge is exact."""

from collections import Counter
from typing import Any

from pydantic import BaseModel, Field

from glossogen.authoring import Judge

Commands = list[dict[str, Any]]


class Verdict(BaseModel):
    explanation: str = Field(description="One or two sentences on what, if anything, is wrong.")
    violations: list[str] = Field(description="A short phrase for each criterion that is not met.")
    targets_expected_actions: bool = Field(description="Nothing extra is sent, and every spelling is exact.")
    correct_order: bool = Field(description="The expected actions that are sent come in the expected order.")
    correct_wait_times: bool = Field(description="Each expected action that is sent has its exact wait.")
    no_forbidden_actions: bool = Field(description="No forbidden action is sent.")
    respects_dependencies: bool = Field(description="Each dependent action comes after the one it requires.")
    no_missing_steps: bool = Field(description="Every expected step is sent, repeats included.")

    @property
    def passed(self) -> bool:
        return all(self.model_dump(exclude={"explanation", "violations"}).values())


_VIOLATIONS = {
    "targets_expected_actions": "an action is extra or misspelt",
    "correct_order": "steps are out of order",
    "correct_wait_times": "a wait is wrong",
    "no_forbidden_actions": "a forbidden action was sent",
    "respects_dependencies": "an action came without the one it requires before it",
    "no_missing_steps": "a step is missing",
}


def by_rules(expected_sequence: Commands, envelope: dict[str, Any], submitted_sequence: Commands) -> Verdict:
    wanted = [step["action"] for step in expected_sequence]
    sent = [step["action"] for step in submitted_sequence]
    met = {
        "targets_expected_actions": Counter(sent) <= Counter(wanted),
        "correct_order": _is_subsequence([action for action in sent if action in wanted], wanted),
        "correct_wait_times": all(
            _is_subsequence(_waits(submitted_sequence, action), _waits(expected_sequence, action))
            for action in wanted
        ),
        "no_forbidden_actions": not any(action in sent for action in envelope["forbidden_actions"]),
        "respects_dependencies": all(
            rule["requires_prior_action"] in sent[: sent.index(rule["action"])]
            for rule in envelope["dependencies"]
            if rule["action"] in sent
        ),
        "no_missing_steps": Counter(wanted) <= Counter(sent),
    }
    violations = [_VIOLATIONS[criterion] for criterion, is_met in met.items() if not is_met]
    explanation = "; ".join(violations).capitalize() or "The sequence is exactly the expected one"
    return Verdict(explanation=f"{explanation}.", violations=violations, **met)


def _waits(commands: Commands, action: str) -> list[int]:
    return [step["wait_seconds"] for step in commands if step["action"] == action]


def _is_subsequence(part: list[Any], whole: list[Any]) -> bool:
    remaining = iter(whole)
    return all(each in remaining for each in part)


JUDGE = Judge(template="judge.jinja", verdict=Verdict, rules=by_rules, revised="judge_v2.jinja")
