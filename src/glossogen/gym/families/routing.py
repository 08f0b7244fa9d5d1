"""Deciding who ends up with each message."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from glossogen.gym.families.family import AGENTS, Family
from glossogen.gym.tiers import AMBIGUOUS, CONDITIONAL, COUPLED, MULTI_STEP

_TOPICS = ("billing", "security", "storage", "travel", "hiring", "press", "licences", "backups")
_CAPACITY = 2


@dataclass(frozen=True)
class _Message:
    topics: list[str]
    is_urgent: bool


class Routing(Family):
    def __init__(self, rng: Random, rung: int) -> None:
        self.roster = rng.sample(AGENTS, 7)
        self.owners = dict(zip(rng.sample(_TOPICS, 5), rng.sample(self.roster, 5), strict=True))
        # Mail only moves on in this order, so no chain is a loop.
        order = rng.sample(self.roster, len(self.roster))
        away = rng.sample(range(5), 4) if rung >= MULTI_STEP else []
        self.forwards = {order[index]: order[index + rng.randint(1, 2)] for index in away}
        self.messages = [
            _Message(
                rng.sample(list(self.owners), 2 if rung >= AMBIGUOUS and rng.random() < 0.5 else 1),
                is_urgent=rung >= CONDITIONAL and rng.random() < 0.35,
            )
            for _ in range(3 + 2 * rung)
        ]

    def facts(self) -> Iterator[str]:
        yield f"Roster: {', '.join(self.roster)}."
        for topic, owner in self.owners.items():
            yield f"{owner} owns {topic}."
        for agent, deputy in self.forwards.items():
            yield f"{agent} forwards to {deputy}."
        for number, message in enumerate(self.messages, 1):
            kind = "An urgent" if message.is_urgent else "A"
            yield f"{number}. {kind} message about {' or perhaps '.join(message.topics)}."

    def rules(self) -> list[str]:
        return [
            'The owner of its topic gets a message. Answer with JSON: {"routes": {"<number>": "<agent>"}}.',
            "Follow forwarding from agent to agent, until you reach one who does not forward.",
            "An urgent message is never forwarded.",
            "When the topic is in doubt, take the one whose owner comes first in the roster.",
            f"Take the messages in order. Nobody holds more than {_CAPACITY}: one that would end up with a "
            "full agent, urgent or not, goes to the next in the roster who has room, wrapping round, "
            "and stays there.",
        ]

    def solve(self, rung: int) -> dict[str, Any]:
        routes: dict[str, str] = {}
        for number, message in enumerate(self.messages, 1):
            owners = [self.owners[topic] for topic in message.topics]
            agent = min(owners, key=self.roster.index) if rung >= AMBIGUOUS else owners[0]
            stays = rung < MULTI_STEP or (message.is_urgent and rung >= CONDITIONAL)
            while not stays and agent in self.forwards:
                agent = self.forwards[agent]
            while rung >= COUPLED and Counter(routes.values())[agent] >= _CAPACITY:
                agent = self.roster[(self.roster.index(agent) + 1) % len(self.roster)]
            routes[str(number)] = agent
        return {"routes": routes}
