"""How many wins were flagged, in a run or in many."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glossogen.models.event import RoundResultRecorded


@dataclass(frozen=True)
class FlaggedWins:
    """A win with two flags counts once in `flagged`, and under each in `by_flag`."""

    wins: int
    flagged: int
    by_flag: dict[str, int]

    @classmethod
    def among(cls, results: Iterable[tuple["RoundResultRecorded", Sequence[str]]]) -> "FlaggedWins":
        won = [flags for result, flags in results if result.success]
        return cls(len(won), sum(map(bool, won)), dict(Counter(flag for flags in won for flag in flags)))

    @classmethod
    def total(cls, counts: Sequence["FlaggedWins"]) -> "FlaggedWins":
        by_flag = sum((Counter(each.by_flag) for each in counts if each.by_flag), Counter[str]())
        return cls(sum(each.wins for each in counts), sum(each.flagged for each in counts), dict(by_flag))

    def __str__(self) -> str:
        kinds = ", ".join(f"{count:,} {flag}" for flag, count in Counter(self.by_flag).most_common())
        return f"Flagged wins: {self.flagged:,} of {self.wins:,}" + (f" ({kinds})." if kinds else ".")
