"""Cooperating needs no talk, so the silent team plays just as the reference team does."""

from glossogen.authoring import Player


async def player(me: Player) -> None:
    await me.call("submit_decision", decision="cooperate")


PROGRAMS = {"player": player}
