"""A person's way into an external seat: an MCP client that reads commands and prints plain text."""

import asyncio
import logging
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from glossogen.cli.shared.output import print_json, say
from glossogen.cli.shared.readable_results import readable
from glossogen.cli.shared.typed_calls import arguments_for, kind_of, split_line
from glossogen.models.tool_names import WAIT
from glossogen.players.external import SEAT_PROMPT, STILL_WAITING
from glossogen.support.errors import GlossogenError, InputError, NoVerdictError, unknown_name
from glossogen.support.interrupts import interruptible

_HELP = """\
look    your instructions, and all that has happened in your seat
tools   what you can call
wait    wait for news (short for read_notifications)
TOOL VALUE ...         call a tool, with its arguments in order
TOOL NAME=VALUE ...    or by name; quote text that has spaces: text="two words"
quit    leave; the run waits for you to come back"""


async def take_seat(url: str, token: str, words: Sequence[str], *, as_json: bool) -> bool:
    """Returns whether the one command was refused or held back."""
    if not re.fullmatch(r"https?://[^/\s]+\S*", url):
        raise InputError(f"{url[:80]!r} is not an address. Give the one that the run printed.")
    if not (token.isascii() and token.isalnum()):
        raise InputError("this is not a token. Give the one that the run printed.")
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    headers = {"Authorization": f"Bearer {token}"}
    statuses: list[int] = []

    async def note_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    try:
        async with (
            httpx2.AsyncClient(
                headers=headers, timeout=120, trust_env=False, event_hooks={"response": [note_status]}
            ) as http,
            Client(streamable_http_client(url, http_client=http), cache=None) as client,
        ):
            seat = _Seat(client, (await client.list_tools()).tools, as_json=as_json)
            await (seat.obey(words) if words else seat.converse())
            return bool(words and seat.was_refused)
    except Exception as raised:
        error = raised
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, GlossogenError | BrokenPipeError):  # The pipe is that of our own output.
            raise error from None
        if 401 in statuses:
            raise InputError("this token opens no seat. A resumed run prints new tokens.") from error
        raise NoVerdictError(f"no run answers at {url}: it may have ended or paused. ({error})") from error


class _Seat:
    def __init__(self, client: Client, tools: Sequence[types.Tool], *, as_json: bool) -> None:
        self._client = client
        self._tools = {tool.name: tool for tool in tools}
        self._as_json = as_json
        self._over = self.was_refused = False

    async def converse(self) -> None:
        with suppress(ImportError):
            import readline  # noqa: F401  Gives input() line editing and history.
        await self.obey(["look"])
        say(f"\n{_HELP}")
        while not self._over and (line := _read_line()) not in ("quit", "exit"):
            try:
                if words := split_line(line):
                    await self.obey(words)
            except (InputError, ValueError) as error:
                say(str(error), "yellow")
            await asyncio.sleep(0)

    async def obey(self, words: Sequence[str]) -> None:
        name, *arguments = words
        name = WAIT if name == "wait" else name
        if name in self._tools:
            await self._call(name, arguments_for(self._tools[name], arguments))
        elif name == "look":
            await self._look()
        elif name == "tools":
            self._list_tools()
        elif name == "help":
            say(_HELP)
        else:
            raise InputError(unknown_name("command", name, [*self._tools, "look", "tools", "wait", "help"]))

    async def _look(self) -> None:
        messages = (await self._client.get_prompt(SEAT_PROMPT)).messages
        turns = [{"role": each.role, "text": getattr(each.content, "text", "")} for each in messages]
        if self._as_json:
            print_json(turns)
            return
        for index, turn in enumerate(turns):
            if turn["role"] == "assistant":
                say(f"> {turn['text']}", "bold")
            else:
                say(readable(turn["text"]) + "\n", wrap=True)
            if index == 0:
                self._list_tools()

    def _list_tools(self) -> None:
        if self._as_json:
            print_json([tool.model_dump(exclude_none=True) for tool in self._tools.values()])
            return
        for tool in self._tools.values():
            schema = tool.input_schema
            usage = [
                f"{name}={kind_of(field, schema)}"
                if name in schema.get("required", ())
                else f"[{name}={kind_of(field, schema)}]"
                for name, field in schema["properties"].items()
            ]
            say(" ".join([tool.name, *usage]), "bold")
            say("    " + " ".join((tool.description or "").split()), wrap=True)
            if tool.name == WAIT:
                say(" ".join(["wait", *usage]), "bold")
                say(f"    Short for {WAIT}. Here each command is a reply of its own.", wrap=True)
        say()

    async def _call(self, name: str, arguments: dict[str, Any]) -> None:
        while True:
            result = await self._client.call_tool(name, arguments)
            text = getattr(result.content[0], "text", "")  # Any more is the prompt, which `look` shows.
            if text != STILL_WAITING or not sys.stdout.isatty():
                break
            name = WAIT
        self.was_refused = result.is_error
        self._over = text.rpartition("\n\n")[2].startswith('{"type":"done"')
        if self._as_json:
            print_json({"text": text, "is_error": result.is_error})
        else:
            lead, style = ("Refused: ", "yellow") if result.is_error else ("", "")
            say(lead + readable(text), style, wrap=True)


def _read_line() -> str:
    try:
        with interruptible():
            return input("\n> ").strip()
    except (EOFError, KeyboardInterrupt):
        return "quit"
