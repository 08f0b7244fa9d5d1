"""Applies interventions and noise to a message between its sender and its receivers. No player is told."""

from random import Random

from glossogen.authoring.knobs import Intervention
from glossogen.authoring.scenario import AnyScenario
from glossogen.engine.channels import ChannelState, corrupt
from glossogen.models.values import InterventionName


def in_transit(
    scenario: AnyScenario, state: ChannelState, sender_id: str, text: str
) -> tuple[InterventionName | None, str]:
    """Returns the intervention that was applied, if any, and the text that the receivers get.

    Only the first intervention that covers the message applies. Noise is added after it, because a clean
    message on a noisy channel would reveal the intervention.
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
    """Returns the action taken and the resulting text. With no old message to resend, `stale` drops it."""
    if rule.action == "scramble":
        return "scramble", _scrambled(text, rng)
    if rule.action == "replace":
        return "replace", rule.text or ""
    if rule.action == "stale" and (old := _stale(text, sender_id, round_number, channel, rng)):
        return "stale", old
    return "drop", ""


def _scrambled(text: str, rng: Random) -> str:
    """Shuffle the characters until the text differs, since one shuffle often leaves short text unchanged."""
    characters = list(text)
    while len(set(text)) > 1 and "".join(characters) == text:
        rng.shuffle(characters)
    return "".join(characters)


def _stale(text: str, sender_id: str, round_number: int, channel: ChannelState, rng: Random) -> str | None:
    """Choose one of the sender's messages from an earlier round, but never one hidden from a receiver.

    It prefers a message that differs from this one. Among those, it prefers one that had the same position in
    its round, so that a question is replaced by a question.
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
