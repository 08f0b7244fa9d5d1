"""Metrics of how rounds ended."""

from collections.abc import Iterator

from glossogen.evaluation.metric import Measurement, RoundValue, for_team
from glossogen.models.event import RoundResultRecorded
from glossogen.models.recording import Recording


def round_success(run: Recording) -> Iterator[Measurement]:
    """The share of rounds won, for each team."""
    results = run.of_type(RoundResultRecorded)
    for team in sorted({result.team_id for result in results}, key=lambda team: team or ""):
        own = [result for result in results if result.team_id == team]
        won = sum(result.success for result in own)
        yield Measurement(
            metric_name=for_team("round_success", team),
            score=won / len(own),
            score_unit="fraction",
            summary=f"{won} of {len(own)} rounds succeeded.",
            per_round=[
                RoundValue(round_number=each.round_number, value=each.success, note=each.reason)
                for each in own
            ],
        )
