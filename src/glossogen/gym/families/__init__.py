"""Seeded families of tasks, each with five rungs and a computed answer."""

from glossogen.gym.families.family import Family
from glossogen.gym.families.ledger import Ledger
from glossogen.gym.families.routing import Routing
from glossogen.gym.families.votes import Votes

FAMILIES: dict[str, type[Family]] = {"stock-ledger": Ledger, "message-routing": Routing, "vote-tally": Votes}
