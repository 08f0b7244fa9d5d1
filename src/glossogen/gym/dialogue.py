"""Taking one agent through a scenario: the task, its tool calls, and the follow-ups."""

from collections.abc import Sequence
from time import monotonic

from glossogen.authoring.programs import Answer
from glossogen.authoring.tools import Refused
from glossogen.gym.follow_ups import next_prompt
from glossogen.gym.scenario import GymScenario
from glossogen.gym.targets.chat import Chat, Reply
from glossogen.gym.targets.target import CutShort, Target
from glossogen.gym.tools import state_after
from glossogen.gym.transcript import Mail, Step
from glossogen.gym.verify.rules import failures_so_far
from glossogen.models.values import Bill, ToolCall, ToolSpec
from glossogen.support.errors import unknown_name
from glossogen.support.text import clip_arguments

NOT_RUN = Answer("This call did not run, because of what came before it.", refused=True)


class Transcriber:
    """Talks to the agents of one trial, and writes down each step as it happens."""

    def __init__(self, subject: str, wait: float, charges: list[Bill]) -> None:
        self.steps: list[Step] = []
        self.seconds: float | None = None
        self.turn = 0
        self._subject = subject
        self._wait = wait
        self._charges = charges

    def chat_with(self, target: Target, tools: Sequence[ToolSpec], role: str | None = None) -> Chat:
        return _Transcribed(self, target, target.chat(self._subject, tools, self._wait, self._charges), role)

    async def ask(self, target: Target, text: str) -> str:
        """Asks one question in a new context."""
        return (await self.chat_with(target, []).send(text)).text

    def note(self, step: Step) -> None:
        self.steps.append(step.model_copy(update={"turn": self.turn}))


class _Transcribed(Chat):
    def __init__(self, transcriber: Transcriber, target: Target, chat: Chat, role: str | None) -> None:
        self._transcriber = transcriber
        self._target = target
        self._chat = chat
        self._role = role

    async def send(self, text: str | None, results: Sequence[Answer] = ()) -> Reply:
        transcriber = self._transcriber
        await self._target.ready()
        started = monotonic()
        try:
            reply = await self._chat.send(text, results)
        except CutShort as cut:
            transcriber.note(Step(kind="reply", text=cut.reply, by=self._role))
            raise
        transcriber.seconds = round((transcriber.seconds or 0.0) + monotonic() - started, 3)
        if reply.text or reply.reasoning or not (reply.calls or self._role):
            transcriber.note(Step(kind="reply", text=reply.text, reasoning=reply.reasoning, by=self._role))
        return reply


async def hold_dialogue(
    case: GymScenario, target: Target, transcriber: Transcriber, mail: Mail | None = None
) -> None:
    """It stops once a rule has failed, since no later reply could change the outcome."""
    chat = transcriber.chat_with(target, [tool.spec for tool in case.setup.tools])
    prompt: tuple[int, str] | None = 0, case.task
    unsent: list[Answer] = []
    while prompt:
        transcriber.turn, text = prompt
        transcriber.note(Step(kind="prompt", text=text))
        unsent = await _take_turn(case, chat, transcriber, await chat.send(text, unsent))
        for message in await mail() if mail else ():
            transcriber.note(message)
        prompt = next_prompt(case, transcriber.steps)
        if prompt and failures_so_far(case, transcriber.steps, last_turn_ended=True):
            return


async def _take_turn(case: GymScenario, chat: Chat, transcriber: Transcriber, reply: Reply) -> list[Answer]:
    """Runs calls until a reply has none. If `max_calls` is passed, returns the results not yet sent."""
    calls_left = case.setup.max_calls
    while reply.calls:
        results: list[Answer] = []
        for call in reply.calls:
            if calls_left <= 0:
                results.append(Answer(f"A turn has at most {case.setup.max_calls} calls.", refused=True))
            elif results and results[-1].refused:
                results.append(NOT_RUN)
            else:
                results.append(run_call(case, transcriber.steps, call))
            calls_left -= 1
            transcriber.note(call_step(call, results[-1]))
        if calls_left < 0:
            return results
        reply = await chat.send(None, results)
    return []


def run_call(case: GymScenario, steps: Sequence[Step], call: ToolCall, by: str | None = None) -> Answer:
    tools = {tool.name: tool for tool in case.setup.tools if tool.by is None or by in tool.by}
    if call.tool_name not in tools:
        return Answer(f"Not done: {unknown_name('tool', call.tool_name, tools)}", refused=True)
    if call.raw_arguments is not None:
        return Answer("Not done: the arguments are not one JSON object.", refused=True)
    state = state_after(case.setup.state, case.setup.tools, steps)
    try:
        return Answer(tools[call.tool_name].run(state, clip_arguments(call.arguments), by)[1], refused=False)
    except Refused as refusal:
        return Answer(str(refusal), refused=True)


def call_step(call: ToolCall, result: Answer, by: str | None = None) -> Step:
    arguments = clip_arguments(call.arguments)
    return Step(
        kind="call", text=result.text, by=by, tool=call.tool_name, arguments=arguments, refused=result.refused
    )
