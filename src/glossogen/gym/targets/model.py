"""A model with a system prompt."""

import asyncio

from glossogen.gym.calls import Meter
from glossogen.gym.scenario import digest_of
from glossogen.gym.targets.target import AFRESH, CutShort, NoReply, Target
from glossogen.gym.trial import Profile
from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.values import Bill, ModelRef
from glossogen.providers.model import Models
from glossogen.providers.verdicts import judge_max_tokens
from glossogen.support.errors import NoVerdictError

_PLAIN_SYSTEM_PROMPT = "Do the task that you are given."


class ModelTarget(Target):
    def __init__(self, name: str, ref: ModelRef, system_prompt: str | None, models: Models) -> None:
        self._system = system_prompt or _PLAIN_SYSTEM_PROMPT
        self.ref = ref
        self._model, self._limits = models.get(ref), models.limits
        self._max_tokens = judge_max_tokens(models.environment)
        digest = digest_of(self._system)
        super().__init__(
            name, Profile(kind="model", description=str(ref), system_prompt=digest, context=AFRESH)
        )

    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        prompt = Prompt(self._system, [ChatTurn("user", text)], self._max_tokens)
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
            raise CutShort(f"the reply reached LLM_MAX_TOKENS, {self._max_tokens}", completion.text or "")
        return completion.text or ""
