"""`glossogen gym bus`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from glossogen.cli.shared.flags import Json
from glossogen.support.errors import InputError

commands = Typer(help="Run a message bus of your own.", no_args_is_help=True)

Database = Annotated[Path, Option(metavar="FILE", help="The bus's SQLite database.")]
Name = Annotated[str, Argument(help="The resident's name.", show_default=False)]
_DATABASE = Path("bus.db")


def _existing(db: Path) -> Path:
    if not db.exists():
        raise InputError(f"{db}: no such bus. Start one with: glossogen gym bus add gym")
    return db


@commands.command()
def add(
    name: Name,
    admitted: Annotated[
        bool, Option("--admitted", help="Let it write to anyone without passing the gate.")
    ] = False,
    examiner: Annotated[
        bool, Option("--examiner", help="It runs the gym. One called gym always does.")
    ] = False,
    db: Database = _DATABASE,
) -> None:
    """Add a resident, and print its token. The token is shown only once."""
    from glossogen.gym.bus.messages import GYM
    from glossogen.gym.bus.store import BusStore

    with BusStore(db) as store:
        print(store.add(name, is_examiner=examiner or name == GYM, is_admitted=admitted))


@commands.command()
def renew(name: Name, db: Database = _DATABASE) -> None:
    """Print a new token for a resident. The old one stops working."""
    from glossogen.gym.bus.store import BusStore

    with BusStore(_existing(db)) as store:
        print(store.renew_token(name))


@commands.command()
def residents(db: Database = _DATABASE, as_json: Json = False) -> None:
    """List the residents."""
    from glossogen.cli.shared.output import print_json, print_table
    from glossogen.gym.bus.store import BusStore

    with BusStore(_existing(db)) as store:
        members = store.members()
    if as_json:
        print_json(members)
        return
    rows = [
        [
            each.name,
            "examiner" if each.is_examiner else "admitted" if each.is_admitted else "newcomer",
            each.last_seen or "never",
        ]
        for each in members
    ]
    print_table(["Resident", "Standing", "Last heartbeat"], rows)


@commands.command()
def serve(
    db: Database = _DATABASE,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8642,
) -> None:
    """Serve the bus until Ctrl-C."""
    import asyncio

    from glossogen.gym.bus.server import serving
    from glossogen.gym.bus.store import BusStore
    from glossogen.support.interrupts import until_signalled

    async def serve_for_ever(store: BusStore) -> None:
        async with serving(store, host, port) as url:
            print(f"SYNAPOLIS_API_URL={url}", flush=True)
            await asyncio.Future()

    with BusStore(_existing(db)) as store:
        until_signalled(serve_for_ever(store))
