"""The client through which a model is reached. Its libraries are loaded only if it is needed."""

from typing import Protocol

from glossogen.models.conversation import Completion, Prompt
from glossogen.providers.endpoints import Endpoint


class Client(Protocol):
    async def complete(self, prompt: Prompt) -> Completion: ...

    async def close(self) -> None: ...


def client_for(endpoint: Endpoint) -> Client:
    if endpoint.provider.api == "chat":
        from glossogen.providers.chat_completions import ChatCompletionsClient

        return ChatCompletionsClient(endpoint)
    from glossogen.providers.hosted import HostedClient

    return HostedClient(endpoint)
