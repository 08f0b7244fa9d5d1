"""A person's verdicts."""

from collections.abc import Iterable
from datetime import UTC, datetime

from glossogen.gym.results import Results
from glossogen.gym.trial import Outcome, Review, Trial
from glossogen.support.errors import InputError
from glossogen.support.text import without_surrogates


def review_queue(trials: Iterable[Trial]) -> list[Trial]:
    """Those marked `needs_review`, and replies that a failing judge or check left unscored."""
    return [trial for trial in trials if is_open(trial)]


def settle(
    results: Results, trial_id: str, *, passed: bool, note: str = "", seen_as: Outcome | None = None
) -> Trial:
    """Any verdict can be overturned. With `seen_as`, one that has changed since the person saw it is not."""

    def settled(trial: Trial) -> Trial:
        if not trial.can_be_reviewed:
            raise InputError(f"{trial_id} has no reply to review: {trial.reason}")
        if seen_as not in (None, trial.outcome):
            raise InputError(f"Already settled as {trial.outcome}: {trial.reason}")
        before = trial.review.outcome_before if trial.review else trial.outcome
        trial.review = Review(at=datetime.now(UTC), note=without_surrogates(note), outcome_before=before)
        reason = f"settled by review: {trial.review.note}" if note else "settled by review"
        trial.overturn("review", "pass" if passed else "fail", reason)
        return trial

    return results.amend(trial_id, settled)


def is_open(trial: Trial) -> bool:
    return not trial.has_verdict and any(finding.passed is None for finding in trial.findings)
