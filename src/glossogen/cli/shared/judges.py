"""Choosing a model and awaiting its calls, for the commands that ask one about recorded runs."""

from collections.abc import Awaitable
from typing import TypeVar

from typer import Exit

from glossogen.cli.shared.ctrl_c import until_drained
from glossogen.cli.shared.spending import print_estimate, show_spend
from glossogen.evaluation.calls import CallPool, Calls
from glossogen.evaluation.scenario_evaluation_runner import named_judge
from glossogen.models.values import ModelRef
from glossogen.providers.endpoints import find_endpoint
from glossogen.providers.failures import CallFailed
from glossogen.support.errors import InputError

T = TypeVar("T")


def reachable_judge(model: str | None, provider: str | None, pool: CallPool) -> ModelRef:
    if not (judge := named_judge(model, provider)):
        raise InputError("name the judge with --model and --provider.")
    find_endpoint(judge, pool.models.environment)
    pool.require_prices([judge])
    return judge


def until_answered(work: Awaitable[T], pool: CallPool) -> T:
    async def with_connections() -> T:
        async with pool:
            return await work

    return until_drained(with_connections(), pool.models.gate)


def finish_calls(work: Awaitable[T], calls: Calls, *, as_json: bool) -> T:
    """Runs `work`, and prints what it spent. In a dry run it prints the estimate and exits."""
    try:
        return until_answered(work, calls.pool)
    except CallFailed:
        if calls.pool.planned is None:
            raise
        print_estimate(calls.pool.estimate(), as_json=as_json)
        raise Exit from None
    finally:
        show_spend(calls.spend, calls.reused)
