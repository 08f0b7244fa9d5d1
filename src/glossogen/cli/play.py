"""`glossogen play`."""

import asyncio
from typing import Annotated

from typer import Argument, Exit, Option

from glossogen.cli.shared.flags import Json
from glossogen.cli.shared.seat_client import take_seat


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

    if asyncio.run(take_seat(url, token, words or [], as_json=as_json)):
        raise Exit(1)
