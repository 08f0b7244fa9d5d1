"""Choosing the stored trials that a command works on."""

from pathlib import Path

from glossogen.gym.results import Results, labelled
from glossogen.gym.trial import Trial
from glossogen.support.errors import InputError, unknown_name


def stored_trials(folder: Path, label: str | None, scenario_ids: list[str] | None = None) -> list[Trial]:
    if not (trials := Results(folder).trials()):
        raise InputError(f"{folder} holds no trials. Make some with glossogen gym run, or give --results.")
    trials = trials if label is None else labelled(trials, label)
    known = {trial.scenario_id for trial in trials}
    if unknown := [name for name in scenario_ids or () if name not in known]:
        raise InputError(*(unknown_name("scenario", name, known) for name in unknown))
    return [trial for trial in trials if not scenario_ids or trial.scenario_id in scenario_ids]
