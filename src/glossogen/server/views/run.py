"""Everything that the page of one run shows."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from glossogen.evaluation.metric import Measurement, grouped, in_team_order
from glossogen.evaluation.report import report_path_of, stale_measurements
from glossogen.evaluation.summary import summarise
from glossogen.experiments.analysis.digest import lineage_of
from glossogen.experiments.analysis.fields import Value, flat_knobs
from glossogen.experiments.analysis.indexed_run import COMPLETE, RUNNING
from glossogen.models.event import BaselineRecorded, ChannelMembershipChanged, RoundResultRecorded, RunForked
from glossogen.models.values import BUILTIN_TEAMS, EXTERNAL
from glossogen.runs.resume_hints import higher_caps, resume_command
from glossogen.runs.seat_folder import SeatFolder
from glossogen.server.scenarios import DEFAULT_PRESET, preset, scenario
from glossogen.server.site import NotFound
from glossogen.server.stored import StoredRun
from glossogen.server.views.charts import LineChart, Series
from glossogen.server.views.occupants import Occupant, Step, occupants_of, steps_of
from glossogen.server.views.transcript import Transcript
from glossogen.support.errors import GlossogenError, InputError

ROUNDS_A_PAGE = 10

_MOST_ROUNDS_UNPAGED = 20
_NOISE = "channel_noise_level"
_SHOWN_ANYWAY = ("seed", "round_count", "judge_provider", "judge_model")


@dataclass(frozen=True)
class Track:
    """How one team did in each round. `style` is a class of the stylesheet."""

    name: str
    style: str
    verdicts: Sequence[RoundResultRecorded | BaselineRecorded]
    is_baseline: bool = False

    @cached_property
    def won(self) -> dict[int, bool]:
        return {each.round_number: each.success for each in self.verdicts}

    def bars(self, numbers: range, success: bool, top: int) -> str:
        """An SVG path, with a bar from `top` down to 10 for each of these rounds that went that way."""
        return "".join(f"M{each} {top}h1V10h-1z" for each in numbers if self.won.get(each) is success)

    @property
    def characters(self) -> Series:
        used = {each.round_number: each.characters for each in self.verdicts}
        return Series(self.name, self.style, {at: count for at, count in used.items() if count is not None})


class RunView:
    def __init__(self, stored: StoredRun, *, skim: bool = False) -> None:
        self.stored = stored
        self.run, self.status = stored.read_with_status(skim=skim)
        self.summary = summarise(self.run)
        self.warnings = list(self.summary.warnings)
        self.results = self.run.of_type(RoundResultRecorded)
        self.fork = next(reversed(self.run.of_type(RunForked)), None)
        self.lineage = None
        self.labels: list[str] = []
        self.note = ""
        self.measurements: list[Measurement] = []
        self.stale: list[str] = []
        try:  # A file beside the log that cannot be read is no reason to withhold the log.
            self.lineage = lineage_of(self.run, stored.folder)
            self.labels = stored.labels()
            self.note = stored.note()
            report = stored.evaluation_of(self.run)
            self.measurements = report.measurements
            self.stale = stale_measurements(report, report_path_of(stored.log, self.run), self.run)
        except InputError as error:
            self.warnings.append(str(error).replace(str(stored.folder), stored.id))
        self.transcript = Transcript(self.run, self.lineage.round_start if self.lineage else 1)
        self.occupants = occupants_of(self.run)

    @property
    def is_running(self) -> bool:
        return self.status == RUNNING

    @property
    def started_at(self) -> datetime:
        return (self.fork or self.run.started).timestamp

    @property
    def has_people(self) -> bool:
        return any(each.player.is_person for each in self.occupants)

    @property
    def seat_links(self) -> dict[str, str]:
        return {each.seat_id: each.link for each in SeatFolder.all_in(self.stored.folder)}

    def is_stored(self, run_id: str) -> bool:
        try:
            return bool(StoredRun.find(self.stored.folder.parent.parent, run_id))
        except NotFound:
            return False

    def steps(self, occupant: Occupant, rounds: range) -> dict[int, list[Step]]:
        return steps_of(self.run, occupant, rounds)

    @cached_property
    def nearest_preset(self) -> str | None:
        """Its own, or the default for a run from a file. None if its scenario is not installed."""
        started = self.run.started
        try:
            presets = scenario(started.scenario_name)["presets"]
        except GlossogenError:
            return None
        return next((name for name in (started.config_name, DEFAULT_PRESET) if name in presets), None)

    @property
    def changed_knobs(self) -> dict[str, Value]:
        """Where its first knobs differ from the nearest preset. Noise is always named."""
        started, name = self.run.started, self.nearest_preset
        own = flat_knobs(started.scenario_config)
        usual = (flat_knobs(preset(started.scenario_name, name)) if name else own) | {_NOISE: 0}
        return {
            key: value for key, value in own.items() if key not in _SHOWN_ANYWAY and usual.get(key) != value
        }

    @property
    def has_external_seats(self) -> bool:
        return any(each.provider == EXTERNAL for each in self.run.players().values())

    @property
    def can_go_on(self) -> bool:
        """Whether it can be resumed or forked, if only in a terminal."""
        return bool(self.run.started.format_version and self.nearest_preset)

    @property
    def last_round_to_fork(self) -> int:
        return self.transcript.last_round + (self.status == COMPLETE)

    @property
    def channel_ids(self) -> list[str]:
        later = (each.channel_id for each in self.run.of_type(ChannelMembershipChanged))
        return list(dict.fromkeys([*self.run.started.channel_ids, *later]))

    @cached_property
    def higher_caps(self) -> dict[str, float]:
        return higher_caps(self.run)

    @property
    def resume_command(self) -> str:
        """For the server's own folder, where its `.env` is found."""
        return resume_command(Path(os.path.relpath(self.stored.folder)), self.run)

    @property
    def round_count(self) -> int:
        return max(self.summary.round_count, self.transcript.last_round)

    @property
    def pages(self) -> list[range]:
        last = self.transcript.last_round
        size = ROUNDS_A_PAGE if last > _MOST_ROUNDS_UNPAGED else _MOST_ROUNDS_UNPAGED
        return [range(first, min(first + size, last + 1)) for first in range(1, max(last, 1) + 1, size)]

    def page(self, asked: str) -> range:
        """The rounds around the one asked for, or else the `latest`, as a live run opens."""
        pages = self.pages
        if asked.isdigit():
            return next((each for each in pages if int(asked) < each.stop), pages[-1])
        if asked or self.is_running:  # Two pages, so that a round's end is seen once the next page has begun.
            return range(pages[-2:][0].start, pages[-1].stop)
        return pages[0]

    def own_tracks(self, name: str, first_colour: int = 0) -> list[Track]:
        teams = grouped((each.team_id, each) for each in self.results)
        return [
            Track(_of_team(name, team), f"c{first_colour + index}", teams[team])
            for index, team in enumerate(in_team_order(teams))
        ]

    def baseline_tracks(self) -> Iterator[Track]:
        """Programs that did the same in both teams' seats get one track."""
        baselines = self.run.of_type(BaselineRecorded)
        for program in BUILTIN_TEAMS:
            teams = grouped((each.team_id, each) for each in baselines if each.program == program)
            alike = (
                len({tuple((each.success, each.characters) for each in own) for own in teams.values()}) == 1
            )
            for team in in_team_order(teams)[: 1 if alike else None]:
                name = _of_team(f"{program} programs", None if alike else team)
                yield Track(name, program, teams[team], is_baseline=True)

    @cached_property
    def tracks(self) -> list[Track]:
        return [*self.own_tracks("this run"), *self.baseline_tracks()]

    def characters_chart(self, tracks: Sequence[Track]) -> LineChart:
        budget = Series(
            "budget", "budget", {each.round_number: each.budget for each in self.results if each.budget}
        )
        return LineChart(
            "Characters by round", [*(each.characters for each in tracks), budget], ends_at=self.round_count
        )


def _of_team(name: str, team: str | None) -> str:
    return f"{name}, {team}" if team else name
