"""What a run would cost, as a range. It is a model of a run, and says what it assumes."""

from collections import Counter
from dataclasses import dataclass, field

from glossogen.models.event import (
    AgentRegistered,
    InjectionDelivered,
    JudgeAsked,
    LlmResponseReceived,
    ToolResultReceived,
)
from glossogen.models.event_base import EventBase
from glossogen.models.values import ModelRef, Usage
from glossogen.providers.projection import CostEstimate, Projection, project, total
from glossogen.runs.plan import RunPlan
from glossogen.runs.rehearsal import has_programs, rehearse
from glossogen.support.text import count_tokens, to_json

_CALLS_WITHOUT_A_PROGRAM = 3
_JUDGE_OVERHEAD, _VERDICT_TOKENS = 250, 150


@dataclass(frozen=True)
class _Habits:
    call_factor: int
    reply_tokens: int
    cache_share: float


_LOW, _HIGH = _Habits(1, 60, 1.0), _Habits(3, 300, 0.9)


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


def estimate_cost(plan: RunPlan) -> CostEstimate:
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
    assumptions = [
        f"Low: {basis}, {_LOW.reply_tokens} tokens a reply, and every repeated token read from the cache.",
        f"High: {_HIGH.call_factor} times those calls, {_HIGH.reply_tokens} tokens a reply, "
        f"and {_HIGH.cache_share:.0%} of repeated tokens read from the cache.",
        "Tokens are counted roughly. Long reasoning can pass the high figure; --max-cost is the guarantee.",
    ]
    return CostEstimate(_project(plan, workload, _LOW), _project(plan, workload, _HIGH), assumptions)


def _project(plan: RunPlan, workload: _Workload, habits: _Habits) -> Projection:
    started, knobs = plan.started, plan.new_scenario().knobs
    compaction = knobs.compaction
    batches: list[tuple[ModelRef, int, Usage]] = []
    for seat_id, player in started.players.items():
        if player.is_model and (calls := workload.calls[seat_id] * habits.call_factor):
            growth = workload.reading[seat_id] + calls * habits.reply_tokens
            mean_history = min(growth, compaction.token_threshold) // 2 if compaction.enabled else growth // 2
            if (kept := knobs.memory_of(seat_id)) is not None:
                mean_history = min(mean_history, int(growth * (kept + 0.5) / knobs.round_count))
            sent = workload.opening[seat_id] + mean_history
            cached = int(max(sent - growth / calls, 0) * habits.cache_share)
            mean_call = Usage(
                input_tokens=sent,
                output_tokens=habits.reply_tokens,
                cache_read_input_tokens=cached,
                cache_creation_input_tokens=sent - cached,
            )
            batches.append((player, calls, mean_call))
    if started.judge and started.judge.is_model and workload.questions:
        size = sum(workload.questions) // len(workload.questions)
        mean_call = Usage(input_tokens=size, output_tokens=_VERDICT_TOKENS)
        batches.append((started.judge, len(workload.questions) * habits.call_factor, mean_call))
    return total(project(ref, calls, usage, started.limits.prices) for ref, calls, usage in batches)
