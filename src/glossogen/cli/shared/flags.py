"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glossogen.models.provider_registry import PROVIDERS
from glossogen.support.errors import InputError

RunDir = Annotated[Path, Argument(metavar="RUN_DIR", help="A run's folder.", show_default=False)]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
RunsDir = Annotated[Path, Option(metavar="DIR", help="Where run folders are kept.")]
Labels = Annotated[list[str] | None, Option(metavar="TEXT", help="Label the run. Repeatable.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop once this much is spent.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="Stop once this many are used.")]
DryRun = Annotated[bool, Option("--dry-run", help="Check everything and estimate the cost. Send nothing.")]
MaxAgentTurns = Annotated[
    int | None, Option(metavar="N", help="The most replies of one seat in one phase. [default: 200]")
]
Patience = Annotated[
    float | None, Option(metavar="SECONDS", help="How long a failing call is retried. [default: 600]")
]
RequestTimeout = Annotated[
    float | None, Option(metavar="SECONDS", help="How long one attempt may take. [default: 300]")
]
Prices = Annotated[
    list[str] | None,
    Option(
        metavar="[MODEL=]IN/OUT",
        help="A model's USD per million tokens. /CACHE_READ and /CACHE_WRITE may follow. Repeatable.",
    ),
]


def _only_local(slug: str) -> str:
    if slug != "local":
        raise InputError(f"--group-slug is {slug!r}: the only group is 'local'.")
    return slug


GroupSlug = Annotated[str, Option(hidden=True, callback=_only_local)]
"""Accepted so that scripts written for GlossoGen 0.5 still work."""


def split_words(words: list[str] | None) -> tuple[str | None, list[str]]:
    """A scenario's name, wherever it stands, and the overrides around it."""
    overrides = list(words or ())
    scenario = next((word for word in overrides if "=" not in word), None)
    if scenario is not None:
        overrides.remove(scenario)
    return scenario, overrides


JudgeModel = Annotated[str | None, Option(metavar="NAME", help="The judge's model.")]

JudgeProvider = Annotated[str | None, Option(metavar="NAME", help=f"One of: {', '.join(PROVIDERS)}.")]

Concurrency = Annotated[int, Option(metavar="N", min=1, help="The most calls in flight to one provider.")]
