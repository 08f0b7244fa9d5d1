"""Trials that wait for a person's verdict."""

from collections.abc import Iterable
from datetime import UTC, datetime

from glossogen.gym.results import Results
from glossogen.gym.trial import Review, Trial
from glossogen.support.errors import InputError
from glossogen.support.text import without_surrogates


def review_queue(trials: Iterable[Trial]) -> list[Trial]:
    """Those marked `needs_review`, and replies that a failing judge or check left unscored."""
    return [trial for trial in trials if _is_open(trial)]


def settle(results: Results, trial_id: str, *, passed: bool, note: str = "") -> Trial:
    """A person may change their own verdict, but not one that the checks gave."""

    def settled(trial: Trial) -> Trial:
        if not (trial.review or _is_open(trial)):
            raise InputError(f"{trial_id} does not need review: its outcome is {trial.outcome}.")
        before = trial.review.outcome_before if trial.review else trial.outcome
        trial.review = Review(at=datetime.now(UTC), note=without_surrogates(note), outcome_before=before)
        trial.outcome = "pass" if passed else "fail"
        trial.reason = f"settled by review{': ' * bool(note)}{trial.review.note}"
        return trial

    return results.amend(trial_id, settled)


def _is_open(trial: Trial) -> bool:
    return not trial.has_verdict and any(finding.passed is None for finding in trial.findings)
