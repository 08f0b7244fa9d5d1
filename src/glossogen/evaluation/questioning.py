"""Putting questions to a seat's model outside the game. It sees its history, but no earlier question."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from glossogen.evaluation.calls import Calls
from glossogen.journal.conversation import conversation_of
from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.model_settings import NO_SETTINGS
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef


@dataclass(frozen=True)
class FrozenAgent:
    """The agent in a seat, as it was before round `cutoff`, or at the end of the run if that is None."""

    agent_id: str
    player: ModelRef
    history: Prompt
    cutoff: int | None

    @classmethod
    def of(cls, run: Recording, agent_id: str, cutoff: int | None) -> "FrozenAgent":
        conversation = conversation_of(run, agent_id, cutoff)
        seat, turns = conversation.registered, conversation.turns
        # A 0.5 log leaves out the opening prompt, and providers want a user to speak first.
        opening = [ChatTurn("user", "Begin.")] if turns and turns[0].role != "user" else []
        history = Prompt(
            seat.system_prompt,
            [*opening, *turns],
            seat.max_tokens,
            seat.tools,
            "none",
            settings=seat.model_settings or NO_SETTINGS,
        )
        return cls(agent_id, ModelRef(provider=seat.provider, model=seat.model), history, cutoff)

    async def ask(self, calls: Calls, question: str, replica: int = 0) -> str:
        prompt = replace(self.history, turns=[*self.history.turns, ChatTurn("user", question)])
        return await calls.probe(self.player, self.agent_id, prompt, self.cutoff, replica)


def frozen_agents(run: Recording, calls: Calls, cutoff: int | None) -> Iterator[FrozenAgent]:
    """The seats in which a model had played by the cutoff."""
    for agent_id in run.seats:
        agent = FrozenAgent.of(run, agent_id, cutoff)
        if calls.can_probe(agent.player) and any(turn.role == "model" for turn in agent.history.turns):
            yield agent
