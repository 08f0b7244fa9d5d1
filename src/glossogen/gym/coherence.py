"""Whether the parts of a scenario fit together. A check that names nothing real could pass every agent."""

import re
from collections.abc import Collection, Iterator

from glossogen.gym.scenario import GymScenario
from glossogen.gym.transcript import EVERYONE, SUBMIT
from glossogen.gym.verify.check import Check
from glossogen.gym.verify.conduct_checks import Agreed, Call, Called, CalledInOrder, Sent, Unchanged
from glossogen.gym.verify.value_checks import ValueCheck
from glossogen.models.tool_names import SEND, WAIT
from glossogen.support.errors import unknown_name

_MOST_ROLES = 12


def incoherences(scenario: GymScenario) -> Iterator[str]:
    checks, setup = scenario.verification, scenario.setup
    expected = checks.expected_state or any(each.expects_output for each in (checks, *scenario.turns))
    checked = checks.criteria or checks.every_reply or any(turn.criteria for turn in scenario.turns)
    has_secrets = any(each.secrets for each in setup.participants)
    if not (expected or checked or has_secrets or checks.simulation or scenario.generator):
        yield "it checks nothing. Give verification an expected_output or criteria."
    if checks.simulation and not scenario.is_one_exchange:
        yield "a simulation has tools and players of its own: it takes no turns, tools or live participants."
    if has_secrets and not scenario.roles:
        yield "secrets are for live participants: give one a context."
    if checks.expected_state and not setup.tools:
        yield "expected_state needs setup.tools, for nothing else changes the state."
    if any(isinstance(each, Unchanged) for each in (*checks.criteria, *checks.every_reply)):
        yield "the first reply has none before it: put unchanged in a turn's criteria."
    if any(isinstance(turn.when, str) for turn in scenario.turns):
        yield "when must be a criterion that a program can check, not a sentence."
    yield from _cast_problems(scenario)
    yield from _tool_problems(scenario)
    for criterion in scenario.criteria:
        if isinstance(criterion, Check):
            yield from (f"{criterion}: {problem}" for problem in _check_problems(scenario, criterion))


def _cast_problems(scenario: GymScenario) -> Iterator[str]:
    if not (roles := scenario.roles):
        return
    if not 2 <= len(roles) <= _MOST_ROLES:
        yield f"with a private context there must be 2 to {_MOST_ROLES} participants, not {len(roles)}."
    if scenario.turns or scenario.generator:
        yield "live participants talk to each other: they take no turns and no generator."
    for role in roles:
        if role == EVERYONE or roles.count(role) > 1 or not re.fullmatch(r"\w[\w-]{0,39}", role):
            yield f"the participant {role[:60]!r} needs a name of its own: one word, and not {EVERYONE!r}."


def _tool_problems(scenario: GymScenario) -> Iterator[str]:
    names = [tool.name for tool in scenario.setup.tools]
    ours = [SEND, WAIT, SUBMIT] if scenario.roles else [SEND] if scenario.mail_checks else []
    for tool in scenario.setup.tools:
        if names.count(tool.name) > 1 or tool.name in ours:
            yield f"there is another tool called {tool.name}."
        for role in tool.by or ():
            yield from (
                f"{tool.name}: {problem}" for problem in _unknown("participant", role, scenario.roles)
            )
    for call in (call for each in (scenario.verification, *scenario.turns) for call in each.example_calls):
        problems = [] if call.tool in ours else list(_call_problems(scenario, call))
        if scenario.roles and call.by not in scenario.roles:
            problems.append(f"say who calls {call.tool}: by is one of {', '.join(scenario.roles)}.")
        yield from (f"example_calls: {problem}" for problem in problems)


def _check_problems(scenario: GymScenario, check: Check) -> Iterator[str]:
    roles = scenario.roles
    if isinstance(check, ValueCheck | Sent):
        yield from _unknown("participant", check.by, roles)
    if isinstance(check, ValueCheck) and check.of == "state" and not scenario.setup.tools:
        yield "it needs setup.tools, for nothing else changes the state."
    if isinstance(check, Sent) and roles:
        yield from _unknown("participant", check.to, [*roles, EVERYONE])
    if isinstance(check, Agreed) and not roles:
        yield "it needs live participants: give one a context."
    for call in (
        check.calls if isinstance(check, CalledInOrder) else [check] if isinstance(check, Called) else []
    ):
        yield from _call_problems(scenario, call)


def _call_problems(scenario: GymScenario, call: Call) -> Iterator[str]:
    tools = {tool.name: tool for tool in scenario.setup.tools}
    yield from _unknown("tool", call.tool, tools)
    yield from _unknown("participant", call.by, scenario.roles)
    for name in call.arguments if call.tool in tools else ():
        yield from _unknown("parameter", name, tools[call.tool].parameters)


def _unknown(kind: str, name: str | None, known: Collection[str]) -> Iterator[str]:
    if name is not None and name not in known:
        yield unknown_name(kind, name, known)
