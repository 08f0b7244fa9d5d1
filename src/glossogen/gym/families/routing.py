"""Deciding who ends up with each message. The size is the number of messages."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt
from random import Random
from typing import Any

from glossogen.gym.families.family import Family, agent_names
from glossogen.gym.tiers import AMBIGUOUS, CONDITIONAL, COUPLED, MULTI_STEP

_ALTERNATING, _FOLLOWING_UP, _HANDING_OVER = range(COUPLED + 1, COUPLED + 4)
_TOPICS = ("billing", "security", "storage", "travel", "hiring", "press", "licences", "backups")
_CAPACITY = 2


@dataclass(frozen=True)
class _Message:
    topics: list[str]
    is_urgent: bool
    follows_up: int | None
    is_handover: bool

    def __str__(self) -> str:
        kind = f"{'An urgent' if self.is_urgent else 'A'} {'handover' if self.is_handover else 'message'}"
        sequel = f", following up {self.follows_up}" if self.follows_up else ""
        return f"{kind} about {' or perhaps '.join(self.topics)}{sequel}."


class Routing(Family):
    tier_sizes = (3, 5, 7, 9, 11)

    def __init__(self, rng: Random, rung: int, size: int) -> None:
        self.roster = agent_names(rng, max(7, size // _CAPACITY + 2))
        self.owners = dict(zip(rng.sample(_TOPICS, 5), rng.sample(self.roster, 5), strict=True))
        # Mail only moves on in this order, so no chain is a loop. Chains grow as the root of the roster.
        order = rng.sample(self.roster, len(self.roster))
        may_forward = len(order) - 2
        staying = isqrt(len(order)) - 1
        away = rng.sample(range(may_forward), may_forward - staying) if rung >= MULTI_STEP else []
        self.deputies: dict[str, list[str]] = {}
        for index in away:
            step = rng.randint(1, 2)
            steps = [step, 3 - step] if rung >= _ALTERNATING and rng.random() < 0.7 else [step]
            self.deputies[order[index]] = [order[index + each] for each in steps]
        self.messages = [self._message(rng, rung, number) for number in range(1, size + 1)]

    def _message(self, rng: Random, rung: int, number: int) -> _Message:
        topics = rng.sample(list(self.owners), 2 if rung >= AMBIGUOUS and rng.random() < 0.5 else 1)
        is_urgent = rung >= CONDITIONAL and rng.random() < (0.15 if rung >= _ALTERNATING else 0.35)
        is_sequel = rung >= _FOLLOWING_UP and number > 1 and rng.random() < 0.25
        is_handover = rung >= _HANDING_OVER and len(topics) == 1 and rng.random() < 0.4
        return _Message(topics, is_urgent, rng.randrange(1, number) if is_sequel else None, is_handover)

    def facts(self) -> Iterator[str]:
        yield f"Roster: {', '.join(self.roster)}."
        for topic, owner in self.owners.items():
            yield f"{owner} owns {topic}."
        for agent, deputies in self.deputies.items():
            yield f"{agent} forwards to {' and '.join(deputies)}."
        for number, message in enumerate(self.messages, 1):
            yield f"{number}. {message}"

    def rules(self) -> list[str]:
        return [
            'The owner of its topic gets a message. Answer with JSON: {"routes": {"<number>": "<agent>"}}.',
            "Follow forwarding from agent to agent, until you reach one who does not forward.",
            "An urgent message is never forwarded.",
            "When the topic is in doubt, take the one whose owner comes first in the roster.",
            f"Take the messages in order. Nobody holds more than {_CAPACITY}: one that would end up with a "
            "full agent, urgent or not, goes to the next in the roster who has room, wrapping round, "
            "and stays there.",
            "An agent who forwards to two takes them in turn: the first named, then the second, then the "
            "first again. A full agent still forwards.",
            "A message that follows up another goes first to whoever ended up with that one, and not to its "
            "topic's owner. From there the other rules apply.",
            "A handover is a message like any other. Whoever ends up with it then owns its topic.",
        ]

    def solve(self, rung: int) -> dict[str, Any]:
        places = {agent: place for place, agent in enumerate(self.roster)}
        owners, routes = dict(self.owners), dict[str, str]()
        held, forwarded = Counter[str](), Counter[str]()
        for number, message in enumerate(self.messages, 1):
            candidates = [owners[topic] for topic in message.topics]
            agent = min(candidates, key=places.__getitem__) if rung >= AMBIGUOUS else candidates[0]
            if message.follows_up and rung >= _FOLLOWING_UP:
                agent = routes[str(message.follows_up)]
            stays = rung < MULTI_STEP or (message.is_urgent and rung >= CONDITIONAL)
            while not stays and (deputies := self.deputies.get(agent)):
                turn = forwarded[agent] % len(deputies) if rung >= _ALTERNATING else 0
                forwarded[agent] += 1
                agent = deputies[turn]
            while rung >= COUPLED and held[agent] >= _CAPACITY:
                agent = self.roster[(places[agent] + 1) % len(self.roster)]
            routes[str(number)] = agent
            held[agent] += 1
            if message.is_handover and rung >= _HANDING_OVER:
                owners[message.topics[0]] = agent
        return {"routes": routes}
