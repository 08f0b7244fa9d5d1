"""A scenario with no domain, for testing what does not depend on one."""

from random import Random

from pydantic import Field

from glossogen.authoring import BaseKnobs, Channel, Result, Scenario, Seat

FIRST_AGENT_ID = "first_agent"
SECOND_AGENT_ID = "second_agent"
LINK_CHANNEL_ID = "link"

_SEAT_IDS = (FIRST_AGENT_ID, SECOND_AGENT_ID)


class SmokeKnobs(BaseKnobs):
    round_count: int = Field(default=2, ge=1, description="How many rounds are played.")
    max_round_duration_seconds: float = Field(default=60.0, gt=0, description="A round's time limit.")


class SmokeScenario(Scenario[SmokeKnobs, set[str]]):
    """Two seats share one channel. A round is won when both have spoken."""

    def seats(self) -> list[Seat]:
        return [Seat(seat_id) for seat_id in _SEAT_IDS]

    def channels(self) -> list[Channel]:
        return [Channel(LINK_CHANNEL_ID, members=_SEAT_IDS, primary=True)]

    def deal(self, rng: Random) -> set[str]:
        return set()

    def on_message(self, seat: Seat, channel_id: str, text: str) -> None:
        self.round.add(seat.id)

    def score(self) -> list[Result]:
        return [Result(success=self.round == set(_SEAT_IDS))]
