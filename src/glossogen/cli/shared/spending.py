"""What the commands that spend money share: their limits, estimates and totals."""

from collections.abc import Mapping
from typing import Any

from glossogen.cli.shared.live_view import spend_in_words
from glossogen.cli.shared.output import print_json, print_table, say
from glossogen.evaluation.calls import CallPool
from glossogen.models.spend import Spend
from glossogen.models.values import RunLimits
from glossogen.providers.model import FailedAttempt
from glossogen.providers.projection import CostEstimate
from glossogen.runs.options import RunOptions
from glossogen.support.errors import InputError
from glossogen.support.text import dollars


def spending_limits(options: RunOptions, own_model: str | None) -> RunLimits:
    """The caps, prices and timeouts that the flags ask for. A price that names no model is `own_model`'s."""
    problems: list[str] = []
    limits = options.limits(RunLimits(), own_model or "", problems)
    if "" in limits.prices:
        problems.append("--price: name the model, as in MODEL=IN/OUT.")
    if problems:
        raise InputError(*problems)
    return limits


def asked_limits(arguments: Mapping[str, Any]) -> RunOptions:
    """`arguments` is a command's `locals()`. Its parameters for spending must have their usual names."""
    names = "max_cost", "max_tokens", "max_agent_turns", "patience", "request_timeout"
    given = {name: arguments[name] for name in names if name in arguments}
    return RunOptions(prices=arguments["price"] or (), **given)


def call_pool(arguments: Mapping[str, Any]) -> CallPool:
    limits = spending_limits(asked_limits(arguments), arguments["model"])
    pool = CallPool.under(limits, arguments.get("concurrency", 1), dry_run=arguments["dry_run"])
    pool.on_failure = _show_retry
    return pool


def print_estimate(estimate: CostEstimate, *, as_json: bool) -> None:
    if as_json:
        print_json({"estimate": estimate})
        return
    rows = [
        [name, f"{each.calls:,}", f"{each.tokens:,}", dollars(each.cost_usd)]
        for name, each in (("low", estimate.low), ("likely", estimate.likely), ("high", estimate.high))
        if each
    ]
    print_table(["", "Model calls", "Tokens", "Cost"], rows, right=(1, 2, 3))
    for line in (*estimate.assumptions, "Every check passed. Nothing was sent or written."):
        say(line, wrap=True)


def _show_retry(attempt: FailedAttempt) -> None:
    if attempt.retry_in is not None:
        say(f"A call failed, retrying in {attempt.retry_in:.0f} s: {attempt.failure}", "yellow", stderr=True)


def show_spend(spend: Spend, reused: int) -> None:
    if spend.calls or reused:
        cached = f"; answers from the cache: {reused:,}" if reused else ""
        rough = " Some tokens are our own rough count." if spend.estimated_tokens else ""
        say(f"{spend_in_words(spend.calls, spend.counted_tokens, spend.cost)}{cached}.{rough}", stderr=True)
