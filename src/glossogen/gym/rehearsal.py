"""The transcripts of made-up agents, with which a scenario is validated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from glossogen.authoring.programs import Answer
from glossogen.gym.dialogue import call_step, run_call
from glossogen.gym.follow_ups import next_prompt
from glossogen.gym.meeting.playing import meeting_step
from glossogen.gym.scenario import GymScenario
from glossogen.gym.transcript import SUBMIT, Step
from glossogen.gym.verification import Expectations
from glossogen.gym.verify.conduct_checks import Call
from glossogen.models.tool_names import SEND
from glossogen.providers.arguments import read_call


@dataclass(frozen=True)
class Script:
    """What it replies to a prompt, and which of the example's calls it makes."""

    reply: Callable[[Expectations, str], str]
    makes: Callable[[Call], bool] = lambda call: False


def rehearse(case: GymScenario, script: Script) -> list[Step]:
    steps: list[Step] = []
    if case.roles:
        _call(case, script, case.verification, steps, 0)
        answered = {step.by for step in steps if step.kind == "answer"}
        answers = {
            each.name: script.reply(case.verification, case.task_of(each)) for each in case.setup.participants
        }
        return steps + [
            Step(kind="answer", text=text, by=role)
            for role, text in answers.items()
            if text and role not in answered
        ]
    prompt: tuple[int, str] | None = 0, case.task
    while prompt:
        turn, text = prompt
        expected: Sequence[Expectations] = [case.verification, *case.turns]
        steps.append(Step(kind="prompt", text=text, turn=turn))
        _call(case, script, expected[turn], steps, turn)
        steps.append(Step(kind="reply", text=script.reply(expected[turn], text), turn=turn))
        prompt = next_prompt(case, steps)
    return steps


def is_an_action(case: GymScenario, call: Call) -> bool:
    """An action changes the state or sends mail on the bus. Look-ups and talk in a meeting do not."""
    changing = [tool.name for tool in case.setup.tools if tool.effects]
    return call.tool in changing or (call.tool == SEND and bool(case.mail_checks))


def _call(case: GymScenario, script: Script, example: Expectations, steps: list[Step], turn: int) -> None:
    declared = [tool.name for tool in case.setup.tools]
    for each in filter(script.makes, example.example_calls):
        call = read_call(None, each.tool, each.arguments)
        if each.tool in (SEND, SUBMIT) and each.tool not in declared:
            step = meeting_step(call, Answer("", refused=False), each.by)
        else:
            step = call_step(call, run_call(case, steps, call, each.by), each.by)
        steps.append(step.model_copy(update={"turn": turn}))
