"""A line between two processes of this machine."""

import asyncio
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

_LENGTH_BYTES = 4


@dataclass
class SocketWire:
    """Each message is sent after its length."""

    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter

    @classmethod
    async def over(cls, end: socket.socket) -> Self:
        return cls(*await asyncio.open_connection(sock=end))

    def send(self, message: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(len(message).to_bytes(_LENGTH_BYTES) + message)

    async def receive(self) -> Sequence[bytes]:
        length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
        return [await self._reader.readexactly(length)]

    def close(self) -> None:
        self._writer.close()
