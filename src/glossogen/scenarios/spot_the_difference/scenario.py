from dataclasses import dataclass, field
from random import Random

from glossogen.authoring import (
    Budget,
    Channel,
    Refused,
    Result,
    Scenario,
    Seat,
    team_channels,
    tool,
    weighted,
)
from glossogen.authoring.contest import TEAMS, Entry, settle
from glossogen.authoring.layout import team_suffix
from glossogen.scenarios.spot_the_difference.cases import Case, fair_case, logged_object
from glossogen.scenarios.spot_the_difference.events import CaseStarted, SubmissionJudged, SubmissionRecorded
from glossogen.scenarios.spot_the_difference.judge import JUDGE, evidence
from glossogen.scenarios.spot_the_difference.knobs import Knobs
from glossogen.scenarios.spot_the_difference.meanings import read_meanings
from glossogen.scenarios.spot_the_difference.pictures import draw_boards
from glossogen.scenarios.spot_the_difference.reference import PROGRAMS


@dataclass
class Round:
    case: Case
    attempts: int
    submissions: dict[str, list[str]] = field(default_factory=dict)
    judged: list[SubmissionJudged] = field(default_factory=list)


def _pair(team: str | None) -> tuple[str, str]:
    """The viewer of scene A, and the viewer of scene B."""
    return f"viewer_left{team_suffix(team)}", f"viewer_right{team_suffix(team)}"


class SpotTheDifference(Scenario[Knobs, Round]):
    """Two viewers each read one of two nearly identical scenes, and must find every difference by talking."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)
    meanings_are_lists = True
    boards = staticmethod(draw_boards)

    def seats(self) -> list[Seat]:
        return [
            Seat(seat_id, [self.submit_differences], role="viewer", team=team)
            for team in (TEAMS if self.knobs.two_teams else [None])
            for seat_id in _pair(team)
        ]

    def channels(self) -> list[Channel]:
        channels = team_channels(self.seats())
        if not self.knobs.shared_link:
            return channels
        link = Channel("link", [seat.id for seat in self.seats()], primary=True)
        return [link, *(channel for channel in channels if channel.postmortem)]

    def budget(self) -> Budget | None:
        return self.knobs.budget()

    def deal(self, rng: Random) -> Round:
        knobs = self.knobs
        objects = weighted(rng, knobs.object_count_values, knobs.object_count_weights)
        drawn = weighted(rng, knobs.difference_count_values, knobs.difference_count_weights)
        count = 1 if self.round_number in knobs.easy_round_numbers else drawn
        return Round(
            *fair_case(rng.getstate(), knobs.grid_size, objects, tuple(knobs.difference_kinds), count)
        )

    def on_round_start(self) -> None:
        case, budget = self.round.case, self.budget()
        self.emit(
            CaseStarted(
                case_number=self.round_number,
                grid_size=self.knobs.grid_size,
                budget=budget.limit if budget else None,
                difference_count=len(case.differences),
                scene_a=[logged_object(case.a, cell) for cell in sorted(case.a.objects)],
                scene_b=[logged_object(case.b, cell) for cell in sorted(case.b.objects)],
                differences=[case.logged(each) for each in case.differences],
                attempts=self.round.attempts,
            )
        )

    def standing(self, seat: Seat) -> dict[str, object]:
        left, right = _pair(seat.team)
        return {"scene": "A", "partner": right} if seat.id == left else {"scene": "B", "partner": left}

    def view(self, seat: Seat) -> dict[str, object]:
        case = self.round.case
        scene = case.a if self.standing(seat)["scene"] == "A" else case.b
        return {"difference_count": len(case.differences), "lines": scene.lines(), **self.debrief(seat)}

    def debrief(self, seat: Seat) -> dict[str, object]:
        last = self.table.last_result(seat)
        return {"last_result": last and self.render("result.jinja", result=last, **last.details)}

    @tool
    async def submit_differences(self, seat: Seat, differences: list[str]) -> str:
        """Give your final answer for this round: one item for each difference, in plain English.

        Each item must say which object it is, where it is, and how the scenes differ. You submit only once.
        """
        submissions = self.round.submissions
        if seat.id in submissions:
            raise Refused("You have already submitted in this round, and that is final.")
        if not (items := [item.strip() for item in differences if item.strip()]):
            raise Refused("The list is empty, so nothing was submitted. Give one item for each difference.")
        submissions[seat.id] = items
        self.emit(SubmissionRecorded(agent_id=seat.id, team_id=seat.team, items=items))
        answered = [seat_id for seat_id in _pair(seat.team) if seat_id in submissions]
        if self.knobs.all_must_submit and len(answered) < 2:
            return "Submitted. Wait for your partner: your team is locked once you have both submitted."
        self.table.close_team(seat.team)
        notice = f"Your team's answer is in. It is locked at {self.table.characters(seat.team)} characters."
        for seat_id in _pair(seat.team):
            self.table.notify(seat_id, notice)
        for seat_id in answered:
            await self._judge_answer(seat_id, seat.team)
        return "Submitted. You will hear the result after the round."

    async def _judge_answer(self, seat_id: str, team: str | None) -> None:
        case, items = self.round.case, self.round.submissions[seat_id]
        verdict = await self.judge(JUDGE, *evidence(case, items))
        numbers = range(1, len(case.differences) + 1)
        # Whatever a model says, one item matches at most one difference.
        matched = [number for number in numbers if number in verdict.matched_difference_indices][: len(items)]
        judged = SubmissionJudged(
            agent_id=seat_id,
            team_id=team,
            items=items,
            matched_difference_indices=matched,
            false_positive_count=verdict.false_positive_count,
            found_all=len(matched) == len(numbers),
            characters_at_lock=self.table.characters(team),
            explanation=verdict.explanation,
        )
        self.round.judged.append(judged)
        self.emit(judged)

    def score(self) -> list[Result]:
        return settle([self._entry(team) for team in self.table.teams])

    def _entry(self, team: str | None) -> Entry:
        answers = [each for each in self.round.judged if each.team_id == team]
        matches = [set(each.matched_difference_indices) for each in answers]
        found = len(set.intersection(*matches)) if matches else 0
        false_positives = sum(each.false_positive_count for each in answers)
        agreed = bool(matches) and matches[0] == matches[-1]
        count = len(self.round.case.differences)
        failures = {
            "budget reached": self.table.over_budget(team),
            "missing submission": not answers,
            "disagreeing answers": not agreed,
            "missed difference": found < count,
            "false positive": false_positives > 0,
        }
        details = {
            "difference_count": count,
            "object_count": len(self.round.case.a.objects),
            "locked": bool(answers),
            "found": found,
            "false_positives": false_positives,
            "agreed": agreed,
        }
        return Entry(team, self.table.characters(team), failures, details)
