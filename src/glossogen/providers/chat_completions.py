"""The client for Ollama, vLLM, llama.cpp and other chat-completions servers.

Big sweeps run here, so it posts a body built from turns that were each encoded once, and with aiohttp,
which takes a quarter of the CPU that HTTPX does.
"""

import json
import warnings
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson

from glossogen.models.conversation import ChatTurn, Completion, Prompt, chat_message
from glossogen.models.values import ProviderBlock, Usage
from glossogen.providers.arguments import read_call
from glossogen.providers.endpoints import Endpoint
from glossogen.providers.failures import CallFailed, Fault, http_failure
from glossogen.providers.transport import CONNECT_SECONDS, tls_context, vetted

_THINKING_FIELDS = ("reasoning_content", "reasoning")
_IDLE_SECONDS = 4.0  # Servers built on Uvicorn hang up after 5.

# A history can pass 1 MB. It is in memory already, so nothing would be gained by streaming it.
warnings.filterwarnings("ignore", message="Sending a large body", category=ResourceWarning)


class ChatCompletionsClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._ref = endpoint.ref
        self._url = f"{endpoint.base_url}/chat/completions"
        self._headers = {"Content-Type": "application/json"}
        if endpoint.key and "@" not in urlsplit(self._url).netloc:  # A login in the address comes first.
            self._headers["Authorization"] = f"Bearer {endpoint.key}"
        self._session: aiohttp.ClientSession | None = None

    async def complete(self, prompt: Prompt) -> Completion:
        self._session = self._session or self._new_session()
        async with self._session.post(self._url, data=self._body(prompt), allow_redirects=False) as response:
            body = vetted(response.status, await response.read(), response.headers)
        answer = json.loads(body)
        if error := answer.get("error"):  # Some gateways send errors with status 200.
            status = error.get("code") if isinstance(error, dict) else None
            raise http_failure(status if isinstance(status, int) else 502, body.decode(), response.headers)
        return _completion(answer)

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _new_session(self) -> aiohttp.ClientSession:
        """It needs a running event loop."""
        proxy = _proxy_for(self._url)
        is_plain = urlsplit(self._url).scheme == "http" and not proxy
        tls = True if is_plain else tls_context()  # Certificates are slow to load.
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, keepalive_timeout=_IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            headers=self._headers,
            proxy=proxy,
        )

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


def _proxy_for(url: str) -> str | None:
    """From the usual variables. Left to itself, aiohttp would look them up again for every request."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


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
