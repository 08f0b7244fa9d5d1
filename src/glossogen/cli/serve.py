"""`glossogen serve`, `mcp` and `report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from glossogen.cli.flags import RunDir
from glossogen.cli.gym_flags import DEFAULT_RESULTS, ResultsDir
from glossogen.cli.selecting import indexed
from glossogen.support.errors import InputError

if TYPE_CHECKING:
    from glossogen.server.site import Site

commands = Typer()

_MAX_COST, _MAX_TOKENS = 10.0, 2_000_000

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


def _site(runs_dir: Path, results_dir: Path, read_only: bool, max_cost: float, max_tokens: int) -> "Site":
    from glossogen.server.site import Site

    folders = {"--runs-dir": runs_dir, "--results": results_dir}
    problems = [f"{flag}: {path} is not a folder." for flag, path in folders.items() if path.is_file()]
    if not 0 < max_cost < float("inf"):
        problems.append(f"--max-cost is {max_cost:g}: expected a finite number above 0.")
    if problems:
        raise InputError(*problems)
    return Site(runs_dir.resolve(), results_dir.resolve(), read_only, max_cost, max_tokens)


@commands.command()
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
    max_cost: CostCeiling = _MAX_COST,
    max_tokens: TokenCeiling = _MAX_TOKENS,
) -> None:
    """Serve the web pages, REST and MCP."""
    from glossogen.cli.output import say
    from glossogen.server.guard import Access

    site = _site(runs_dir, results_dir, read_only, max_cost, max_tokens)
    access = Access(host, allow_host or (), token)
    access.require_safe(read_only=read_only)

    from glossogen.server.serving import address_of, listen, serve_until_stopped

    with listen(host, port) as listener:
        indexed(site.runs_dir)  # Thousands of new runs take minutes, which a page could not explain.
        say(
            f"Serving {runs_dir}{', read-only' * read_only}. Ctrl-C stops the server, and no run.",
            stderr=True,
        )
        say(
            f"MCP is at /mcp, and the REST schema at /openapi.json.{' Open /?token=TOKEN.' * bool(token)}",
            stderr=True,
        )
        print(address_of(listener, access), flush=True)
        serve_until_stopped(site, access, listener)


@commands.command()
def mcp(
    runs_dir: ServedRuns = Path("runs"),
    results_dir: ResultsDir = DEFAULT_RESULTS,
    read_only: ReadOnly = False,
    max_cost: CostCeiling = _MAX_COST,
    max_tokens: TokenCeiling = _MAX_TOKENS,
) -> None:
    """Offer the MCP tools over stdin and stdout."""
    from glossogen.server.tools import mcp_server

    mcp_server(_site(runs_dir, results_dir, read_only, max_cost, max_tokens)).run("stdio")


@commands.command()
def report(
    run_dir: RunDir,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="[default: report.html in the run's folder]")
    ] = None,
) -> None:
    """Write a run's page as one HTML file to share."""
    from glossogen.journal.folders import find_log
    from glossogen.server.reports import run_report
    from glossogen.server.stored import StoredRun

    log = find_log(run_dir)
    write_report(out or log.with_name("report.html"), run_report(StoredRun(log.resolve())))


def write_report(path: Path, html: str) -> None:
    from glossogen.cli.output import say
    from glossogen.support.storage import write_atomically

    if path.suffix.lower() not in (".html", ".htm"):  # A slip must not overwrite a log.
        raise InputError(f"{path}: a report's name ends in .html.")
    try:
        write_atomically(path, html)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error
    say(str(path))
