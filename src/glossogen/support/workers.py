"""Worker processes, for work that one core is too slow for.

A worker is a fresh Python that imports only what it is to run. `multiprocessing` would run the user's script
again in each, or else fork a process that may have threads.
"""

import os
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from glossogen.support.machine import collect_garbage_rarely, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_AHEAD = 8
_PROGRAM = """\
import sys
sys.path[:] = sys.argv[2:]  # Until now, a file in the working folder could pass for any module.
import socket
from {module} import {name} as main
end = socket.socket(fileno=int(sys.argv[1]))
end.set_inheritable(False)
main(end)
"""


def can_start_workers() -> bool:
    return os.name == "posix" and bool(sys.executable) and not getattr(sys, "frozen", False)


def start_worker(
    main: Callable[[socket.socket], None], keeps_open: Sequence[int] = ()
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Returns the process, and a socket to the one that `main` gets. Ctrl-C does not reach a worker."""
    ours, theirs = socket.socketpair()
    program = _PROGRAM.format(module=main.__module__, name=main.__name__)
    with theirs, ExitStack() as on_failure:
        on_failure.enter_context(ours)
        process = subprocess.Popen(
            [sys.executable, "-c", program, str(theirs.fileno()), *map(str, sys.path)],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno(), *keeps_open],
            start_new_session=True,
        )
        on_failure.pop_all()
    return process, ours


def on_every_core(
    function: Callable[[Item], Result], items: Sequence[Item], items_worth_a_worker: int
) -> Iterator[tuple[Item, Result]]:
    """Yields each item and its result, in any order.

    This process helps. It takes back the items of a worker that dies, or that has not answered at all by the
    time that the rest is done.
    """
    waiting = deque(items)
    handed_out: dict[Connection, deque[Item]] = {}
    workers = min(usable_cores() - 1, len(items) // items_worth_a_worker) if can_start_workers() else 0
    with ExitStack() as cleanup:
        with suppress(OSError):
            for _ in range(workers):
                process, end = start_worker(_apply_to_each)
                cleanup.callback(process.wait)
                cleanup.callback(process.kill)
                worker = cleanup.enter_context(Connection(end.detach()))
                worker.send(function)
                handed_out[worker] = deque()
        starting = set(handed_out)
        while waiting or any(handed_out.values()):
            if not waiting and starting:
                waiting += handed_out.pop(starting.pop(), ())
                continue
            if waiting:
                item = waiting.popleft()
                yield item, function(item)
            else:
                wait(list(handed_out))
            for worker, theirs in list(handed_out.items()):
                try:
                    while worker.poll():
                        result = worker.recv()
                        starting.discard(worker)
                        yield theirs.popleft(), result
                    while waiting and len(theirs) < _ITEMS_AHEAD:
                        theirs.append(waiting.popleft())
                        worker.send(theirs[-1])
                except (EOFError, OSError):
                    waiting += handed_out.pop(worker)


def _apply_to_each(end: socket.socket) -> None:
    collect_garbage_rarely()
    # Whatever fails here is done again by the parent, which can report it.
    with suppress(Exception), Connection(end.detach()) as parent:
        function = parent.recv()
        while True:
            parent.send(function(parent.recv()))
