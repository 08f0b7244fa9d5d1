"""Trials as a report or a public dashboard may show them: a `cmd:` target's arguments can hold keys."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from glossogen.gym.trial import Trial
from glossogen.server.site import Site
from glossogen.support.text import to_json


def as_served(site: Site, trials: list[Trial]) -> list[Trial]:
    return without_arguments(trials) if site.read_only else trials


def without_arguments(trials: Sequence[Trial]) -> list[Trial]:
    """Each command line becomes its program and a number, wherever in a trial it stands."""
    commands = [trial.profile.description for trial in trials if trial.profile.kind == "command"]
    commands += [name[4:] for trial in trials for name in trial.cast.values() if name.startswith("cmd:")]
    with_arguments = dict.fromkeys(each for each in commands if len(each.split()) > 1)
    short = {
        _in_json(command): _in_json(f"{PurePath(command.split()[0]).name} (command {number})")
        for number, command in enumerate(with_arguments, 1)
    }
    if not short:
        return list(trials)
    any_command = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))
    return [
        Trial.model_validate_json(any_command.sub(lambda found: short[found[0]], trial.model_dump_json()))
        for trial in trials
    ]


def _in_json(text: str) -> str:
    return to_json(text)[1:-1]
