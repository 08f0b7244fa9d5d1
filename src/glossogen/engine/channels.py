"""Each channel's members and history, and the noise that corrupts its messages."""

from dataclasses import dataclass, field
from random import Random
from string import ascii_letters, digits, punctuation

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.layout import Channel
from glossogen.models.event import MessageSent
from glossogen.models.values import Message, Visibility

PRINTABLE_ASCII = f" {digits}{ascii_letters}{punctuation}"


@dataclass
class ChannelState:
    channel: Channel
    history: list[MessageSent] = field(default_factory=list)
    first_visible: dict[str, int] = field(default_factory=dict)
    sent_ever: int = 0
    sent_this_round: int = 0

    def lay_out(self, channel: Channel) -> None:
        """Set who is on the channel. A seat that joins cannot read the messages sent before it joined."""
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
        # A sender sees its own messages as written. Seeing the noise would tell it, for free, what arrived.
        visible = [
            sent
            for sent in self.history[self.first_visible[seat_id] :]
            if sent.intervention != "drop" or sent.message.sender_agent_id == seat_id
        ]
        return [
            sent.message.model_copy(update={"text": sent.pristine_text})
            if sent.message.sender_agent_id == seat_id
            else sent.message
            for sent in visible[-count:]
        ]


def outside_alphabet(text: str, knobs: BaseKnobs) -> list[str]:
    """The distinct characters of the text that `message_alphabet` does not allow."""
    if knobs.message_alphabet == "any":
        return []
    return [character for character in dict.fromkeys(text) if character not in PRINTABLE_ASCII]


def corrupt(text: str, knobs: BaseKnobs, rng: Random) -> str:
    # If noise produces only letters, a receiver can trust every digit and punctuation mark that arrives.
    # So when the alphabet is restricted, noise draws from all of it.
    replacements = ascii_letters if knobs.message_alphabet == "any" else PRINTABLE_ASCII
    level, masks = knobs.channel_noise_level, knobs.noise_replacement_mode == "mask"

    def damaged(character: str) -> str:
        return "_" if masks else rng.choice(replacements.replace(character, ""))

    return "".join(damaged(character) if rng.random() < level else character for character in text)


def listed(message: Message, knobs: BaseKnobs) -> dict[str, object]:
    """The fields of a message that an agent is shown."""
    stamp = {"elapsed_seconds": message.elapsed_seconds} if knobs.time_stamps else {}
    return {
        "channel_id": message.channel_id,
        "round": message.round_number,
        "sender": message.sender_display_name,
        "text": message.text,
        **stamp,
    }
