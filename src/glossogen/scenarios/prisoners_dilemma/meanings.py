"""What a player's talk may give away."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning
from glossogen.models.recording import Recording
from glossogen.scenarios.prisoners_dilemma.events import DecisionSubmitted


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """A player knows nothing that the other does not, except the move that it goes on to make."""
    for move in played.of_type(DecisionSubmitted):
        yield Meaning(move.agent_id, {"decision": move.decision})
