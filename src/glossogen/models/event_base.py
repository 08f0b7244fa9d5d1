"""The envelope that every logged event shares."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A value stored in a log. Fields that this version does not know are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)


class EventBase(Record):
    """Subclass it with `event_type: Literal["name"] = "name"`. The platform fills in the other four."""

    event_type: str
    seq: int = 0
    round_number: int = 0
    event_id: str = ""
    timestamp: datetime = datetime.fromtimestamp(0, UTC)
