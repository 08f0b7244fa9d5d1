"""How the built-in teams do on the same cases, worked out beside a run and logged with it."""

from collections.abc import Iterator
from threading import Lock
from weakref import WeakValueDictionary

from glossogen.authoring.knobs import BaseKnobs, SwapAgent
from glossogen.authoring.scenario import AnyScenario
from glossogen.models.event import BaselineRecorded, Note, RoundResultRecorded, RunFlagged
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.runs.rehearsal import has_programs, rehearse
from glossogen.runs.scenario_errors import describe_exception


class _Rehearsal:
    """One built-in team's game, played only as far as some run has needed it."""

    def __init__(self, scenario: AnyScenario, team: str) -> None:
        self.failure = ""
        self._playing = Lock()  # Runs on different threads may share it.
        self._events = rehearse(scenario, team, verdicts_only=True)
        self._results: dict[tuple[object, ...], RoundResultRecorded] = {}

    def counterpart(self, result: RoundResultRecorded) -> RoundResultRecorded | None:
        """None if the team could not be played that far."""
        place = _place_of(result)
        with self._playing:
            try:
                while place not in self._results and not self.failure:
                    if isinstance(event := next(self._events), RoundResultRecorded):
                        self._results[_place_of(event)] = event
            except Exception as error:  # A broken program must not cost anyone a paid run.
                self.failure = describe_exception(error)
        return self._results.get(place)


_in_use: WeakValueDictionary[tuple[object, ...], _Rehearsal] = WeakValueDictionary()


def _shared_rehearsal(scenario_class: type[AnyScenario], knobs: BaseKnobs, team: str) -> _Rehearsal:
    """Runs that play at the same time with the same knobs, such as replicas, share one rehearsal."""
    key = scenario_class, knobs.model_dump_json(), team
    return _in_use.get(key) or _in_use.setdefault(key, _Rehearsal(scenario_class(knobs), team))


def _place_of(result: RoundResultRecorded) -> tuple[object, ...]:
    return result.round_number, result.team_id, *result.agent_ids


class Baselines:
    """`own_team` is the built-in team that plays the run itself, if any. It need not be played again."""

    def __init__(self, scenario: AnyScenario, own_team: str | None) -> None:
        # On a clean channel the robust team is the reference team.
        teams = [team for team in BUILTIN_TEAMS if team != "robust" or scenario.knobs.channel_noise_level]
        self._own_team = own_team
        # Swaps and interventions are done to the players, and are no part of the case.
        kept = [event for event in scenario.knobs.scheduled_events if not isinstance(event, SwapAgent)]
        knobs = scenario.knobs.model_copy(update={"scheduled_events": kept, "interventions": []})
        self._rehearsals = {
            team: _shared_rehearsal(type(scenario), knobs, team) for team in teams if has_programs(scenario)
        }

    def beside(self, result: RoundResultRecorded) -> Iterator[Note]:
        for team, rehearsal in list(self._rehearsals.items()):
            if theirs := result if team == self._own_team else rehearsal.counterpart(result):
                yield BaselineRecorded(
                    round_number=result.round_number,
                    program=team,
                    team_id=result.team_id,
                    success=theirs.success,
                    characters=theirs.characters,
                    agent_ids=result.agent_ids,
                )
            else:
                del self._rehearsals[team]
                yield RunFlagged(
                    round_number=result.round_number,
                    flag="no_baseline",
                    scope="run",
                    agent_id=None,
                    detail=f"the {team} team could not be played for comparison: {rehearsal.failure}",
                )
