"""The whole `glossogen sweep` command, for one run and for many, against a model that takes 1 s a reply.

Usage: python -m benchmarks.sweep_concurrency [RUNS] [ROUNDS]
"""

import asyncio
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory

import orjson

LATENCY = 1.0
WAIT = ("read_notifications", {})
SEND = ("send_message", {"channel_id": "link", "text": "Deal?", "force": True})
DECIDE = ("submit_decision", {"decision": "cooperate"})
BRIEFING = b"make your move with"

Player = Callable[[bytes], list[tuple]]


def one_call_a_reply(news: bytes) -> list[tuple]:
    return [SEND if BRIEFING in news else DECIDE if b"Sent." in news else WAIT]


def all_calls_in_one_reply(news: bytes) -> list[tuple]:
    return [SEND, DECIDE, WAIT] if BRIEFING in news else [WAIT]


def reply_to(request: bytes, player: Player) -> bytes:
    news = request[request.rfind(b'"role":"assistant"') + 1 :]
    calls = [
        {"id": f"c{len(request)}_{index}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (name, arguments) in enumerate(player(news))
    ]
    usage = {"prompt_tokens": len(request) // 4, "completion_tokens": 40}
    choice = {"message": {"tool_calls": calls}, "finish_reason": "tool_calls"}
    return orjson.dumps({"choices": [choice], "usage": usage})


async def serve(player: Player, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while head := (await reader.readuntil(b"\r\n\r\n")).lower():
            body = reply_to(
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0])), player
            )
            await asyncio.sleep(LATENCY)
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
    writer.close()


async def time_sweep(port: int, runs: int, rounds: int) -> float:
    spec = {"name": "load", "scenario": "prisoners_dilemma", "config": "knobs_default"}
    spec |= {"provider": "self-hosted", "model": "m", "knobs": {"round_count": rounds}}
    spec |= {"seeds": list(range(runs)), "concurrency": runs, "requests_in_flight": {"self-hosted": 2 * runs}}
    environment = os.environ | {"SELF_HOSTED_BASE_URLS": json.dumps({"m": f"http://127.0.0.1:{port}/v1"})}
    with TemporaryDirectory() as folder:
        Path(folder, "load.json").write_text(json.dumps(spec))
        began, command = time.monotonic(), (sys.executable, "-m", "glossogen", "sweep", "load.json", "--json")
        process = await asyncio.create_subprocess_exec(
            *command, cwd=folder, env=environment, stdout=PIPE, stderr=DEVNULL
        )
        result = json.loads((await process.communicate())[0])
        assert result["analysis"]["runs"] == runs, result
        assert result["analysis"]["cells"][0]["estimates"][0]["value"] == 1, result
        return time.monotonic() - began


async def main(runs: int = 200, rounds: int = 15) -> None:
    for player in (all_calls_in_one_reply, one_call_a_reply):
        async with await asyncio.start_server(
            partial(serve, player), "127.0.0.1", 0, backlog=4 * runs
        ) as server:
            port = server.sockets[0].getsockname()[1]
            one, many = await time_sweep(port, 1, rounds), await time_sweep(port, runs, rounds)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (
            1e6 if sys.platform == "darwin" else 1e3
        )
        print(
            f"{player.__name__}: 1 run, {one:.1f} s; {runs} runs, {many:.1f} s: {many / one:.2f} times that."
        )
        print(f"  Peak memory so far: {peak:.0f} MB. Load average: {os.getloadavg()[0]:.1f}", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
