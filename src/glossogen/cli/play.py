"""The arguments of `glossogen play`."""

from typing import Annotated

from typer import Argument, Exit, Option

from glossogen.cli.flags import Json


def play(
    url: Annotated[str, Argument(metavar="URL", help="The address that the run printed.")],
    token: Annotated[
        str, Option("--token", metavar="TOKEN", envvar="GLOSSOGEN_SEAT_TOKEN", help="Your seat's token.")
    ],
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[COMMAND]",
            help="One command: `look`, `tools`, `wait`, or a tool followed by NAME=VALUE arguments. "
            "Without one, commands are read from the keyboard.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Take an external seat in a run, interactively or one command at a time."""
    import asyncio

    from glossogen.cli.seat_client import take_seat

    if asyncio.run(take_seat(url, token, words or [], as_json=as_json)):
        raise Exit(1)
