"""A run, or the gym's results, as one self-contained HTML file."""

from collections.abc import Sequence

from glossogen.gym.trial import Trial
from glossogen.server.rendering import render_standalone
from glossogen.server.stored import StoredRun
from glossogen.server.views.dictionary import DictionaryView
from glossogen.server.views.gym import GymView
from glossogen.server.views.run import RunView
from glossogen.server.views.shareable import without_arguments


def run_report(stored: StoredRun) -> str:
    view = RunView(stored)
    every_round = range(1, view.transcript.last_round + 1)
    return render_standalone(
        "run.html",
        view=view,
        shown=every_round,
        drawn=every_round,
        chosen=view.occupants,
        language=DictionaryView(view.run),
    )


def gym_report(
    trials: Sequence[Trial],
    every: Sequence[Trial],
    label: str = "",
    scenario_ids: Sequence[str] = (),
    k: int = 3,
) -> str:
    """`trials` are those of `every` that have the label and scenarios."""
    wanted, every = {trial.trial_id for trial in trials}, without_arguments(every)
    trials = [trial for trial in every if trial.trial_id in wanted]
    view = GymView(trials, every, label, scenario_ids, k)
    return render_standalone("gym.html", view=view, listed=trials[::-1], start=0, most=len(trials))
