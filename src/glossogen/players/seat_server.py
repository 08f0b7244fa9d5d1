"""Offering external seats over MCP, on loopback. Each token opens one seat and nothing else."""

import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from glossogen.models.conversation import ChatTurn
from glossogen.players.external import INSTRUCTIONS_HEADING, SEAT_PROMPT, ExternalSeat
from glossogen.support.asgi import serving
from glossogen.support.text import to_json

# MCP clients commonly give up on a call after a minute.
_LONGEST_WAIT = 50.0


@dataclass(frozen=True)
class SeatAccess:
    url: str
    token: str


@asynccontextmanager
async def serve_seats(seats: Mapping[str, ExternalSeat]) -> AsyncIterator[dict[str, SeatAccess]]:
    # Hexadecimal, so that a token never starts with a dash and is taken for a flag.
    tokens = {seat_id: secrets.token_hex(16) for seat_id in seats}
    managers = {
        seat_id: StreamableHTTPSessionManager(_mcp_server(seat_id, seat), json_response=True, stateless=True)
        for seat_id, seat in seats.items()
    }

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        offered = Headers(scope=scope).get("authorization", "").encode()
        for seat_id, token in tokens.items():
            if secrets.compare_digest(offered, f"Bearer {token}".encode()):
                managers[seat_id].app.instructions = seats[seat_id].prompt(mark_seen=False).system
                await managers[seat_id].handle_request(scope, receive, send)
                return
        await PlainTextResponse("This token opens no seat.", 401)(scope, receive, send)

    async with AsyncExitStack() as stack:
        for manager in managers.values():
            await stack.enter_async_context(manager.run())
        url = await stack.enter_async_context(serving(admit))
        yield {seat_id: SeatAccess(f"{url}/mcp", token) for seat_id, token in tokens.items()}


def _mcp_server(seat_id: str, seat: ExternalSeat) -> Server[Any]:
    instructions_given = None

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
                for tool in seat.prompt(mark_seen=False).tools
            ]
        )

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        nonlocal instructions_given
        answer = await seat.call(params.name, params.arguments, _LONGEST_WAIT)
        texts = [answer.text]
        # Some clients cut a server's instructions short, so the first result has them whole.
        if not seat.over and (instructions := seat.prompt(mark_seen=False).system) != instructions_given:
            instructions_given = instructions
            texts.append(INSTRUCTIONS_HEADING + instructions)
        content: list[types.ContentBlock] = [types.TextContent(text=text) for text in texts]
        return types.CallToolResult(content=content, is_error=answer.refused)

    async def list_prompts(context: object, params: object) -> types.ListPromptsResult:
        about = "Your standing instructions, and all that has happened in your seat so far."
        return types.ListPromptsResult(prompts=[types.Prompt(name=SEAT_PROMPT, description=about)])

    async def get_prompt(context: object, params: object) -> types.GetPromptResult:
        prompt = seat.prompt()
        turns = [ChatTurn("user", prompt.system), *prompt.turns]
        return types.GetPromptResult(messages=[_prompt_message(turn) for turn in turns])

    return Server(
        f"glossogen seat {seat_id}",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


def _prompt_message(turn: ChatTurn) -> types.PromptMessage:
    calls = "\n".join(f"{call.tool_name} {to_json(call.arguments)}" for call in turn.calls)
    content = types.TextContent(text=calls or turn.text)
    return types.PromptMessage(role="assistant" if turn.role == "model" else "user", content=content)
