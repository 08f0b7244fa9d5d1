"""A model as a seat's player, or as the judge."""

from functools import partial

from glossogen.authoring.knobs import BaseKnobs, Compaction
from glossogen.authoring.requests import TurnRequest, VerdictRequest
from glossogen.journal.conversation import Conversation
from glossogen.models.conversation import Completion, Prompt
from glossogen.models.event import JudgeVerdictReceived, LlmResponseReceived, RunFlagged
from glossogen.models.model_settings import ModelSettings
from glossogen.models.values import Bill
from glossogen.players.compaction import compact, cut_points
from glossogen.players.cut_prompts import CutDetector
from glossogen.players.host import Host
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Answered, Model, reply_limit_name
from glossogen.providers.verdicts import read_verdict, verdict_prompt


class ModelPlayer:
    def __init__(self, model: Model, conversation: Conversation) -> None:
        self._model = model
        self._conversation = conversation
        self._cut_detector = CutDetector(model.ref)

    async def reply(self, request: TurnRequest, host: Host) -> LlmResponseReceived:
        try:
            prompt, answered = await self._ask(request, host)
        except CallFailed as failure:
            if failure.fault is not Fault.CONTEXT_LENGTH:
                raise
            advice = "compaction.enabled=true, or " if _could_turn_on_compaction(host.knobs) else ""
            limit = reply_limit_name(self._conversation.prompt(host.knobs.agent_max_tokens))
            raise CallFailed(failure.fault, f"{failure} Resume with {advice}a lower {limit}.") from failure
        completion = answered.value
        if not host.knobs.virtual_clock:
            host.on_queued(answered.queued_behind)
        if completion.usage and self._cut_detector.seems_cut(prompt, completion.usage.input_tokens):
            host.note(
                RunFlagged(
                    round_number=request.round_number,
                    flag="prompt_truncated",
                    scope="run",
                    agent_id=request.seat.id,
                    detail=f"{self._model.ref} read {completion.usage.input_tokens:,} tokens of about "
                    f"{prompt.tokens:,}: the server seems to cut prompts. {self._cut_detector.advice}",
                )
            )
        return reply_event(request, self._conversation, completion, answered.bill, answered.latency)

    async def _ask(self, request: TurnRequest, host: Host) -> tuple[Prompt, Answered[Completion]]:
        conversation = self._conversation
        compaction = host.knobs.compaction
        is_due = compaction.enabled and conversation.has_outgrown(compaction.token_threshold)
        if is_due and cut_points(conversation.turns):  # A newcomer may have inherited no reply.
            await compact(host, self._model, conversation, request)
        while True:
            prompt = conversation.prompt(host.knobs.agent_max_tokens)
            try:
                return prompt, await self._model.call(prompt, lambda reply: reply, host.limits, host)
            except CallFailed as failure:
                can_shorten = compaction.enabled and cut_points(conversation.turns)
                if not (failure.fault is Fault.CONTEXT_LENGTH and can_shorten):
                    raise
            await compact(host, self._model, conversation, request)


def reply_event(
    request: TurnRequest, conversation: Conversation, completion: Completion, bill: Bill, latency: float = 0.0
) -> LlmResponseReceived:
    return LlmResponseReceived(
        round_number=request.round_number,
        agent_id=request.seat.id,
        thinking=completion.thinking,
        text=completion.text,
        tool_calls=conversation.with_unique_ids(completion.calls),
        stop_reason=completion.stop_reason,
        blocks=list(completion.blocks),
        latency_seconds=round(latency, 3),
        **vars(bill),
    )


def _could_turn_on_compaction(knobs: BaseKnobs) -> bool:
    """A scenario may forbid it."""
    changed = knobs.model_copy(update={"compaction": Compaction(enabled=True)})
    return not (knobs.compaction.enabled or any(changed.problems()))


async def model_verdict(
    host: Host, model: Model, request: VerdictRequest, max_tokens: int, settings: ModelSettings
) -> JudgeVerdictReceived:
    question, verdict = request.question, request.judge.verdict
    answered = await model.call(
        verdict_prompt(question.instructions, question.shown, verdict, max_tokens, settings),
        partial(read_verdict, verdict),
        host.limits,
        host,
    )
    return JudgeVerdictReceived(
        round_number=question.round_number,
        verdict=answered.value.model_dump(mode="json"),
        text=answered.completion.text,
        **vars(answered.bill),
    )
