"""What a run would cost, as a range and a likely figure. It says what it assumes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from glossogen.models.event import (
    AgentRegistered,
    InjectionDelivered,
    JudgeAsked,
    LlmResponseReceived,
    ToolResultReceived,
)
from glossogen.models.event_base import EventBase
from glossogen.models.model_settings import ModelSettings, Thinking
from glossogen.models.values import ModelRef, RunLimits, Usage
from glossogen.providers.projection import CostEstimate, Projection, project, total
from glossogen.runs.earlier_runs import EarlierRuns, SeatHistory
from glossogen.runs.plan import RunPlan
from glossogen.runs.rehearsal import has_programs, rehearse
from glossogen.runs.seat_settings import judge_settings
from glossogen.support.text import count_tokens, dollars, to_json

_CALLS_WITHOUT_A_PROGRAM = 3
_JUDGE_OVERHEAD, _VERDICT_TOKENS = 250, 150


@dataclass(frozen=True)
class _Habits:
    call_factor: float
    reply_tokens: int
    thinking_factor: float
    cache_share: float


# In one veyru run, capable models made 1.08 times the reference team's calls. In another, gpt-5.4 wrote 59
# tokens a call, and 98% of its input was cached. That runner polled, and made twice the calls.
_LOW, _LIKELY, _HIGH = _Habits(1, 30, 0, 1.0), _Habits(1.1, 60, 1, 0.98), _Habits(2, 200, 2, 0.95)

_THINKING_TOKENS: dict[Thinking | None, int] = {
    **{None: 30, False: 0, True: 150},
    **{"minimal": 10, "low": 50, "medium": 150, "high": 300, "xhigh": 600, "max": 1_000},
}
"""Thinking tokens in one call, by effort. These are guesses. With none set, many models think a little."""


@dataclass
class _Workload:
    """By seat: the tokens that open each request, the calls made, and the tokens read over the whole run."""

    opening: Counter[str] = field(default_factory=Counter)
    calls: Counter[str] = field(default_factory=Counter)
    reading: Counter[str] = field(default_factory=Counter)
    questions: list[int] = field(default_factory=list)

    def add(self, event: EventBase) -> None:
        if isinstance(event, AgentRegistered):
            tools = to_json([tool.model_dump() for tool in event.tools])
            self.opening[event.agent_id] = count_tokens(event.system_prompt) + len(tools) // 4
        elif isinstance(event, LlmResponseReceived):
            self.calls[event.agent_id] += 1
        elif isinstance(event, ToolResultReceived):
            self.reading[event.agent_id] += count_tokens(event.result)
        elif isinstance(event, JudgeAsked):
            self.questions.append(count_tokens(event.instructions + to_json(event.shown)) + _JUDGE_OVERHEAD)


def estimate_cost(plan: RunPlan, runs_dir: Path | None = None) -> CostEstimate:
    """If `runs_dir` holds earlier runs like this one, the likely figure is based on them."""
    scenario, workload = plan.new_scenario(), _Workload()
    if has_programs(scenario):
        basis = "as many calls as the reference team makes on these cases"
        for event in rehearse(scenario, "reference"):
            workload.add(event)
    else:
        basis = f"{_CALLS_WITHOUT_A_PROGRAM} calls a seat in each round, and no judging"
        rounds = scenario.knobs.round_count
        for event in plan.opening_events():
            workload.add(event)
            if isinstance(event, InjectionDelivered):
                workload.calls[event.agent_id] = _CALLS_WITHOUT_A_PROGRAM * rounds
                workload.reading[event.agent_id] = count_tokens(event.text) * rounds
    earlier, knobs = EarlierRuns(runs_dir, plan.started), scenario.knobs
    models = {seat_id: player for seat_id, player in plan.started.players.items() if player.is_model}
    histories = {
        seat_id: history
        for seat_id, player in models.items()
        if (history := earlier.of_seat(seat_id, player))
    }
    low, high = (_project(plan, workload, habits, {}) for habits in (_LOW, _HIGH))
    likely = _project(plan, workload, _LIKELY, histories)
    thinking = max((_THINKING_TOKENS[knobs.settings_of(seat_id).thinking] for seat_id in models), default=0)
    assumptions = [
        f"Low: {basis}, {_LOW.reply_tokens} tokens a reply, no thinking, and every repeated token cached.",
        _likely_in_words(histories, len(models), thinking),
        f"High: {_in_words(_HIGH, thinking)}",
        "Tokens are counted roughly. Long reasoning can pass the high figure; --max-cost is the guarantee.",
    ]
    return CostEstimate(low, high, assumptions, likely)


def with_cap_warnings(estimate: CostEstimate, limits: RunLimits) -> CostEstimate:
    """Put the warnings among the assumptions, for a caller that shows no separate list of warnings."""
    warnings = [f"Warning: {each}." for each in caps_below(estimate.likely, limits)]
    return replace(estimate, assumptions=[*warnings, *estimate.assumptions])


def caps_below(likely: Projection | None, limits: RunLimits) -> Iterator[str]:
    """A warning for each cap that the run would probably reach."""
    if not likely:
        return
    outcome = "so expect a pause before the end"
    if limits.max_cost is not None and likely.cost_usd is not None and limits.max_cost < likely.cost_usd:
        cost = dollars(likely.cost_usd)
        yield f"the cap of ${limits.max_cost:g} is below the likely cost, {cost}, {outcome}"
    if limits.max_tokens is not None and limits.max_tokens < likely.tokens:
        yield f"the cap of {limits.max_tokens:,} tokens is below the likely {likely.tokens:,}, {outcome}"


def _likely_in_words(histories: Mapping[str, SeatHistory], model_seats: int, thinking: int) -> str:
    if not histories:
        return (
            f"Likely: {_in_words(_LIKELY, thinking)} The thinking is a guess until you have a run like this."
        )
    runs = max(history.runs for history in histories.values())
    seats = "" if len(histories) == model_seats else f", for {', '.join(histories)}"
    return f"Likely: the calls, tokens and caching of {runs} of your runs of this scenario and model{seats}."


def _in_words(habits: _Habits, thinking: int) -> str:
    return (
        f"{habits.call_factor:g} times those calls, {habits.reply_tokens} tokens a reply and "
        f"{habits.thinking_factor * thinking:g} of thinking, "
        f"and {habits.cache_share:.0%} of repeated tokens cached."
    )


def _project(
    plan: RunPlan, workload: _Workload, habits: _Habits, histories: Mapping[str, SeatHistory]
) -> Projection:
    started, knobs = plan.started, plan.new_scenario().knobs
    batches: list[tuple[ModelRef, int, Usage]] = []
    for seat_id, player in started.players.items():
        if not (player.is_model and workload.calls[seat_id]):
            continue
        if history := histories.get(seat_id):
            calls = max(round(history.calls_a_round * knobs.round_count), 1)
            written, cache_share = round(history.reply_tokens), history.cache_share
            growth = round(history.growth_a_call * calls)
        else:
            calls, cache_share = round(workload.calls[seat_id] * habits.call_factor), habits.cache_share
            written = habits.reply_tokens + _thinking(knobs.settings_of(seat_id), habits)
            growth = workload.reading[seat_id] + calls * written
        kept = min(growth, knobs.compaction.token_threshold) if knobs.compaction.enabled else growth
        mean_history = kept // 2
        if (rounds_kept := knobs.memory_of(seat_id)) is not None:
            mean_history = min(mean_history, int(growth * (rounds_kept + 0.5) / knobs.round_count))
        sent = workload.opening[seat_id] + mean_history
        cached = int(max(sent - growth / calls, 0) * cache_share)
        mean_call = Usage(
            input_tokens=sent,
            output_tokens=written,
            cache_read_input_tokens=cached,
            cache_creation_input_tokens=sent - cached,
        )
        batches.append((player, calls, mean_call))
    if started.judge and started.judge.is_model and workload.questions:
        size = sum(workload.questions) // len(workload.questions)
        written = _VERDICT_TOKENS + _thinking(judge_settings(knobs), habits)
        calls = round(len(workload.questions) * habits.call_factor)
        batches.append((started.judge, calls, Usage(input_tokens=size, output_tokens=written)))
    return total(project(ref, calls, usage, started.limits.prices) for ref, calls, usage in batches)


def _thinking(settings: ModelSettings, habits: _Habits) -> int:
    return round(_THINKING_TOKENS[settings.thinking] * habits.thinking_factor)
