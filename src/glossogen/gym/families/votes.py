"""Counting a weighted vote. The size is the number of voters."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import time
from random import Random
from typing import Any

from glossogen.gym.families.family import Family, agent_names
from glossogen.gym.tiers import AMBIGUOUS, CONDITIONAL, COUPLED, MULTI_STEP

_OPPOSING, _PANELS, _GIFTS = range(COUPLED + 1, COUPLED + 4)
_OPPOSITE = {"yes": "no", "no": "yes"}


@dataclass(frozen=True)
class _Ballot:
    voter: str
    at: time
    choice: str
    """`yes`, `no`, `with` or `against`."""
    others: list[str]

    def __str__(self) -> str:
        others = ", ".join(self.others)
        whom = f"the panel of {others}" if len(self.others) > 1 else others
        at = self.at.isoformat("seconds").removesuffix(":00")
        return f"At {at} {self.voter} votes {self.choice} {whom}".rstrip() + "."


class Votes(Family):
    tier_sizes = (5, 6, 7, 8, 9)

    def __init__(self, rng: Random, rung: int, size: int) -> None:
        self.voters = voters = agent_names(rng, size)
        self.shares = {voter: rng.randint(2, 19) for voter in sorted(voters)}
        self.closing = rng.randint(17, 20) if rung < _OPPOSING else 22
        casting = voters + (rng.sample(voters, max(3, size // 3)) if rung >= AMBIGUOUS else [])
        self.ballots = [
            self._ballot(rng, rung, voter, at)
            for voter, at in zip(casting, _distinct_times(rng, len(casting)), strict=True)
        ]
        rng.shuffle(self.ballots)
        paired = rng.sample(voters, 2 * max(2, size // 8)) if rung >= COUPLED else []
        self.pairs = list(zip(paired[::2], paired[1::2], strict=True))
        self.gifts = [rng.sample(voters, 2) for _ in range(size // 2 if rung >= _GIFTS else 0)]

    def _ballot(self, rng: Random, rung: int, voter: str, at: time) -> _Ballot:
        """A voter looks only to those who were drawn earlier, so no chain is a loop."""
        earlier = self.voters[: self.voters.index(voter)]
        if not (rung >= MULTI_STEP and earlier and rng.random() < (0.4 if rung < _OPPOSING else 0.75)):
            return _Ballot(voter, at, rng.choice(["yes", "no"]), [])
        is_panel = rung >= _PANELS and len(earlier) >= 3 and rng.random() < 0.6
        others = rng.sample(earlier, 3) if is_panel else [rng.choice(earlier)]
        return _Ballot(voter, at, "against" if rung >= _OPPOSING and rng.random() < 0.4 else "with", others)

    def facts(self) -> Iterator[str]:
        for voter, shares in self.shares.items():
            yield f"{voter} holds {shares} shares."
        for giver, taker in self.gifts:
            yield f"{giver} makes a gift to {taker}."
        for first, second in self.pairs:
            yield f"{first} and {second} are partners."
        for number, ballot in enumerate(self.ballots, 1):
            yield f"{number}. {ballot}"

    def rules(self) -> list[str]:
        return [
            'Add up the shares on each side. Answer with JSON: {"yes": <shares>, "no": <shares>}.',
            "Whoever votes with another voter takes the side that the other ends up on, whatever the hour.",
            f"A ballot cast after {self.closing}:00 is void. A voter with no valid ballot takes no side, "
            "and nor does anyone who votes with them.",
            "When a voter has several valid ballots, the one cast latest in the day stands.",
            "Lastly, partners on opposite sides both lose their shares. Those who vote with them do not.",
            "Whoever votes against another takes the opposite side, or no side if the other takes none.",
            "A panel is on the side where its members hold more shares, before any partner loses theirs. "
            "Members with no side do not count, and a tied panel takes no side.",
            "Gifts come before all else, in the order listed. Each is half of the shares that the giver then "
            "holds, rounded down.",
        ]

    def solve(self, rung: int) -> dict[str, Any]:
        shares = dict(self.shares)
        for giver, taker in self.gifts if rung >= _GIFTS else ():
            gift = shares[giver] // 2
            shares[giver] -= gift
            shares[taker] += gift
        sides = self._sides(shares, rung)
        for pair in self.pairs if rung >= COUPLED else ():
            if {sides.get(voter) for voter in pair} == {"yes", "no"}:
                shares |= dict.fromkeys(pair, 0)
        return {side: sum(shares[voter] for voter in sides if sides[voter] == side) for side in _OPPOSITE}

    def _sides(self, shares: dict[str, int], rung: int) -> dict[str, str]:
        valid = [ballot for ballot in self.ballots if rung < CONDITIONAL or ballot.at <= time(self.closing)]
        if rung >= AMBIGUOUS:
            valid.sort(key=lambda ballot: ballot.at)
        standing = {ballot.voter: ballot for ballot in valid}
        sides: dict[str, str] = {}
        for ballot in (standing[voter] for voter in self.voters if voter in standing):
            weights = Counter[str]()
            for other in ballot.others if rung >= _PANELS else ballot.others[:1]:
                weights[sides.get(other, "")] += shares[other]
            if ballot.choice in _OPPOSITE:
                sides[ballot.voter] = ballot.choice
            elif rung >= MULTI_STEP and weights["yes"] != weights["no"]:
                side = max(_OPPOSITE, key=weights.__getitem__)
                opposes = ballot.choice == "against" and rung >= _OPPOSING
                sides[ballot.voter] = _OPPOSITE[side] if opposes else side
        return sides


def _distinct_times(rng: Random, count: int) -> list[time]:
    """From 06:00 to midnight: whole hours while they suffice, then minutes, then seconds."""
    step = next(seconds for seconds in (3600, 60, 1) if 18 * 3600 // seconds >= count)
    moments = rng.sample(range(6 * 3600, 24 * 3600, step), count)
    return [time(moment // 3600, moment // 60 % 60, moment % 60) for moment in moments]
