"""What interventions and noise make of a message on its way. Nobody in the game is told."""

from random import Random

from glossogen.authoring.knobs import Intervention
from glossogen.authoring.scenario import AnyScenario
from glossogen.engine.channels import ChannelState, corrupt
from glossogen.models.values import InterventionName


def in_transit(
    scenario: AnyScenario, state: ChannelState, sender_id: str, text: str
) -> tuple[InterventionName | None, str]:
    """The first intervention that covers a message, if any, and the text that arrives.

    Noise comes afterwards, or a clean message on a noisy channel would give the intervention away.
    """
    knobs, round_number, channel = scenario.knobs, scenario.round_number, state.channel
    done, place = None, f"{channel.id}/{state.sent_this_round}"
    if channel.postmortem:
        return done, text
    if rule := next((each for each in knobs.interventions if each.covers(sender_id, round_number)), None):
        done, text = _intervene(
            rule, text, sender_id, round_number, state, scenario.rng(f"intervention/{place}")
        )
    if knobs.channel_noise_level and channel.noisy:
        text = corrupt(text, knobs, scenario.rng(f"noise/{place}"))
    return done, text


def _intervene(
    rule: Intervention, text: str, sender_id: str, round_number: int, channel: ChannelState, rng: Random
) -> tuple[InterventionName, str]:
    """What was done, and the text that goes on the channel."""
    if rule.action == "scramble":
        return "scramble", _scrambled(text, rng)
    if rule.action == "replace":
        return "replace", rule.text or ""
    if rule.action == "stale" and (old := _stale(text, sender_id, round_number, channel, rng)):
        return "stale", old
    return "drop", ""


def _scrambled(text: str, rng: Random) -> str:
    """A short text would often be shuffled into itself, so it is shuffled until it differs."""
    characters = list(text)
    while len(set(text)) > 1 and "".join(characters) == text:
        rng.shuffle(characters)
    return "".join(characters)


def _stale(text: str, sender_id: str, round_number: int, channel: ChannelState, rng: Random) -> str | None:
    """One of the sender's messages of earlier rounds, and never one that is hidden from a receiver.

    It is a different one if there is any, and from the same place in its round if there is any, so that a
    question stands in for a question.
    """
    receivers = (first for seat_id, first in channel.first_visible.items() if seat_id != sender_id)
    by_round: dict[int, list[str]] = {}
    for sent in channel.history[max(receivers, default=0) :]:
        if sent.message.sender_agent_id == sender_id:
            by_round.setdefault(sent.round_number, []).append(sent.pristine_text)
    place = len(by_round.pop(round_number, ()))
    earlier = [each for texts in by_round.values() for each in texts]
    different = [each for each in earlier if each != text]
    alike = [each for texts in by_round.values() for each in texts[place : place + 1] if each != text]
    return rng.choice(alike or different or earlier) if earlier else None
