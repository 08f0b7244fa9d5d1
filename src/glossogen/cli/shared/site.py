"""The flags that `serve` and `mcp` have in common."""

from pathlib import Path
from typing import Annotated
from uuid import uuid4

from typer import Option

from glossogen.server.site import Site
from glossogen.server.total_cap import TotalCap
from glossogen.support.errors import InputError

MAX_COST, MAX_TOKENS = 10.0, 2_000_000

ServedRuns = Annotated[
    Path, Option(metavar="DIR", envvar="GLOSSOGEN_RUNS_DIR", help="Where run folders are kept.")
]

ReadOnly = Annotated[bool, Option("--read-only", help="Refuse whatever would write, start or spend.")]

CostCeiling = Annotated[
    float, Option(metavar="USD", help="The most that one run started from here may spend.")
]

TokenCeiling = Annotated[
    int, Option(metavar="N", min=1, help="The same in tokens, where a price is unknown.")
]

TotalCeiling = Annotated[
    float | None,
    Option(metavar="USD", help="The most that all that is started from here may spend together."),
]


def checked_site(
    runs_dir: Path,
    results_dir: Path,
    read_only: bool,
    max_cost: float,
    max_tokens: int,
    max_total_cost: float | None,
) -> Site:
    folders = {"--runs-dir": runs_dir, "--results": results_dir}
    problems = [f"{flag}: {path} is not a folder." for flag, path in folders.items() if path.is_file()]
    for flag, cap in (("--max-cost", max_cost), ("--max-total-cost", max_total_cost)):
        if cap is not None and not 0 < cap < float("inf"):
            problems.append(f"{flag} is {cap:g}: expected a finite number above 0.")
    if problems:
        raise InputError(*problems)
    ledger = runs_dir.resolve() / ".spending" / uuid4().hex
    total_cap = TotalCap(max_total_cost, ledger) if max_total_cost else None
    return Site(runs_dir.resolve(), results_dir.resolve(), read_only, max_cost, max_tokens, total_cap)
