"""The model settings of each seat and of the judge, and whether their models take them."""

from collections.abc import Iterator, Mapping

from glossogen.authoring.knobs import BaseKnobs, JudgeKnobs, SwapAgent
from glossogen.authoring.scenario import AnyScenario
from glossogen.models.event import AgentSwappedMidRun
from glossogen.models.model_settings import DEFAULT_MAX_TOKENS, NO_SETTINGS, ModelSettings
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef
from glossogen.providers.setting_checks import setting_problems


def judge_settings(knobs: BaseKnobs) -> ModelSettings:
    return knobs.judge_model_settings if isinstance(knobs, JudgeKnobs) else NO_SETTINGS


def newcomers_settings(run: Recording) -> dict[str, ModelSettings]:
    """The model settings that newcomers brought, by seat. They override the knobs."""
    swaps = run.of_type(AgentSwappedMidRun)
    return {swap.agent_id: swap.model_settings for swap in swaps if swap.model_settings is not None}


def unusable_settings(
    scenario: AnyScenario,
    players: Mapping[str, ModelRef],
    environment: Mapping[str, str],
    brought: Mapping[str, ModelSettings] | None = None,
    from_round: int = 0,
) -> Iterator[str]:
    """Check the settings of `players`, of the newcomers scheduled from that round on, and of the judge."""
    knobs, brought = scenario.knobs, dict(brought or {})

    def problems(seat_id: str, player: ModelRef, advice: str = "") -> Iterator[str]:
        own = knobs.model_overrides.get(seat_id)
        place = "agent_model_settings"
        if seat_id in brought:
            place = f"the model settings of the newcomer in {seat_id}"
        elif own and own.model_settings is not None:
            place = f"agents.{seat_id}.model_settings"
        settings = brought.get(seat_id, knobs.settings_of(seat_id))
        if settings.thinking and not settings.max_tokens and knobs.agent_max_tokens != DEFAULT_MAX_TOKENS:
            settings = settings.changed(max_tokens=knobs.agent_max_tokens)  # Thinking must fit in the reply.
        for problem in setting_problems(player, settings, environment):
            yield f"{place}: {problem}{advice}"

    for seat_id, player in players.items():
        yield from problems(seat_id, player)
    for swap in sorted(knobs.scheduled_events, key=lambda event: event.at_round):
        if isinstance(swap, SwapAgent) and swap.at_round >= from_round:
            if swap.model_settings is not None:
                brought[swap.agent_id] = swap.model_settings
            yield from problems(swap.agent_id, swap.player, " A swap_agent event can set model_settings.")
    for judge in scenario.get_judge_models()[:1]:
        for problem in setting_problems(judge, judge_settings(knobs), environment):
            yield f"judge_model_settings: {problem}"
