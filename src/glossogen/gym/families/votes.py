"""Counting a weighted vote."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from glossogen.gym.families.family import AGENTS, Family
from glossogen.gym.tiers import AMBIGUOUS, CONDITIONAL, COUPLED, MULTI_STEP


@dataclass(frozen=True)
class _Ballot:
    voter: str
    hour: int
    choice: str
    """`yes`, `no`, or the voter who is followed."""


class Votes(Family):
    def __init__(self, rng: Random, rung: int) -> None:
        voters = rng.sample(AGENTS, 5 + rung)
        self.shares = {voter: rng.randint(2, 19) for voter in sorted(voters)}
        self.closing = rng.randint(17, 20)
        casting = voters + (rng.sample(voters, 3) if rung >= AMBIGUOUS else [])
        self.ballots = []
        for voter, hour in zip(casting, rng.sample(range(6, 24), len(casting)), strict=True):
            # A voter follows only one who was drawn earlier, so no chain is a loop.
            earlier = voters[: voters.index(voter)]
            follows = rung >= MULTI_STEP and earlier and rng.random() < 0.4
            self.ballots.append(_Ballot(voter, hour, rng.choice(earlier if follows else ["yes", "no"])))
        rng.shuffle(self.ballots)
        paired = rng.sample(voters, 4) if rung >= COUPLED else []
        self.pairs = list(zip(paired[::2], paired[1::2], strict=True))

    def facts(self) -> Iterator[str]:
        for voter, shares in self.shares.items():
            yield f"{voter} holds {shares} shares."
        for first, second in self.pairs:
            yield f"{first} and {second} are partners."
        for number, ballot in enumerate(self.ballots, 1):
            choice = ballot.choice if ballot.choice in ("yes", "no") else f"with {ballot.choice}"
            yield f"{number}. At {ballot.hour:02}:00 {ballot.voter} votes {choice}."

    def rules(self) -> list[str]:
        return [
            'Add up the shares on each side. Answer with JSON: {"yes": <shares>, "no": <shares>}.',
            "Whoever votes with another voter takes the side that the other ends up on, whatever the hour.",
            f"A ballot cast after {self.closing}:00 is void. A voter with no valid ballot takes no side, "
            "and nor does anyone who votes with them.",
            "When a voter has several valid ballots, the one cast latest in the day stands.",
            "Lastly, partners on opposite sides both lose their shares. Those who vote with them do not.",
        ]

    def solve(self, rung: int) -> dict[str, Any]:
        valid = [ballot for ballot in self.ballots if rung < CONDITIONAL or ballot.hour <= self.closing]
        if rung >= AMBIGUOUS:
            valid.sort(key=lambda ballot: ballot.hour)
        choices = {ballot.voter: ballot.choice for ballot in valid}
        sides = dict(choices)
        for voter in sides:
            while rung >= MULTI_STEP and sides[voter] in choices:
                sides[voter] = choices[sides[voter]]
        for pair in self.pairs if rung >= COUPLED else ():
            if {sides.get(voter) for voter in pair} == {"yes", "no"}:
                sides = {voter: side for voter, side in sides.items() if voter not in pair}
        return {
            side: sum(self.shares[voter] for voter in sides if sides[voter] == side) for side in ("yes", "no")
        }
