"""`glossogen serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from glossogen.cli.gym.flags import DEFAULT_RESULTS, ResultsDir
from glossogen.cli.shared.output import say
from glossogen.cli.shared.selection import indexed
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
from glossogen.providers.endpoints import read_environment
from glossogen.server.guard import Access


def serve(
    runs_dir: ServedRuns = Path("runs"),
    results_dir: ResultsDir = DEFAULT_RESULTS,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any other needs a token, or --read-only.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8000,
    token: Annotated[
        str | None, Option(metavar="TEXT", envvar="GLOSSOGEN_TOKEN", help="What every request must bring.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that the server goes by. Repeatable.")
    ] = None,
    read_only: ReadOnly = False,
    max_cost: CostCeiling = MAX_COST,
    max_tokens: TokenCeiling = MAX_TOKENS,
    max_total_cost: TotalCeiling = None,
) -> None:
    site = checked_site(runs_dir, results_dir, read_only, max_cost, max_tokens, max_total_cost)
    token = read_environment().get("GLOSSOGEN_TOKEN") if token is None else token
    access = Access(host, allow_host or (), token)
    access.require_safe(read_only=read_only)

    from glossogen.server.serving import address_of, listen, serve_until_stopped

    with listen(host, port) as listener:
        indexed(site.runs_dir)  # Indexing can take a while, and only here can progress be shown.
        say(
            f"Serving {runs_dir}{', read-only' if read_only else ''}. Ctrl-C stops the server, and no run.",
            stderr=True,
        )
        how_to_enter = " Open /?token=TOKEN." if token else ""
        say(f"MCP is at /mcp, and the REST schema at /openapi.json.{how_to_enter}", stderr=True)
        print(address_of(listener, access), flush=True)
        serve_until_stopped(site, access, listener)
