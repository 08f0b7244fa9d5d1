"""The whole `glossogen sweep` command, for one run and for many, against a model that takes 1 s a reply.

Usage: python -m benchmarks.sweep_concurrency [RUNS] [ROUNDS]
Without RUNS it plays 200, and with all calls in one reply also 1,000.
"""

import asyncio
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory

import orjson
import psutil

from benchmarks.command import GLOSSOGEN, cpu_of_commands
from glossogen.support.machine import allow_many_open_files

LATENCY = 1.0
WAIT = ("read_notifications", {})
SEND = ("send_message", {"channel_id": "link", "text": "Deal?", "force": True})
DECIDE = ("submit_decision", {"decision": "cooperate"})
BRIEFING = b"make your move with"
SENT = rb"\"status\":\"sent\""

Player = Callable[[bytes], list[tuple]]


def one_call_a_reply(news: bytes) -> list[tuple]:
    return [SEND if BRIEFING in news else DECIDE if SENT in news else WAIT]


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


@dataclass
class Cost:
    """Of the command and all its workers. Memory is resident, so what they share counts once for each."""

    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.peak_mb:.0f} MB"


def memory_mb(pid: int) -> float:
    with suppress(psutil.Error):
        command = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (command, *command.children(recursive=True))) / 1e6
    return 0


async def time_sweep(port: int, runs: int, rounds: int) -> Cost:
    spec = {"name": "load", "scenario": "prisoners_dilemma", "config": "knobs_default"}
    spec |= {"provider": "self-hosted", "model": "m", "knobs": {"round_count": rounds}}
    spec |= {"seeds": list(range(runs)), "concurrency": runs, "requests_in_flight": {"self-hosted": 2 * runs}}
    environment = os.environ | {"SELF_HOSTED_BASE_URLS": json.dumps({"m": f"http://127.0.0.1:{port}/v1"})}
    with TemporaryDirectory() as folder:
        Path(folder, "load.json").write_text(json.dumps(spec))
        began, cpu_before, peak_mb = time.monotonic(), cpu_of_commands(), 0.0
        process = await asyncio.create_subprocess_exec(
            *GLOSSOGEN, "sweep", "load.json", "--json", cwd=folder, env=environment, stdout=PIPE, stderr=PIPE
        )
        output = asyncio.create_task(process.communicate())
        while not output.done():
            peak_mb = max(peak_mb, memory_mb(process.pid))
            await asyncio.wait([output], timeout=0.5)
        cost = Cost(time.monotonic() - began, cpu_of_commands() - cpu_before, peak_mb)
    stdout, stderr = output.result()
    assert process.returncode == 0, stderr.decode()
    analysis = json.loads(stdout)["analysis"]
    assert (analysis["runs"], analysis["cells"][0]["estimates"][0]["value"]) == (runs, 1), analysis
    return cost


async def compare(player: Player, sizes: Sequence[int], rounds: int) -> None:
    serving = partial(serve, player)
    async with await asyncio.start_server(serving, "127.0.0.1", 0, backlog=4 * max(sizes)) as server:
        port = server.sockets[0].getsockname()[1]
        await time_sweep(port, 1, 1)  # A first start compiles modules, which would flatter the ratios.
        one = await time_sweep(port, 1, rounds)
        print(f"{player.__name__}\n  1 run: {one}", flush=True)
        for runs in sizes:
            many = await time_sweep(port, runs, rounds)
            ratio, load = many.seconds / one.seconds, os.getloadavg()[0]
            print(f"  {runs:,} runs: {many}: {ratio:.2f} times one run's time (load {load:.1f})", flush=True)


async def main(runs: int | None = None, rounds: int = 15) -> None:
    allow_many_open_files()  # The server has a connection for each seat.
    await compare(all_calls_in_one_reply, [runs] if runs else [200, 1000], rounds)
    await compare(one_call_a_reply, [runs or 200], rounds)


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
