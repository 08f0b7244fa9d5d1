"""An environment behind PettingZoo's turn-based API."""

import json
import string
from typing import Any

from glossogen.environment.environment import Environment
from glossogen.environment.steps import Step
from glossogen.support.errors import missing_extra

try:
    from gymnasium.spaces import Text
    from pettingzoo import AECEnv
except ImportError as error:
    raise ImportError(f"PettingZooEnv needs {missing_extra('pettingzoo')}") from error

_LONGEST_OBSERVATION = 100_000_000
_LONGEST_SAMPLED_REPLY = 2_000


class _Observation(str):
    """PettingZoo's API test asks every observation for its dtype, even in a space of text."""

    dtype = Text(1).dtype


class PettingZooEnv(AECEnv):  # type: ignore[misc]
    """An observation is JSON with `messages` and `tools`. An action is a message, or text with calls."""

    metadata = {"name": "glossogen", "render_modes": []}
    render_mode = None

    def __init__(self, scenario: str, config: str | None = None, **settings: Any) -> None:
        super().__init__()
        settings.setdefault("parse_text", True)
        self.game = Environment(scenario, config, **settings)
        self.possible_agents = list(self.game.seats)
        self.observation_spaces = {
            seat_id: Text(_LONGEST_OBSERVATION, charset=string.printable) for seat_id in self.possible_agents
        }
        self.action_spaces = {
            seat_id: Text(_LONGEST_SAMPLED_REPLY, charset=string.printable)
            for seat_id in self.possible_agents
        }

    def observation_space(self, agent: str) -> Text:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Text:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._take(self.game.reset(seed))

    def observe(self, agent: str) -> str:
        """A seat that is not asked sees nothing."""
        seen = self._step.observations.get(agent)
        messages, tools = (seen.messages, seen.tools) if seen else ([], [])
        return _Observation(json.dumps({"messages": messages, "tools": tools}))

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[agent] = 0.0
        self._take(self.game.step({agent: action}))

    def render(self) -> None:
        """`game.save()` writes a run, which `glossogen show` and the run's page can draw."""

    def close(self) -> None:
        """It holds nothing open."""

    def _take(self, step: Step) -> None:
        self._step, self.rewards = step, dict(step.rewards)
        self.terminations = dict.fromkeys(self.agents, step.done)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = dict.fromkeys(self.agents, step.info)
        self.agent_selection = next(iter(step.observations), self.agents[0])
        self._accumulate_rewards()
