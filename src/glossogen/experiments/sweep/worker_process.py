"""A process that plays runs for a sweep on this machine, until the sweep ends it or is gone."""

import asyncio
import socket
from contextlib import suppress

from glossogen.experiments.sweep.line import Line
from glossogen.experiments.sweep.socket_wire import SocketWire
from glossogen.experiments.sweep.worker import Worker
from glossogen.support.interrupts import until_signalled
from glossogen.support.machine import collect_garbage_rarely


def main(end: socket.socket) -> None:
    collect_garbage_rarely()
    with suppress(KeyboardInterrupt):
        until_signalled(_work(end))


async def _work(end: socket.socket) -> None:
    line = Line(await SocketWire.over(end))
    worker = Worker(line)
    async with worker.models:
        try:
            await worker.listen()
        except asyncio.CancelledError:
            for run in line.answering:
                run.cancel()
            raise
        finally:
            await asyncio.gather(*line.answering, return_exceptions=True)
