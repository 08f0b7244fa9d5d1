"""The bus's SQLite database, format 1. Tokens are kept only as hashes."""

import json
import re
import secrets
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from glossogen.gym.bus.messages import NAME
from glossogen.support.errors import InputError, unknown_name

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"gbus")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS residents (
    name TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, is_examiner INTEGER NOT NULL,
    is_admitted INTEGER NOT NULL, status TEXT, last_seen TEXT, profile TEXT
);
CREATE TABLE IF NOT EXISTS messages (
    position INTEGER PRIMARY KEY AUTOINCREMENT, msg_id TEXT NOT NULL UNIQUE, recipient TEXT NOT NULL,
    content TEXT NOT NULL, is_acknowledged INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS inboxes ON messages (recipient, position) WHERE NOT is_acknowledged;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Member:
    """An examiner runs the gym: newcomers may write to it, and it may admit them."""

    name: str
    is_examiner: bool
    is_admitted: bool
    status: str | None
    last_seen: str | None
    profile: dict[str, Any] | None


class BusStore:
    """Use it with `with`."""

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            if not self._value("SELECT count(*) FROM sqlite_master"):
                self._db.executescript(_SCHEMA)
            if self._value("PRAGMA application_id") != _APPLICATION_ID:
                raise InputError(f"{path}: this database is not a bus's.")
            if (version := self._value("PRAGMA user_version")) > FORMAT_VERSION:
                raise InputError(f"{path}: bus format {version} needs a newer glossogen.")
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path}: cannot be opened as a bus's database: {error}.") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._db.close()

    def add(self, name: str, *, is_examiner: bool = False, is_admitted: bool = False) -> str:
        """Returns the resident's token, which cannot be read again."""
        if not re.fullmatch(NAME, name):
            raise InputError(f"{name[:80]!r} is not a name: use up to 64 letters, digits and . _ - @")
        token = _new_token()
        try:
            self._db.execute(
                "INSERT INTO residents (name, token_hash, is_examiner, is_admitted) VALUES (?, ?, ?, ?)",
                (name, _hashed(token), is_examiner, is_admitted or is_examiner),
            )
        except sqlite3.IntegrityError:
            raise InputError(
                f"{name} is a resident already. glossogen gym bus renew gives a new token."
            ) from None
        return token

    def renew_token(self, name: str) -> str:
        token = _new_token()
        if not self._db.execute(
            "UPDATE residents SET token_hash = ? WHERE name = ?", (_hashed(token), name)
        ).rowcount:
            raise InputError(self.no_such_resident(name))
        return token

    def no_such_resident(self, name: str) -> str:
        return unknown_name("resident", name, [member.name for member in self.members()])

    def members(self) -> list[Member]:
        return self._members("ORDER BY name")

    def named(self, name: str) -> Member | None:
        return next(iter(self._members("WHERE name = ?", name)), None)

    def holder_of(self, token: str) -> Member | None:
        return next(iter(self._members("WHERE token_hash = ?", _hashed(token))), None)

    def admit(self, name: str) -> None:
        self._db.execute("UPDATE residents SET is_admitted = 1 WHERE name = ?", (name,))

    def note_heartbeat(self, name: str, status: str, profile: Mapping[str, Any] | None) -> None:
        """A heartbeat with no profile clears it: something else may now answer under that name."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self._db.execute(
            "UPDATE residents SET status = ?, last_seen = ?, profile = ? WHERE name = ?",
            (status, now, json.dumps(profile), name),
        )

    def queue(self, message: Mapping[str, str]) -> bool:
        """False if the id is that of a different message. The same one twice is kept once."""
        self._db.execute(
            "INSERT OR IGNORE INTO messages (msg_id, recipient, content) VALUES (?, ?, ?)",
            (message["msg_id"], message["to"], json.dumps(message)),
        )
        kept = json.loads(self._value("SELECT content FROM messages WHERE msg_id = ?", message["msg_id"]))
        return all(kept[field] == message[field] for field in ("from", "to", "subject", "body"))

    def inbox(self, name: str, after: int, limit: int) -> tuple[list[dict[str, str]], int]:
        """Unacknowledged messages, oldest first, and the position of the last."""
        rows = self._db.execute(
            "SELECT position, content FROM messages WHERE recipient = ? AND position > ? "
            "AND NOT is_acknowledged ORDER BY position LIMIT ?",
            (name, after, limit),
        ).fetchall()
        return [json.loads(content) for _, content in rows], rows[-1][0] if rows else after

    def sent_by(self, name: str, after: int | None) -> tuple[list[dict[str, str]], int]:
        """What a resident has sent since a position, and the position now. Without one, no messages."""
        now: int = self._value("SELECT coalesce(max(position), 0) FROM messages")
        rows = self._db.execute(
            "SELECT content FROM messages WHERE position > ? AND position <= ? "
            "AND json_extract(content, '$.from') = ? ORDER BY position",
            (now if after is None else after, now, name),
        )
        return [json.loads(content) for (content,) in rows], now

    def acknowledge(self, name: str, msg_id: str) -> bool:
        update = "UPDATE messages SET is_acknowledged = 1 WHERE recipient = ? AND msg_id = ?"
        return bool(self._db.execute(update, (name, msg_id)).rowcount)

    def _value(self, query: str, *parameters: str) -> Any:
        return self._db.execute(query, parameters).fetchone()[0]

    def _members(self, clause: str, *parameters: str) -> list[Member]:
        query = f"SELECT name, is_examiner, is_admitted, status, last_seen, profile FROM residents {clause}"
        return [
            Member(name, bool(is_examiner), bool(is_admitted), status, seen, json.loads(profile or "null"))
            for name, is_examiner, is_admitted, status, seen, profile in self._db.execute(query, parameters)
        ]


def _new_token() -> str:
    return secrets.token_hex(24)


def _hashed(token: str) -> str:
    return sha256(token.encode()).hexdigest()
