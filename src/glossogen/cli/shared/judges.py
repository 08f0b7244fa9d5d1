"""What `rejudge` and `ontology` have in common."""

from collections.abc import Awaitable
from typing import TypeVar

from glossogen.cli.shared.signals import until_signalled
from glossogen.cli.shared.spending import show_spend
from glossogen.evaluation.calls import CallPool, Calls
from glossogen.evaluation.scenario_evaluation_runner import named_judge
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import find_endpoint
from glossogen.support.errors import InputError

T = TypeVar("T")


def reachable_judge(model: str | None, provider: str | None, pool: CallPool) -> ModelRef:
    if not (judge := named_judge(model, provider)):
        raise InputError("name the judge with --model and --provider.")
    find_endpoint(judge, pool.models.environment)
    return judge


def finish_calls(work: Awaitable[T], calls: Calls) -> T:
    async def with_connections() -> T:
        async with calls.pool:
            return await work

    try:
        return until_signalled(with_connections())
    finally:
        show_spend(calls.spend, calls.reused)
