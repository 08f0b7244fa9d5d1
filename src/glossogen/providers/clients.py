"""The clients through which one model is reached."""

from typing import Protocol

import httpx2

from glossogen.models.conversation import Completion, Prompt
from glossogen.providers.chat_completions import ChatCompletionsClient
from glossogen.providers.endpoints import CHAT_COMPLETIONS_PROVIDERS, Endpoint
from glossogen.providers.transport import new_http_client

_REQUESTS_A_CLIENT = 8


class Client(Protocol):
    async def complete(self, prompt: Prompt) -> Completion: ...


class Clients:
    """HTTPX goes through all of a client's connections for every request, so each client is given few."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._opened: list[httpx2.AsyncClient] = []
        self._free: list[Client] = []
        self._open_another()

    async def complete(self, prompt: Prompt) -> Completion:
        if not self._free:
            self._open_another()
        client = self._free.pop()
        try:
            return await client.complete(prompt)
        finally:
            self._free.append(client)

    async def close(self) -> None:
        for http in self._opened:
            await http.aclose()

    def _open_another(self) -> None:
        self._opened.append(http := new_http_client())
        if self._endpoint.ref.provider in CHAT_COMPLETIONS_PROVIDERS:
            client: Client = ChatCompletionsClient(self._endpoint, http)
        else:
            from glossogen.providers.hosted import HostedClient

            client = HostedClient(self._endpoint, http)
        self._free += [client] * _REQUESTS_A_CLIENT
