"""Renders the system prompts and briefings that seats are sent."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from glossogen.authoring.knobs import ModelOverride, SetPostmortem
from glossogen.authoring.layout import Channel, Seat
from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.templates import render

_PROMPTS = Path(__file__).parent / "prompts"


def open_channels(scenario: AnyScenario) -> list[Channel]:
    """The scenario's channels in this round, without the postmortem channels if postmortems are off."""
    knobs = scenario.knobs
    switched_off = any(
        isinstance(event, SetPostmortem) and event.at_round <= scenario.round_number
        for event in knobs.scheduled_events
    )
    discussing = knobs.postmortem_enabled and not knobs.postmortem_disabled_at_start and not switched_off
    return [channel for channel in scenario.channels() if discussing or not channel.postmortem]


def first_channel(channels: Sequence[Channel], *, postmortem: bool) -> str | None:
    """The id of the first postmortem channel, or of the first other channel. Primary ones come first."""
    fitting = [channel for channel in channels if channel.postmortem == postmortem]
    for channel in fitting:
        if channel.primary:
            return channel.id
    return fitting[0].id if fitting else None


def render_for(
    scenario: AnyScenario,
    seat: Seat,
    own_channels: Sequence[Channel],
    template: str,
    variables: Mapping[str, object],
) -> str:
    budget = scenario.budget()
    common = {
        "seat": seat,
        "knobs": scenario.knobs,
        "round_number": scenario.round_number,
        "budget": budget.limit if budget else None,
        "link": first_channel(own_channels, postmortem=False),
        "postmortem": first_channel(own_channels, postmortem=True),
    }
    names = [f"{seat.role}_{template}.jinja", f"{template}.jinja"]
    return render(scenario.prompts_folder(), names, {**common, **variables})


def system_prompt(scenario: AnyScenario, seat: Seat, replacement: str | None = None) -> str:
    """The scenario's prompt or its replacement, then extra instructions for all seats and for this one."""
    own = scenario.knobs.model_overrides.get(seat.id, ModelOverride())
    prompt = replacement or own.system_prompt or _scenarios_prompt(scenario, seat)
    return "\n\n".join(filter(None, [prompt, scenario.knobs.extra_instructions, own.extra_instructions]))


def _scenarios_prompt(scenario: AnyScenario, seat: Seat) -> str:
    own_channels = [channel for channel in open_channels(scenario) if seat.id in channel.audience]
    standing = render_for(scenario, seat, own_channels, "system", scenario.standing(seat))
    rules = {
        "one_call_per_reply": scenario.one_call_per_reply,
        "has_channels": bool(scenario.channels()),
        "knobs": scenario.knobs,
    }
    return f"{standing}\n\n{render(_PROMPTS, ['platform.jinja'], rules)}"
