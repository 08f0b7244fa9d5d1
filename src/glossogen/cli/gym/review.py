"""`glossogen gym review`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import Json
from glossogen.support.errors import InputError

if TYPE_CHECKING:
    from glossogen.gym.results import Results
    from glossogen.gym.trial import Trial


def review(
    trial_id: Annotated[str | None, Argument(help="Show this trial, or give your verdict on it.")] = None,
    verdict: Annotated[Literal["pass", "fail"] | None, Argument(help="Your verdict on it.")] = None,
    note: Annotated[str, Option(metavar="TEXT", help="Why.")] = "",
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    as_json: Json = False,
) -> None:
    """Settle the trials that need a person, or overturn any verdict."""
    from glossogen.cli.gym.stored import stored_trials
    from glossogen.cli.gym.tables import print_trial
    from glossogen.cli.shared.output import print_json, say
    from glossogen.gym.results import Results
    from glossogen.gym.review import review_queue, settle
    from glossogen.support.text import counted

    results, trials = Results(results_dir), stored_trials(results_dir, None)
    if trial_id and verdict:
        settled = settle(results, trial_id, passed=verdict == "pass", note=note)
        if as_json:
            print_json(settled)
        else:
            say(f"{trial_id} is now a {verdict}.")
        return
    chosen = [trial for trial in trials if trial.trial_id == trial_id] if trial_id else review_queue(trials)
    if trial_id and not chosen:
        raise InputError(f"{results_dir} has no trial {trial_id!r}.")
    if as_json:
        print_json(chosen)
    elif chosen and not trial_id and sys.stdin.isatty():
        _ask_about(chosen, results, note)
    else:
        for trial in chosen:
            print_trial(trial)
        if not trial_id:
            how = " Settle one with: glossogen gym review TRIAL_ID pass|fail" if chosen else ""
            say(f"{counted(len(chosen), 'trial')} to review.{how}")


def _ask_about(queue: list["Trial"], results: "Results", note: str) -> None:
    from glossogen.cli.gym.tables import print_trial
    from glossogen.gym.review import settle

    for number, trial in enumerate(queue, 1):
        print_trial(trial)
        answer = ""
        while answer not in ("p", "f", "s", "q"):
            try:
                answer = (
                    input(f"{number} of {len(queue)}: [p]ass, [f]ail, [s]kip or [q]uit? ").strip().lower()[:1]
                )
            except EOFError:
                return
        if answer == "q":
            return
        if answer != "s":
            settle(results, trial.trial_id, passed=answer == "p", note=note)
