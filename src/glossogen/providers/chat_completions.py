"""The client for chat-completions servers: those that users run, and the hosted ones that speak the same.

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

from glossogen.models.conversation import ChatTurn, Completion, Prompt
from glossogen.providers.chat_answers import read_completion
from glossogen.providers.dialects import (
    BRIDGE,
    marks_cache,
    message_of,
    setting_fields,
    with_cache_mark,
)
from glossogen.providers.endpoints import Endpoint, header_values
from glossogen.providers.failures import http_failure
from glossogen.providers.model_families import settings_for
from glossogen.providers.transport import CONNECT_SECONDS, tls_context, vetted

_IDLE_SECONDS = 4.0  # Servers built on Uvicorn hang up after 5.

# A history can pass 1 MB. It is in memory already, so nothing would be gained by streaming it.
warnings.filterwarnings("ignore", message="Sending a large body", category=ResourceWarning)


class ChatCompletionsClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._ref = endpoint.ref
        self._dialect = endpoint.provider.dialect
        self._environment = endpoint.environment
        self._url = f"{endpoint.base_url}/chat/completions"
        self._headers = {"Content-Type": "application/json"}
        if endpoint.key and "@" not in urlsplit(self._url).netloc:  # A login in the address comes first.
            self._headers["Authorization"] = f"Bearer {endpoint.key}"
        self._session: aiohttp.ClientSession | None = None

    async def complete(self, prompt: Prompt) -> Completion:
        self._session = self._session or self._new_session()
        sent, headers = self._body(prompt), header_values(prompt.settings, self._environment)
        async with self._session.post(
            self._url, data=sent, headers=headers, allow_redirects=False
        ) as response:
            body = vetted(response.status, await response.read(), response.headers)
        answer = json.loads(body)
        if error := answer.get("error"):  # Some gateways send errors with status 200.
            status = error.get("code") if isinstance(error, dict) else None
            raise http_failure(status if isinstance(status, int) else 502, body.decode(), response.headers)
        return read_completion(answer)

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
        settings = settings_for(prompt, self._ref)
        body: dict[str, Any] = {
            "model": self._ref.model,
            "max_tokens": prompt.reply_limit,
            "messages": self._messages(prompt),
        }
        body |= setting_fields(self._dialect, settings)
        # Unless told not to, a router drops whatever its chosen provider does not take.
        insists = self._dialect.is_router and bool(setting_fields(self._dialect, prompt.settings))
        if prompt.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in prompt.tools]
            if prompt.calls_allowed == "none":
                body["tool_choice"] = "none"
            elif settings.parallel_tool_calls is not None:
                body["parallel_tool_calls"] = settings.parallel_tool_calls and prompt.calls_allowed == "many"
            elif prompt.calls_allowed == "one" and not insists:  # The engine runs only the first call anyway.
                body["parallel_tool_calls"] = False
        if insists:
            body["provider"] = {"require_parameters": True}
        for name, value in (settings.extra_body or {}).items():
            ours = body.get(name)
            body[name] = ours | value if isinstance(ours, dict) and isinstance(value, dict) else value
        return orjson.dumps(body)

    def _messages(self, prompt: Prompt) -> list[object]:
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        if marks_cache(self._ref, self._dialect, prompt):  # The last mark moves with every request.
            *earlier, last = (message_of(turn, self._ref, self._dialect) for turn in prompt.turns)
            return [*map(with_cache_mark, system), *earlier, with_cache_mark(last)]
        history, _ = prompt.fold(str(self._ref), (b"", ""), self._extended)
        return [*system, orjson.Fragment(history)] if history else [*system]

    def _extended(self, so_far: tuple[bytes, str], turns: Sequence[ChatTurn]) -> tuple[bytes, str]:
        """Messages as JSON with commas between, and the role of the last."""
        history, role = so_far
        encoded = [history] if history else []
        for turn in turns:
            if self._dialect.has_mistral_turns and (role, turn.role) == ("result", "user"):
                encoded.append(orjson.dumps(BRIDGE))
            encoded.append(orjson.dumps(message_of(turn, self._ref, self._dialect)))
            role = turn.role
        return b",".join(encoded), role


def _proxy_for(url: str) -> str | None:
    """From the usual variables. Left to itself, aiohttp would look them up again for every request."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
