"""A task of Inspect AI for each installed scenario, as `glossogen/<scenario>`."""

from typing import Any

from anyio import from_thread, to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ModelOutput,
    get_model,
    messages_from_openai,
    messages_to_openai,
    model_roles,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo
from inspect_ai.util import collect, span

from glossogen.authoring.requests import VerdictRequest
from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.environment.environment import Environment
from glossogen.environment.replies import Reply, completion_of
from glossogen.environment.steps import Observation
from glossogen.models.event import JudgeVerdictReceived
from glossogen.providers.failures import CallFailed
from glossogen.providers.verdicts import read_verdict, verdict_prompt

_RESULTS = "glossogen:results"
_JUDGE = "judge"
_VERDICT_TRIES = 3


class _Player:
    """Plays a seat with the model whose role has the seat's name, or else with the task's model."""

    def __init__(self, seat_id: str) -> None:
        self._seat_id = seat_id
        self._written: dict[tuple[str, ...], ChatMessageAssistant] = {}
        self.messages: list[ChatMessage] = []
        self.output = ModelOutput()

    async def reply(self, seen: Observation) -> Reply:
        # Its replies go back as it wrote them, since chat-completions form has no place for signed thinking.
        messages = [
            self._written.get(_call_ids(each), each)
            for each in await messages_from_openai(seen.messages)  # type: ignore[arg-type]
        ]
        tools = [ToolInfo.model_validate(each["function"]) for each in seen.tools]
        # The viewer would fold a span of the type "agent" away, and so hide each call behind a click.
        async with span(self._seat_id, type="seat"):
            self.output = await get_model(role=self._seat_id, default=get_model()).generate(messages, tools)
        message = self.output.message
        self.messages = [*messages, message]
        # Some servers reuse ids. The game renames those that this conversation has, but not a predecessor's.
        if (call_ids := _call_ids(message)) and call_ids not in map(_call_ids, messages):
            self._written[call_ids] = message
        (reply,) = await messages_to_openai([message.model_copy(update={"content": message.text})])
        return reply


def _call_ids(message: ChatMessage) -> tuple[str, ...]:
    return tuple(call.id for call in message.tool_calls or ()) if message.role == "assistant" else ()


class _JudgedByRole(Environment):
    """It is stepped in a thread, so that it can wait for the judge on Inspect's event loop."""

    def _own_verdict(self, request: VerdictRequest) -> JudgeVerdictReceived | None:
        return from_thread.run(_ask_judge, request) if _JUDGE in model_roles() else None


async def _ask_judge(request: VerdictRequest, tries: int = _VERDICT_TRIES) -> JudgeVerdictReceived:
    question, judge = request.question, get_model(role=_JUDGE)
    prompt = verdict_prompt(question.instructions, question.shown, request.judge.verdict, max_tokens=0)
    output = await judge.generate(
        [ChatMessageSystem(content=prompt.system), ChatMessageUser(content=prompt.turns[0].text)]
    )
    try:
        verdict = read_verdict(request.judge.verdict, completion_of(_JUDGE, output.completion))
    except CallFailed:
        if tries == 1:
            raise
        return await _ask_judge(request, tries - 1)
    return JudgeVerdictReceived(
        round_number=question.round_number,
        verdict=verdict.model_dump(mode="json"),
        text=output.completion,
        model=str(judge),
        provider="inspect",
    )


@solver
def play_scenario(
    scenario: str, settings: dict[str, Any], seat_ids: list[str], runs_dir: str | None
) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        by_role = {
            f"agents.{role}.model": str(model) for role, model in model_roles().items() if role in seat_ids
        }
        # A saved run must name each seat's own model.
        named: dict[str, Any] = {"model": str(state.model), "knobs": (settings["knobs"] or {}) | by_role}
        game = _JudgedByRole(scenario, **settings | named)
        players = {seat_id: _Player(seat_id) for seat_id in game.seats}
        step, results = await to_thread.run_sync(game.reset, state.metadata["seed"]), list[dict[str, Any]]()
        try:
            while True:
                results += (each for each in step.info["results"] if each["seats"])
                if step.done:
                    break
                asked = step.observations
                replies = await collect(*(players[seat_id].reply(seen) for seat_id, seen in asked.items()))
                step = await to_thread.run_sync(game.step, dict(zip(asked, replies, strict=True)))
        finally:
            if runs_dir:
                state.metadata["run_dir"] = str(game.save(runs_dir))
        state.store.set(_RESULTS, results)
        first = players[game.seats[0]]
        state.messages, state.output = first.messages, first.output
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def round_success() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        if (results := state.store.get(_RESULTS)) is None:
            return Score.unscored(explanation="A limit of Inspect's ended the game early.")
        if not results:
            return Score.unscored(explanation="No result counted for the seats that the models played.")
        won = sum(result["success"] for result in results)
        return Score(
            value=won / len(results),
            explanation=f"{won} of {len(results)} won.",
            metadata={"results": results},
        )

    return score


def _register(scenario: str) -> None:
    @task(name=scenario)
    def play(
        config: str | None = None,
        knobs: dict[str, Any] | None = None,
        seeds: int | list[int] = 5,
        seats: str | list[str] | None = None,
        team: str = "reference",
        runs_dir: str | None = None,
    ) -> Task:
        """`seeds` is a list, or a count that starts at 1. With `runs_dir`, each game is saved as a run."""
        settings: dict[str, Any] = {
            "config": config,
            "knobs": knobs,
            "seats": [seats] if isinstance(seats, str) else seats,
            "team": team,
        }
        # This checks the settings before any model is paid.
        game = Environment(scenario, **settings)
        solve = play_scenario(scenario, settings, settings["seats"] or game.seats, runs_dir)
        chosen = range(1, seeds + 1) if isinstance(seeds, int) else seeds
        samples = [
            Sample(f"{scenario}, seed {seed}", id=f"seed-{seed}", metadata={"seed": seed}) for seed in chosen
        ]
        return Task(samples, solver=solve, scorer=round_success())


for _scenario in scenario_entry_points():
    _register(_scenario)
