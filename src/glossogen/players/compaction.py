"""Shortening a seat's history by having its own model summarise it. It works alike on every provider."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from glossogen.authoring.requests import TurnRequest
from glossogen.authoring.templates import render
from glossogen.journal.conversation import Conversation
from glossogen.models.conversation import ChatTurn, Completion
from glossogen.models.event import ContextCompacted
from glossogen.players.host import Host
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Model

_PROMPTS = Path(__file__).parent / "prompts"


def cut_points(turns: Sequence[ChatTurn]) -> list[int]:
    """Where a summary may end: before any reply but the first, so that no call is parted from its result."""
    return [index for index, turn in enumerate(turns) if turn.role == "model"][1:]


async def compact(host: Host, model: Model, conversation: Conversation, request: TurnRequest) -> None:
    """Summarise all but the last exchange; if even that is too long to ask about, the older half of it."""
    prompt = conversation.prompt(host.knobs.agent_max_tokens)
    # A request can outlast its round, and a memory limit may have cut that round's briefing since.
    round_number = max(request.round_number, conversation.trimmed_in_round)
    briefing = request.briefing if round_number == request.round_number else None
    cuts = cut_points(prompt.turns)
    question = ChatTurn("user", render(_PROMPTS, ["ask_for_summary.jinja"], {}))
    host.hold_others()
    while True:
        asking = replace(prompt, turns=[*prompt.turns[: cuts[-1]], question], calls_allowed="none")
        try:
            answered = await model.call(asking, _read_summary, host.limits, host)
            break
        except CallFailed as failure:
            cuts = cuts[: len(cuts) // 2]
            if failure.fault is not Fault.CONTEXT_LENGTH or not cuts:
                raise
    variables = {"summary": answered.value, "briefing": briefing and briefing.text}
    host.note(
        ContextCompacted(
            round_number=round_number,
            agent_id=request.seat.id,
            provider_name=model.ref.provider,
            summary_text=answered.value,
            summary_char_count=len(answered.value),
            replacement=render(_PROMPTS, ["after_summary.jinja"], variables),
            turns_replaced=cuts[-1],
            **vars(answered.bill),
        )
    )


def _read_summary(completion: Completion) -> str:
    if completion.stop_reason == "max_tokens":
        raise CallFailed(
            Fault.UNUSABLE_REPLY, "the summary for compaction was cut off; raise agent_max_tokens"
        )
    if not (completion.text and completion.text.strip()):
        raise CallFailed(Fault.UNUSABLE_REPLY, "the summary for compaction was empty")
    return completion.text.strip()
