"""What a model player needs from its run, and what a run needs from a player that answers at once."""

import asyncio
from abc import ABC, abstractmethod
from typing import Protocol

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.requests import TurnRequest
from glossogen.models.event import LlmResponseReceived, Note
from glossogen.models.values import RunLimits
from glossogen.providers.model import Watcher


class Host(Watcher, ABC):
    """The run's side of one request for a reply or a verdict. It watches each model call made for that."""

    knobs: BaseKnobs
    limits: RunLimits

    @abstractmethod
    def note(self, event: Note) -> None: ...

    @abstractmethod
    def hold_others(self) -> None:
        """This reply will be late through no fault of its seat, so no other seat may play on meanwhile."""

    @abstractmethod
    def on_queued(self, requests_ahead: asyncio.Future[int]) -> None:
        """The gate will say how many of our own requests this reply seems to have waited behind."""


class LocalPlayer(Protocol):
    """A player that answers without waiting, so that its replies always come in the same order."""

    def reply(self, request: TurnRequest) -> LlmResponseReceived: ...
