"""Building every preset of a scenario, and playing it to its last round."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from importlib.metadata import EntryPoint
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.scenario import AnyScenario
from glossogen.catalog.config import load_config, validate_knobs
from glossogen.catalog.scenarios import presets_of
from glossogen.models.event import RoundResultRecorded, ToolResultReceived
from glossogen.runs.plan import set_up
from glossogen.runs.rehearsal import has_programs, rehearse
from glossogen.support.errors import GlossogenError, InputError
from glossogen.testing.chatter import rehearse_chatter
from glossogen.testing.validation.crashes import crash_finding, guarded
from glossogen.testing.validation.determinism import check_determinism
from glossogen.testing.validation.findings import Finding, place_of, place_of_definition
from glossogen.testing.validation.hooks import with_checked_hooks
from glossogen.testing.validation.layout import check_judges, check_layout
from glossogen.testing.validation.probes import check_probes
from glossogen.testing.validation.recorded_rounds import check_recorded_rounds
from glossogen.testing.validation.watching import PromptWatch


def check_presets(point: EntryPoint, scenario_class: type[AnyScenario]) -> Iterator[Finding]:
    try:
        scenario_class.knobs_class()
    except TypeError as error:
        problem, _, example = str(error).partition(": ")
        yield Finding(place_of_definition(scenario_class), f"{problem}.", f"Write {example}.")
        return
    if not presets_of(scenario_class):
        yield Finding(place_of(scenario_class.folder()), "it has no preset.", "Add knobs_default.json.")
    with TemporaryDirectory() as blanks:
        checked = with_checked_hooks(scenario_class)
        trial = _Trial(point.name, checked, PromptWatch(checked, Path(blanks)))
        for preset in sorted(presets_of(scenario_class), key=lambda name: name != "knobs_default"):
            yield from guarded(trial.check(preset), preset)
    yield from trial.prompts.findings()
    if trial.roles:
        yield from check_probes(scenario_class.folder(), trial.roles)
    yield from check_determinism(point, scenario_class, trial.playable)


class _Trial:
    """Checks one preset at a time, and collects what the checks across all presets need."""

    def __init__(self, name: str, scenario_class: type[AnyScenario], prompts: PromptWatch) -> None:
        self.prompts = prompts
        self.roles: set[str] = set()
        self.playable: list[str] = []
        self._name = name
        self._class = scenario_class
        self._refusals: dict[int, ToolResultReceived] = {}
        """The first refused call in each round of the latest game."""

    def check(self, preset: str) -> Iterator[Finding]:
        place = place_of(presets_of(self._class)[preset])
        try:
            config = load_config(self._class, preset)
        except InputError as error:
            yield from (self._preset_fault(problem, place) for problem in error.problems)
            return
        knobs = validate_knobs(self._class, config)
        try:
            if knobs:
                set_up(self._name, self._class, config, default=None)
        except GlossogenError as error:
            yield crash_finding(error, preset)
        yield from (self._preset_fault(problem, place) for problem in config.problems)
        if knobs is None:
            return
        for warning in knobs.warnings():
            yield Finding(place, f"{warning}.", "See that it is meant.", "warning")
        yield from guarded(check_judges(self._class(knobs)), "reading get_judge_models()")
        yield from check_layout(self._class(knobs))
        self.roles.update(seat.role for seat in self._class(knobs).seats())
        yield from self._check_play(preset, place, knobs)

    def _preset_fault(self, problem: str, place: str) -> Finding:
        finding = Finding.worded(problem, place, "Correct the preset, or the knob's definition.")
        source, colon, line = finding.place.partition(":")
        file = presets_of(self._class).get(source)
        return replace(finding, place=place_of(file) + colon + line) if file else finding

    def _check_play(self, preset: str, place: str, knobs: BaseKnobs) -> Iterator[Finding]:
        scenario = self._class(knobs)
        if (yield from self._play(preset, knobs)):
            self.playable.append(preset)
            if fuller := _fuller_knobs(scenario):
                yield from self._play(preset, fuller)
        if not has_programs(scenario):
            return
        reference = yield from self._play(preset, knobs, "reference")
        refusals = self._refusals
        silent = yield from self._play(preset, knobs, "silent")
        if scenario.programs_learn:
            late = [
                result.success for result in reference if result.round_number > knobs.round_count * 3 // 4
            ]
            if late and 2 * sum(late) <= len(late):
                problem = f"the reference team wins only {sum(late)} of {len(late)} in the last quarter."
                yield Finding(place, problem, "Mend its programs, or give them more rounds to learn in.")
        elif lost := [result for result in reference if not result.success]:
            first = f"first in round {lost[0].round_number}" + (lost[0].reason and f": {lost[0].reason}")
            if refusal := refusals.get(lost[0].round_number):
                answer = refusal.result[:200].rstrip(".")
                first += f", where {refusal.agent_id}'s {refusal.tool_name} was refused: {answer}"
            mend = "Mend its programs or these knobs: it is there to show that every round can be won."
            mend += " If it must learn first, set programs_learn = True."
            yield Finding(place, f"the reference team loses {len(lost)} of {len(reference)}, {first}.", mend)
        elif scenario.channels() and silent and all(result.success for result in silent):
            problem = "the silent team wins every round too, so success says nothing about communication."
            yield Finding(place, problem, "If it should, tell no seat all that it needs.", "warning")

    def _play(
        self, preset: str, knobs: BaseKnobs, team: str | None = None
    ) -> Generator[Finding, None, list[RoundResultRecorded]]:
        """Play a game and return its results, or none after a crash. With no `team`, the seats chat."""
        self.prompts.preset, self._refusals = preset, {}
        scenario = self.prompts.watched(knobs)
        results: list[RoundResultRecorded] = []
        lines = []
        try:
            for event in rehearse(scenario, team) if team else rehearse_chatter(scenario):
                lines.append(event.model_dump_json())
                if isinstance(event, ToolResultReceived) and event.is_error:
                    self._refusals.setdefault(event.round_number, event)
                elif isinstance(event, RoundResultRecorded):
                    results.append(event)
                    if team == "silent" and not event.success:
                        break  # One loss is all that the check needs.
        except (Exception, SystemExit) as error:
            players = f", {team} team" if team else ""
            yield crash_finding(error, f"{preset}, round {scenario.round_number}{players}")
            return []
        if team != "silent":  # Its game may have been broken off in the middle of a round.
            yield from check_recorded_rounds(scenario, lines, preset)
        return results


def _fuller_knobs(scenario: AnyScenario) -> BaseKnobs | None:
    """The preset's knobs with a second round and a postmortem, or None if that adds nothing.

    A user can turn either on with one override, so their templates must work too.
    """
    knobs: BaseKnobs = scenario.knobs
    changes = {"round_count": max(2, knobs.round_count)}
    if any(channel.postmortem for channel in scenario.channels()):
        changes |= {"postmortem_enabled": True, "postmortem_disabled_at_start": False}
    try:
        fuller = knobs.model_validate(knobs.model_dump() | changes)
    except ValidationError:
        return None
    return None if fuller == knobs else fuller
