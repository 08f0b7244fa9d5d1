"""The client for Ollama, vLLM, llama.cpp and other chat-completions servers.

Big sweeps run here, so it posts a body built from turns that were each encoded once.
"""

from collections.abc import Sequence
from typing import Any

import httpx2
import orjson

from glossogen.models.conversation import ChatTurn, Completion, Prompt, chat_message
from glossogen.models.values import ProviderBlock, Usage
from glossogen.providers.arguments import read_call
from glossogen.providers.endpoints import Endpoint
from glossogen.providers.failures import CallFailed, Fault, http_failure

_THINKING_FIELDS = ("reasoning_content", "reasoning")


class ChatCompletionsClient:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        self._ref = endpoint.ref
        self._http = http
        self._url = httpx2.URL(f"{endpoint.base_url}/chat/completions")
        self._headers = {"Content-Type": "application/json"}
        if endpoint.key:
            self._headers["Authorization"] = f"Bearer {endpoint.key}"

    async def complete(self, prompt: Prompt) -> Completion:
        response = await self._http.post(self._url, content=self._body(prompt), headers=self._headers)
        answer = response.json()
        if error := answer.get("error"):  # Some gateways send errors with status 200.
            status = error.get("code") if isinstance(error, dict) else None
            raise http_failure(status if isinstance(status, int) else 502, response.text, response.headers)
        return _completion(answer)

    def _body(self, prompt: Prompt) -> bytes:
        system = [{"role": "system", "content": prompt.system}] * bool(prompt.system)
        history = prompt.fold(str(self._ref), b"", self._extended)
        body: dict[str, object] = {
            "model": self._ref.model,
            "max_tokens": prompt.max_tokens,
            "messages": [*system, orjson.Fragment(history)] if history else system,
        }
        if prompt.temperature is not None:
            body["temperature"] = prompt.temperature
        if prompt.reasoning_effort:
            body["reasoning_effort"] = prompt.reasoning_effort
        if prompt.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in prompt.tools]
            if prompt.calls_allowed == "one":
                body["parallel_tool_calls"] = False
            elif prompt.calls_allowed == "none":
                body["tool_choice"] = "none"
        return orjson.dumps(body)

    def _extended(self, history: bytes, turns: Sequence[ChatTurn]) -> bytes:
        """Messages as JSON, with commas between."""
        return b",".join(filter(None, [history, *map(self._encode, turns)]))

    def _encode(self, turn: ChatTurn) -> bytes:
        message = chat_message(turn)
        if turn.author == self._ref:
            message |= {block.id: block.content for block in turn.blocks if block.id}
        return orjson.dumps(message)


def _completion(answer: dict[str, Any]) -> Completion:
    if not answer.get("choices"):
        raise CallFailed(Fault.TRANSIENT, "the answer held no choice")
    choice = answer["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    if finish in ("error", "abort"):
        raise CallFailed(Fault.TRANSIENT, f"the server gave up on the reply: {finish}")
    calls = [
        read_call(call.get("id"), function.get("name"), function.get("arguments"))
        for call in message.get("tool_calls") or ()
        for function in [call.get("function") or {}]
    ]
    text = message.get("content")
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    blocks = [
        ProviderBlock(kind="thinking", id=name, content=message[name])
        for name in _THINKING_FIELDS
        if isinstance(message.get(name), str) and message[name]
    ]
    return Completion.of(
        text=text or message.get("refusal"),
        thinking=blocks[0].content if blocks else None,
        calls=calls,
        blocks=blocks,
        finish_reason="content_filter" if message.get("refusal") else finish,
        usage=_usage(answer.get("usage") or {}),
    )


def _usage(reported: dict[str, Any]) -> Usage:
    return Usage(
        input_tokens=reported.get("prompt_tokens") or 0,
        output_tokens=reported.get("completion_tokens") or 0,
        cache_read_input_tokens=(reported.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
    )
