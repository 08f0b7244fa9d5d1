"""A model with a system prompt."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from glossogen.authoring.programs import Answer
from glossogen.gym.calls import Meter
from glossogen.gym.scenario import digest_of
from glossogen.gym.targets.chat import Chat, Reply
from glossogen.gym.targets.target import AFRESH, CutShort, NoReply, Target
from glossogen.gym.trial import Profile
from glossogen.journal.conversation import Conversation
from glossogen.models.conversation import ChatTurn, Completion, Prompt
from glossogen.models.event import AgentRegistered, LlmResponseReceived
from glossogen.models.model_settings import ModelSettings
from glossogen.models.values import Bill, ModelRef, ToolCall, ToolSpec
from glossogen.providers.model import Models
from glossogen.providers.verdicts import judge_max_tokens
from glossogen.support.errors import NoVerdictError

_PLAIN_SYSTEM_PROMPT = "Do the task that you are given."


class ModelTarget(Target):
    def __init__(
        self, name: str, ref: ModelRef, system_prompt: str | None, models: Models, settings: ModelSettings
    ) -> None:
        self._system = system_prompt or _PLAIN_SYSTEM_PROMPT
        self.ref, self._settings = ref, settings
        self._model, self._limits = models.get(ref), models.limits
        self._max_tokens = judge_max_tokens(models.environment)
        description = f"{ref} with {settings}" if settings else str(ref)
        digest = digest_of(self._system)
        super().__init__(
            name, Profile(kind="model", description=description, system_prompt=digest, context=AFRESH)
        )

    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        return (await self.chat(subject, [], wait, charges).send(text)).text

    def chat(self, subject: str, tools: Sequence[ToolSpec], wait: float, charges: list[Bill]) -> Chat:
        seat = AgentRegistered(
            agent_id=self.name,
            role_name=self.name,
            system_prompt=self._system,
            channel_ids=[],
            tool_names=[tool.name for tool in tools],
            tools=list(tools),
            model=self.ref.model,
            provider=self.ref.provider,
            max_tokens=self._max_tokens,
            model_settings=self._settings,
        )
        return _ModelChat(Conversation(seat), partial(self._complete, wait=wait, charges=charges))

    async def _complete(self, prompt: Prompt, wait: float, charges: list[Bill]) -> Completion:
        limits = self._limits.model_copy(update={"patience": wait, "request_timeout": 2 * wait})
        try:
            async with asyncio.timeout(None) as deadline:  # It starts after our own queue.
                meter = Meter(charges, lambda: deadline.reschedule(asyncio.get_running_loop().time() + wait))
                completion = await meter.call(self._model, prompt, lambda completion: completion, limits)
        except TimeoutError:
            if meter.last_failure:
                raise NoVerdictError(f"{self.ref} keeps failing: {meter.last_failure}") from None
            raise NoReply(wait) from None
        if completion.stop_reason == "max_tokens":
            limit = "max_tokens" if self._settings.max_tokens else "LLM_MAX_TOKENS"
            raise CutShort(f"the reply reached {limit}, {prompt.reply_limit}", completion.text or "")
        return completion


class _ModelChat(Chat):
    """It keeps its conversation as a seat in a run does, so that tool calls are real and caches hit."""

    def __init__(
        self, conversation: Conversation, complete: Callable[[Prompt], Awaitable[Completion]]
    ) -> None:
        self._conversation = conversation
        self._complete = complete
        self._calls: Sequence[ToolCall] = ()

    async def send(self, text: str | None, results: Sequence[Answer] = ()) -> Reply:
        conversation, seat = self._conversation, self._conversation.registered
        for call, result in zip(self._calls, results, strict=True):
            conversation.turns.append(ChatTurn("result", result.text, call=call, is_error=result.refused))
        if text:
            conversation.turns.append(ChatTurn("user", text))
        completion = await self._complete(conversation.prompt(seat.max_tokens))
        calls = conversation.with_unique_ids(completion.calls) if seat.tools else []
        conversation.observe(
            LlmResponseReceived(
                agent_id=seat.agent_id,
                text=completion.text,
                tool_calls=calls,
                blocks=list(completion.blocks),
                model=seat.model,
                provider=seat.provider,
            )
        )
        self._calls = conversation.turns[-1].calls
        return Reply(completion.text or "", calls, completion.thinking)
