"""The smallest scenario that shows every engine rule: two talkers, a bystander, a judge and a slow tool."""

from dataclasses import dataclass

from pydantic import BaseModel

from glossogen.authoring import BaseKnobs, Budget, Channel, Judge, Refused, Result, Scenario, Seat, tool


class Knobs(BaseKnobs):
    round_count: int = 2
    max_round_duration_seconds: float = 60
    limit: int = 20
    limit_is_safe: bool = True


class Verdict(BaseModel):
    match: bool


JUDGE = Judge("judge.jinja", Verdict, lambda word, password: Verdict(match=word == password))


@dataclass
class Round:
    password: str
    opened: bool = False


class Vault(Scenario[Knobs, Round]):
    """The scout knows the password. Only the runner can say it."""

    def seats(self):
        return [Seat("scout"), Seat("runner", [self.say_password, self.dig]), Seat("guard")]

    def channels(self):
        return [
            Channel("link", ["scout", "runner"], primary=True),
            Channel("lobby", ["scout"], readers=["guard"], metered=False, noisy=False),
            Channel("postmortem", ["scout", "runner"], postmortem=True),
        ]

    def budget(self):
        return Budget(self.knobs.limit, self.knobs.limit_is_safe)

    def deal(self, rng):
        return Round(f"word{rng.randrange(1000)}")

    def view(self, seat):
        return {"password": self.round.password if seat.id == "scout" else None}

    @tool
    async def say_password(self, seat: Seat, word: str) -> str:
        """Say it."""
        if not (await self.judge(JUDGE, {"word": word}, {"password": self.round.password})).match:
            raise Refused("Wrong.")
        self.round.opened = True
        self.end_round("opened")
        return "Opened."

    @tool
    async def dig(self, seat: Seat, seconds: float) -> str:
        """Take your time."""
        await self.table.busy(seconds)
        return f"Dug until {self.table.elapsed:g}."

    def score(self):
        return [Result(self.round.opened)]
