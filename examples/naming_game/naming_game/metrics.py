from collections.abc import Iterator
from itertools import groupby

from glossogen.evaluation.metric import Measurement
from glossogen.models.event import RoundResultRecorded
from glossogen.models.recording import Recording


def interactions_to_consensus(run: Recording) -> Iterator[Measurement]:
    """The meetings up to the first round in which all succeeded with one name, if there was one."""
    if run.started.scenario_name != "naming_game":
        return
    interactions = 0
    for number, results in groupby(run.of_type(RoundResultRecorded), lambda result: result.round_number):
        outcomes = [(result.success, result.details["name"]) for result in results]
        interactions += len(outcomes)
        if set(outcomes) == {(True, name := outcomes[0][1])}:
            yield Measurement(
                metric_name="interactions_to_consensus",
                score=interactions,
                score_unit="interactions",
                summary=f"Everyone agreed on {name!r} in round {number}.",
            )
            return
