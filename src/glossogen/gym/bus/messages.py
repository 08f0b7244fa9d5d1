"""A bus message, and the names that a given bus uses for things."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from glossogen.authoring.knobs import KnobGroup

NAME = r"\w[\w.@-]{0,63}"
GYM = "gym"
SERVER_NAME = "glossogen"
"""Our own bus signs its inbox pages with this. No other bus is asked for our extensions."""

Route = Literal["queue", "inbox", "ack", "heartbeat"]
FieldName = Literal[
    "msg_id", "from", "to", "type", "subject", "body", "created_at", "priority",
    "agent_id", "limit", "cursor", "messages", "new_cursor", "status", "ok",
]  # fmt: skip

_ROUTES: dict[Route, str] = {
    "queue": "/bus/queue",
    "inbox": "/inbox",
    "ack": "/inbox/ack",
    "heartbeat": "/heartbeat",
}


@dataclass(frozen=True)
class Letter:
    msg_id: str
    sender: str
    type: str
    subject: str
    body: str


class BusMapping(KnobGroup):
    """Only what differs from the defaults need be given."""

    routes: dict[Route, str] = {}
    fields: dict[FieldName, Annotated[str, Field(pattern=r"^[\w.-]+$")]] = {}
    direct_type: str = "direct"
    reply_type: str = "reply"
    ignored_types: list[str] = ["system", "cc_phase_change", "cc_announcement"]
    page_size: int = Field(default=50, ge=1)
    poll_seconds: float = Field(default=0.5, gt=0)

    def route(self, name: Route) -> str:
        return "/" + (_ROUTES | self.routes)[name].lstrip("/")

    def field(self, name: FieldName) -> str:
        return self.fields.get(name, name)

    def is_reply(self, letter: Letter) -> bool:
        """Other mail may name a trial too, to say that it is under way, and must not be scored."""
        looks_like_one = letter.subject.lstrip().lower().startswith("re:")
        return letter.type == self.reply_type or (looks_like_one and letter.type not in self.ignored_types)

    def renamed(self, values: dict[FieldName, object]) -> dict[str, object]:
        return {self.field(name): value for name, value in values.items() if value is not None}
