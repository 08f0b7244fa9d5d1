"""`glossogen mcp`."""

from pathlib import Path

from glossogen.cli.gym.flags import DEFAULT_RESULTS, ResultsDir
from glossogen.cli.shared.site import (
    MAX_COST,
    MAX_TOKENS,
    CostCeiling,
    ReadOnly,
    ServedRuns,
    TokenCeiling,
    TotalCeiling,
    checked_site,
)
from glossogen.server.tools import mcp_server


def mcp(
    runs_dir: ServedRuns = Path("runs"),
    results_dir: ResultsDir = DEFAULT_RESULTS,
    read_only: ReadOnly = False,
    max_cost: CostCeiling = MAX_COST,
    max_tokens: TokenCeiling = MAX_TOKENS,
    max_total_cost: TotalCeiling = None,
) -> None:
    mcp_server(checked_site(runs_dir, results_dir, read_only, max_cost, max_tokens, max_total_cost)).run(
        "stdio"
    )
