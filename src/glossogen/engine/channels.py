"""Who is on which channel, what was said there, and what noise does to it."""

from dataclasses import dataclass, field
from random import Random
from string import ascii_letters

from glossogen.authoring.layout import Channel
from glossogen.models.event import MessageSent
from glossogen.models.values import Message, Visibility


@dataclass
class ChannelState:
    channel: Channel
    history: list[MessageSent] = field(default_factory=list)
    first_visible: dict[str, int] = field(default_factory=dict)
    sent_ever: int = 0
    sent_this_round: int = 0

    def lay_out(self, channel: Channel) -> None:
        """Newcomers start at the end of the history."""
        self.channel = channel
        self.first_visible = {
            seat_id: self.first_visible.get(seat_id, len(self.history)) for seat_id in channel.audience
        }

    def clear(self) -> None:
        self.history.clear()
        self.first_visible = dict.fromkeys(self.first_visible, 0)

    def hide_from(self, seat_id: str, visibility: Visibility) -> None:
        if seat_id in self.first_visible:
            hidden = sum(not visibility.shows(sent.round_number) for sent in self.history)
            self.first_visible[seat_id] = max(self.first_visible[seat_id], hidden)

    def latest(self, seat_id: str, count: int) -> list[Message]:
        # A sender rereads its own words: seeing their damage would be feedback that it did not pay for.
        start = max(self.first_visible[seat_id], len(self.history) - count)
        return [
            sent.message.model_copy(update={"text": sent.pristine_text})
            if sent.message.sender_agent_id == seat_id
            else sent.message
            for sent in self.history[start:]
        ]


def corrupt(text: str, level: float, mode: str, rng: Random) -> str:
    def damaged(character: str) -> str:
        return "_" if mode == "mask" else rng.choice(ascii_letters.replace(character, ""))

    return "".join(damaged(character) if rng.random() < level else character for character in text)


def listed(message: Message) -> dict[str, object]:
    """A message as an agent is shown it."""
    return {
        "channel_id": message.channel_id,
        "round": message.round_number,
        "sender": message.sender_display_name,
        "text": message.text,
        "elapsed_seconds": message.elapsed_seconds,
    }
