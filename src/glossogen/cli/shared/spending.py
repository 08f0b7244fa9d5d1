"""What the commands that call a judge share."""

from glossogen.cli.shared.live_view import spend_in_words
from glossogen.cli.shared.output import say
from glossogen.evaluation.calls import CallPool
from glossogen.models.spend import Spend
from glossogen.models.values import RunLimits
from glossogen.providers.model import FailedAttempt
from glossogen.runs.options import RunOptions
from glossogen.support.errors import InputError


def call_pool(
    model: str | None,
    prices: list[str] | None,
    concurrency: int,
    patience: float | None,
    timeout: float | None,
) -> CallPool:
    problems: list[str] = []
    options = RunOptions(prices=prices or (), patience=patience, request_timeout=timeout)
    limits = options.limits(RunLimits(), model or "", problems)
    if problems:
        raise InputError(*problems)
    return CallPool(limits, concurrency, _show_retry)


def _show_retry(attempt: FailedAttempt) -> None:
    if attempt.retry_in is not None:
        say(f"A call failed, retrying in {attempt.retry_in:.0f} s: {attempt.failure}", "yellow", stderr=True)


def show_spend(spend: Spend, reused: int) -> None:
    if spend.calls or reused:
        cached = f"; answers from the cache: {reused:,}" if reused else ""
        say(f"{spend_in_words(spend.calls, spend.usage.total, spend.cost)}{cached}.", stderr=True)
