"""A seat's conversation as the body of a request, for use outside the platform."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from glossogen.journal.conversation import conversation_of, require_cutoff
from glossogen.models.conversation import ChatTurn, chat_message
from glossogen.models.recording import Recording
from glossogen.support.text import to_json

ThreadFormat = Literal["anthropic", "openai"]


def export_thread(
    run: Recording,
    agent_id: str,
    before_round: int | None = None,
    thread_format: ThreadFormat | None = None,
    *,
    include_thinking: bool = False,
    flatten_tools: bool = False,
) -> dict[str, Any]:
    """`{meta, request}`. Without a format, a seat played through Anthropic gets that one, others OpenAI's."""
    require_cutoff(run, before_round)
    conversation = conversation_of(run, agent_id, before_round)
    seat = conversation.registered
    thread_format = thread_format or ("anthropic" if seat.provider == "anthropic" else "openai")
    turns = list(_flattened(conversation.turns)) if flatten_tools else conversation.turns
    request: dict[str, Any] = {"model": seat.model, "max_tokens": seat.max_tokens}
    if thread_format == "anthropic":
        request |= {"system": seat.system_prompt, "messages": _anthropic_messages(turns, include_thinking)}
        tools = [
            {"name": each.name, "description": each.description, "input_schema": each.parameters}
            for each in seat.tools
        ]
    else:
        system = {"role": "system", "content": seat.system_prompt}
        request["messages"] = [system, *(_openai_message(turn, include_thinking) for turn in turns)]
        tools = [{"type": "function", "function": each.model_dump()} for each in seat.tools]
    if tools and not flatten_tools:
        request["tools"] = tools
    meta = {
        "run_id": run.started.run_id,
        "scenario": run.started.scenario_name,
        "agent_id": agent_id,
        "model": seat.model,
        "provider": seat.provider,
        "before_round": before_round,
        "format": thread_format,
    }
    return {"meta": meta, "request": request}


def _flattened(turns: Sequence[ChatTurn]) -> Iterator[ChatTurn]:
    for turn in turns:
        if turn.call:
            yield ChatTurn("user", f"Result of {turn.call.tool_name}: {turn.text}")
        else:
            calls = [f"{call.tool_name}({to_json(call.arguments)})" for call in turn.calls]
            yield ChatTurn(
                turn.role,
                "\n".join(filter(None, [turn.text, *calls])),
                blocks=turn.blocks,
                author=turn.author,
            )


def _openai_message(turn: ChatTurn, include_thinking: bool) -> dict[str, object]:
    thinking = "\n".join(block.content for block in turn.blocks if block.kind == "thinking")
    return chat_message(turn) | ({"reasoning_content": thinking} if include_thinking and thinking else {})


def _anthropic_messages(turns: Sequence[ChatTurn], include_thinking: bool) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for turn in turns:
        role = "assistant" if turn.role == "model" else "user"
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"] += _anthropic_blocks(turn, include_thinking)
    return messages


def _anthropic_blocks(turn: ChatTurn, include_thinking: bool) -> Iterator[dict[str, Any]]:
    if turn.call:
        yield {"type": "tool_result", "tool_use_id": turn.call.call_id, "content": turn.text}
        return
    for block in turn.blocks:
        if include_thinking and block.kind == "thinking" and block.content:
            # Anthropic takes back only thinking that it signed.
            if block.provider_name == "anthropic" and block.signature:
                yield {"type": "thinking", "thinking": block.content, "signature": block.signature}
            else:
                yield {"type": "text", "text": f"<thinking>{block.content}</thinking>"}
    if turn.text:
        yield {"type": "text", "text": turn.text}
    for call in turn.calls:
        yield {"type": "tool_use", "id": call.call_id, "name": call.tool_name, "input": call.arguments}
