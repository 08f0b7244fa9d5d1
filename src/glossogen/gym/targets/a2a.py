"""An agent that speaks the Agent2Agent protocol."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager

import httpx2
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.helpers import get_data_parts, get_text_parts, new_text_message
from a2a.types import GetTaskRequest, Part, Role, SendMessageRequest, TaskState

from glossogen.gym.targets.chat import Chat, TextChat
from glossogen.gym.targets.target import NoReply, Target, bearer, checked_address
from glossogen.gym.trial import Profile
from glossogen.gym.verify.matching import as_text
from glossogen.models.values import Bill, ToolSpec
from glossogen.support.errors import NoVerdictError

TOKEN_VARIABLE = "GYM_A2A_TOKEN"

_CARD_SECONDS = 20.0
_POLL_SECONDS = 0.25
_UNDER_WAY = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_ANSWERED = (TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED)


class A2aTarget(Target):
    _client: Client

    def __init__(self, name: str, url: str, environment: Mapping[str, str]) -> None:
        self._url = checked_address(url, "an a2a: target")
        self._headers = bearer(environment.get(TOKEN_VARIABLE, ""), TOKEN_VARIABLE)
        super().__init__(name, Profile(kind="a2a", context="a new A2A context for each trial"))

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with httpx2.AsyncClient(headers=self._headers, timeout=None) as http:
            config = ClientConfig(
                streaming=False, httpx_client=http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"]
            )
            try:
                card = await A2ACardResolver(http, self._url).get_agent_card(
                    http_kwargs={"timeout": _CARD_SECONDS}
                )
                self._client = ClientFactory(config).create(card)
            except Exception as error:
                raise NoVerdictError(f"{self._url} gave no usable agent card: {error}") from error
            self.profile.description = f"{card.name} {card.version} at {self._url}"
            yield

    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        return await _Context(self._client, wait).ask(text)

    def chat(self, subject: str, tools: Sequence[ToolSpec], wait: float, charges: list[Bill]) -> Chat:
        context = _Context(self._client, wait)
        return TextChat(context.ask, tools, remembers=lambda: bool(context.id))


class _Context:
    """Later messages carry the context that the agent gave, and its task if that asked for more."""

    def __init__(self, client: Client, wait: float) -> None:
        self._client = client
        self._wait = wait
        self.id, self._open_task_id = "", ""
        self._artifacts_read: set[tuple[str, str, str]] = set()

    async def ask(self, text: str) -> str:
        try:
            async with asyncio.timeout(self._wait):
                return await self._exchange(text)
        except TimeoutError:
            raise NoReply(self._wait) from None
        except Exception as error:
            raise NoVerdictError(f"the A2A agent failed: {str(error)[:300]}") from error

    async def _exchange(self, text: str) -> str:
        message = new_text_message(text, role=Role.ROLE_USER)
        message.context_id, message.task_id = self.id, self._open_task_id
        response = [each async for each in self._client.send_message(SendMessageRequest(message=message))][-1]
        if response.HasField("message"):
            self.id = response.message.context_id or self.id
            return _text_of(response.message.parts)
        task = response.task
        while task.status.state in _UNDER_WAY:
            await asyncio.sleep(_POLL_SECONDS)
            task = await self._client.get_task(GetTaskRequest(id=task.id))
        status = _text_of(task.status.message.parts)
        if task.status.state not in _ANSWERED:
            raise NoVerdictError(f"{TaskState.Name(task.status.state)} {status}".strip())
        self.id = task.context_id
        self._open_task_id = task.id if task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED else ""
        artifacts = [(task.id, each.artifact_id, _text_of(each.parts)) for each in task.artifacts]
        new = [each[-1] for each in artifacts if each not in self._artifacts_read]
        self._artifacts_read.update(artifacts)
        return "\n".join(filter(None, new if status in new else [*new, status]))


def _text_of(parts: Iterable[Part]) -> str:
    parts = list(parts)
    return "\n".join([*get_text_parts(parts), *map(as_text, get_data_parts(parts))])
