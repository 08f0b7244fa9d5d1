"""The files that a run and the page of a person's seat use to talk to each other.

They lie beside the log, so that any server of that folder can show the seat, across pauses and restarts.
"""

import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict

from glossogen.support.storage import write_atomically

_SEATS = ".seats"

M = TypeVar("M", bound=BaseModel)


class Standing(BaseModel):
    """What the page needs besides the log. A seat is `busy` from its action until it has the result."""

    state: Literal["asked", "busy", "waiting", "over"] = "waiting"
    request: int = 0
    phase: int = 0
    is_postmortem: bool = False
    open_channels: list[str] = []
    budget: int | None = None
    characters_used: int = 0
    minutes_left: int | None = None
    holds_others: bool = False
    sending_passes: bool = False
    unread: list[dict[str, Any]] = []
    """What the end of the run left in the seat's inbox."""


class Action(BaseModel):
    """One call, meant for the `phase` that the page showed."""

    model_config = ConfigDict(extra="forbid")

    phase: int
    tool: str
    arguments: dict[str, Any] = {}
    keeps_turn: bool = False


@dataclass(frozen=True)
class SeatFolder:
    run_folder: Path
    seat_id: str

    @classmethod
    def all_in(cls, run_folder: Path) -> list["SeatFolder"]:
        return [cls(run_folder, each.parent.name) for each in sorted(run_folder.glob(f"{_SEATS}/*/token"))]

    @property
    def path(self) -> Path:
        return self.run_folder / _SEATS / self.seat_id

    @property
    def token(self) -> str:
        return (self.path / "token").read_text(encoding="utf-8")

    @property
    def link(self) -> str:
        """The path of its page on a server."""
        return f"/seat/{quote(self.run_folder.parent.name)}/{quote(self.run_folder.name)}/{self.token}"

    def standing(self) -> Standing:
        return self._read("standing", Standing) or Standing()

    # For the run

    def open(self) -> None:
        """Clear what an earlier process left. The token stays, so that the link works after a resume."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("standing", "action", "seen"):
            (self.path / name).unlink(missing_ok=True)
        if not (self.path / "token").exists():
            write_atomically(self.path / "token", secrets.token_hex(16))

    def publish(self, standing: Standing) -> None:
        write_atomically(self.path / "standing", standing.model_dump_json())

    def has_seen(self, standing: Standing) -> bool:
        seen = self._read("seen", Standing)
        return seen is not None and (seen.request, seen.state) == (standing.request, standing.state)

    def take_action(self) -> Action | None:
        if action := self._read("action", Action):
            (self.path / "action").unlink()
        return action

    # For the page

    def mark_seen(self, standing: Standing) -> None:
        if not self.has_seen(standing):
            write_atomically(self.path / "seen", standing.model_dump_json())

    @property
    def has_action(self) -> bool:
        return (self.path / "action").exists()

    def hand_in(self, action: Action) -> None:
        write_atomically(self.path / "action", action.model_dump_json())

    def _read(self, name: str, kind: type[M]) -> M | None:
        try:
            return kind.model_validate_json((self.path / name).read_bytes())
        except FileNotFoundError:
            return None
