"""What calls that have not been made yet would cost."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from glossogen.models.values import ModelRef, Price, Usage
from glossogen.providers.prices import cost_of

_SHORT_ANSWER, _LONG_ANSWER = 150, 2_000


@dataclass(frozen=True)
class Projection:
    calls: int
    tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class CostEstimate:
    low: Projection
    high: Projection
    assumptions: list[str]
    likely: Projection | None = None
    """None unless there are real runs to base it on."""


def total(parts: Iterable[Projection]) -> Projection:
    parts = list(parts)
    costs = [each.cost_usd for each in parts if each.cost_usd is not None]
    calls, tokens = sum(each.calls for each in parts), sum(each.tokens for each in parts)
    return Projection(calls, tokens, sum(costs) if len(costs) == len(parts) else None)


def project(ref: ModelRef, calls: int, mean_call: Usage, prices: Mapping[str, Price]) -> Projection:
    cost = cost_of(ref, mean_call, prices)
    return Projection(calls, calls * mean_call.total, None if cost is None else calls * cost)


def estimate_requests(requests: Sequence[tuple[ModelRef, int]], prices: Mapping[str, Price]) -> CostEstimate:
    """Each request is a model, and the tokens of its prompt."""
    low, high = (
        total(
            project(ref, 1, Usage(input_tokens=tokens, output_tokens=answer), prices)
            for ref, tokens in requests
        )
        for answer in (_SHORT_ANSWER, _LONG_ANSWER)
    )
    assumptions = [
        f"Low: {_SHORT_ANSWER} tokens an answer. High: {_LONG_ANSWER:,}. Neither allows for caching.",
        "Tokens are counted roughly. Long reasoning can pass the high figure; --max-cost is the guarantee.",
    ]
    return CostEstimate(low, high, assumptions)
