"""The minimal naming game's rule: after a success keep only that name, and after a failure add it."""

from string import ascii_lowercase

from glossogen.authoring import Player


async def agent(me: Player) -> None:
    names: list[str] = me.memory.setdefault("names", [me.view["first_name"]] if me.view["first_name"] else [])
    last = me.view["last"]
    # The silent team learns nothing from what it hears.
    if last and last.details["name"] and not (me.view["is_committed"] or me.silent):
        if last.success:
            names[:] = [last.details["name"]]
        elif last.details["name"] not in names:
            names.append(last.details["name"])
    if me.view["speaks"]:
        if not names:
            names.append("".join(me.rng.choices(ascii_lowercase, k=6)))
        await me.call("speak", name=me.rng.choice(names))
    else:
        await me.call("listen", names=names)


PROGRAMS = {"agent": agent}
