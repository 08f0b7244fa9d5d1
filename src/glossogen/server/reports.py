"""A run, or the gym's results, as one self-contained HTML file."""

from collections.abc import Sequence

from glossogen.gym.trial import Trial
from glossogen.server.rendering import render_standalone
from glossogen.server.stored import StoredRun
from glossogen.server.views.dictionary import DictionaryView
from glossogen.server.views.gym import GymView
from glossogen.server.views.run import RunView


def run_report(stored: StoredRun) -> str:
    view = RunView(stored)
    every_round = range(1, view.transcript.last_round + 1)
    return render_standalone("run.html", view=view, shown=every_round, language=DictionaryView(view.run))


def gym_report(trials: Sequence[Trial], k: int = 3) -> str:
    return render_standalone(
        "gym.html", view=GymView(trials, k), listed=trials[::-1], start=0, most=len(trials)
    )
