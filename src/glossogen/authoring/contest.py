"""A contest of brevity: among the teams that are correct, the one that sent the fewest characters wins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from glossogen.authoring.knobs import BaseKnobs
from glossogen.authoring.layout import Budget, Result

TEAMS = ("team_a", "team_b")
UNCAPPED = -1


class ContestKnobs(BaseKnobs):
    """The knobs of a scenario whose budget is optional, since the contest already rewards brevity."""

    round_time_budget_seconds: int = Field(
        le=10**9, description="A team fails on reaching this many characters in a round; -1 for no cap."
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.round_time_budget_seconds <= 0 and self.round_time_budget_seconds != UNCAPPED:
            yield "round_time_budget_seconds must be above 0, or -1 for no cap"

    def budget(self) -> Budget | None:
        """The budget that these knobs set, or None if there is no cap."""
        limit = self.round_time_budget_seconds
        return None if limit == UNCAPPED else Budget(limit, limit_is_safe=False)


@dataclass(frozen=True)
class Entry:
    """How one team did in a round.

    `failures` maps each reason for which a team can fail to whether it applies. List the gravest first: the
    first that applies becomes the result's reason.
    """

    team: str | None
    characters: int
    failures: Mapping[str, bool] = field(default_factory=dict)
    details: Mapping[str, object] = field(default_factory=dict)

    @property
    def correct(self) -> bool:
        return not any(self.failures.values())


def settle(entries: Sequence[Entry]) -> list[Result]:
    """Turn the entries of one team or two into their results.

    A result's `success` says whether the team was correct, and `details["won"]` whether it beat its opponent.
    A tie is a win for both. A lone team has no opponent, so its `won` is None.
    """
    if len(entries) == 1:
        return [_result(entries[0], None)]
    first, second = entries
    return [_result(first, second), _result(second, first)]


def _result(own: Entry, opponent: Entry | None) -> Result:
    won = opponent and own.correct and (not opponent.correct or own.characters <= opponent.characters)
    return Result(
        success=own.correct,
        reason=next((reason for reason, applies in own.failures.items() if applies), "correct"),
        team=own.team,
        details={
            **own.details,
            "characters": own.characters,
            "won": won,
            "opponent_correct": opponent and opponent.correct,
            "opponent_characters": opponent and opponent.characters,
        },
        # A team that wins in silence was lucky or overheard its opponent. Its win says nothing of its code.
        flags=["zero_character_win"] if won and not own.characters else [],
    )
