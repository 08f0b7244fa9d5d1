"""How the built-in teams do on the same cases, worked out beside a run and logged with it."""

from collections.abc import Iterator

from glossogen.authoring.knobs import SwapAgent
from glossogen.authoring.scenario import AnyScenario
from glossogen.models.event import BaselineRecorded, Note, RoundResultRecorded, RunFlagged
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.runs.rehearsal import has_programs, rehearse
from glossogen.runs.scenario_errors import describe_exception


class Baselines:
    """If the run is itself one built-in team's, played as a rehearsal would be, that is `own_team`."""

    def __init__(self, scenario: AnyScenario, own_team: str | None) -> None:
        # On a clean channel the robust team is the reference team.
        teams = [team for team in BUILTIN_TEAMS if team != "robust" or scenario.knobs.channel_noise_level]
        self._own_team = own_team
        # Swaps and interventions are done to the players, and are no part of the case.
        kept = [event for event in scenario.knobs.scheduled_events if not isinstance(event, SwapAgent)]
        knobs = scenario.knobs.model_copy(update={"scheduled_events": kept, "interventions": []})
        self._rehearsals = {
            team: rehearse(type(scenario)(knobs), team, verdicts_only=True)
            for team in teams
            if has_programs(scenario)
        }
        self._results: dict[tuple[object, ...], RoundResultRecorded] = {}

    def beside(self, result: RoundResultRecorded) -> Iterator[Note]:
        for team in list(self._rehearsals):
            key = (team, result.round_number, result.team_id, *result.agent_ids)
            if team == self._own_team:
                self._results[key] = result
            try:
                while key not in self._results:
                    if isinstance(event := next(self._rehearsals[team]), RoundResultRecorded):
                        self._results[team, event.round_number, event.team_id, *event.agent_ids] = event
            except Exception as error:
                # A broken program must not cost anyone a paid run.
                del self._rehearsals[team]
                detail = f"the {team} team could not be played for comparison: {describe_exception(error)}"
                yield RunFlagged(
                    round_number=result.round_number,
                    flag="no_baseline",
                    scope="run",
                    agent_id=None,
                    detail=detail,
                )
                continue
            theirs = self._results.pop(key)
            yield BaselineRecorded(
                round_number=result.round_number,
                program=team,
                team_id=result.team_id,
                success=theirs.success,
                characters=theirs.characters,
                agent_ids=result.agent_ids,
            )
