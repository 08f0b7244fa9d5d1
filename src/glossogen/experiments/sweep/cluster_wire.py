"""A line between a worker and the coordinator, carried by one of Dask's connections."""

from collections.abc import Sequence

from distributed.batched import BatchedSend
from distributed.comm.core import Comm


class ClusterWire:
    def __init__(self, comm: Comm) -> None:
        self._comm = comm
        self._outgoing = BatchedSend(interval=0)  # type: ignore[no-untyped-call]
        self._outgoing.start(comm)  # type: ignore[no-untyped-call]

    def send(self, message: bytes) -> None:
        self._outgoing.send(message)

    async def receive(self) -> Sequence[bytes]:
        return list(await self._comm.read())  # type: ignore[no-untyped-call]

    def close(self) -> None:
        self._outgoing.abort()  # type: ignore[no-untyped-call]
