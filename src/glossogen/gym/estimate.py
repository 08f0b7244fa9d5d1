"""What a batch of trials, or validating scenarios, would cost."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice, product
from pathlib import Path

from glossogen.gym.batch import Batch
from glossogen.gym.library import read_scenario
from glossogen.gym.scenario import GymScenario
from glossogen.gym.search import Search
from glossogen.gym.simulation import plan_game
from glossogen.gym.targets.model import ModelTarget
from glossogen.gym.targets.team import Team
from glossogen.gym.tiers import TIERS
from glossogen.gym.trial import Finding
from glossogen.gym.validation import validate
from glossogen.gym.verify.sentences import Reader
from glossogen.models.values import Bill, ModelRef
from glossogen.providers.model import Models
from glossogen.providers.projection import CostEstimate, estimate_requests, total
from glossogen.runs.estimate import estimate_cost
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.text import count_tokens

_JUDGE_OVERHEAD = 700
"""The tokens of a judge's instructions, and of the reply that it reads."""
_AN_EXCHANGE = 200
_SUPPOSED_SIZES = (25, 50, 100, 200, 400)

Request = tuple[ModelRef, int]


class CountingReader(Reader):
    """Stands in for a reader in a dry run. It notes what a judge would be asked, and rules on nothing."""

    def __init__(self, reader: Reader) -> None:
        self.judge = reader.judge
        self.requests: list[Request] = []
        self._reader = reader

    async def read(
        self, task: str, reply: str, sentences: Sequence[str], charges: list[Bill]
    ) -> list[Finding]:
        if not self.judge:
            return await self._reader.read(task, reply, sentences, charges)
        self.requests.append((self.judge, count_tokens(task + reply) + _JUDGE_OVERHEAD))
        raise NoVerdictError("this is a dry run.")


def estimate_batch(batch: Batch) -> CostEstimate:
    models, judge = batch.lineup.models, batch.reader.judge
    prices, system = models.limits.prices, count_tokens(batch.lineup.system_prompt or "")
    fewest, most, games = list[Request](), list[Request](), list[CostEstimate]()
    for scenario, seed, team in _cases(batch):
        if game := scenario.verification.simulation:
            plan = plan_game(game, seed, judge, models.environment)
            plan.started.limits.prices = prices
            if isinstance(team.lead, ModelTarget):
                plan.started.players[game.seat] = team.lead.ref
            games.append(estimate_cost(plan))
            continue
        case = scenario.drawn(seed)
        tokens = count_tokens(case.task) // max(len(case.roles), 1)
        tools = count_tokens(" ".join(each.spec.model_dump_json() for each in case.setup.tools))
        for requests, replies in zip((fewest, most), _replies(case), strict=True):
            for target in team.cast.values() or [team.lead]:
                if isinstance(target, ModelTarget):
                    requests += (
                        (target.ref, system + tokens + tools + n * _AN_EXCHANGE) for n in range(replies)
                    )
            requests += [(judge, tokens + _JUDGE_OVERHEAD)] * _judged_replies(case) if judge else []
    low, high = estimate_requests(fewest, prices), estimate_requests(most, prices)
    assumptions = [*low.assumptions]
    if len(most) > len(fewest):
        assumptions.append(
            "With tools, low is two replies a turn, and high is one for each call that is allowed."
        )
    if isinstance(batch, Search):
        sizes = ", ".join(map(str, _SUPPOSED_SIZES))
        assumptions.append(
            f"The search is taken to use all its trials, at sizes {sizes}. Stronger agents cost more."
        )
    return CostEstimate(
        total(each.low for each in (low, *games)), total(each.high for each in (high, *games)), assumptions
    )


async def estimate_validation(paths: Iterable[Path], reader: Reader, models: Models) -> CostEstimate:
    """Raises `InputError` for a scenario that is refused even without its judge's rulings."""
    counter, prices, games = CountingReader(reader), models.limits.prices, list[CostEstimate]()
    for path in paths:
        if game := read_scenario(path).verification.simulation:
            plan = plan_game(game, 0, reader.judge, models.environment, seated=False)
            plan.started.limits.prices = prices
            games.append(estimate_cost(plan))
        elif problems := (await validate(path, counter, models)).problems:
            raise InputError(*(f"{path}: {problem}" for problem in problems))
    replies = estimate_requests(counter.requests, prices)
    assumptions = [*replies.assumptions]
    if games:
        assumptions.append(
            "A simulation is played twice. Low has nothing judged in the game with a silent seat."
        )
    low, high = (each.low for each in (replies, *games)), (each.high for each in (replies, *games, *games))
    return CostEstimate(total(low), total(high), assumptions)


def _cases(batch: Batch) -> Iterator[tuple[GymScenario, int, Team]]:
    if not isinstance(batch, Search):
        for target in batch.lineup.everyone:
            yield from batch.cases_led_by(target)
        return
    for scenario, (tier, size) in product(batch.scenarios, zip(TIERS, _SUPPOSED_SIZES, strict=True)):
        case = scenario.at_rung(tier, size).drawn(0)
        yield from ((case, 0, team) for team in islice(cycle(batch.lineup.teams_for([])), batch.trials))


def _replies(case: GymScenario) -> tuple[int, int]:
    """The fewest and the most that one agent is asked for."""
    turns = len(case.turns) + 1
    return (
        (2 * turns, (case.setup.max_calls + 1) * turns) if case.setup.tools or case.roles else (turns, turns)
    )


def _judged_replies(case: GymScenario) -> int:
    checks = case.verification
    return sum(
        any(isinstance(each, str) for each in (*part.criteria, *checks.every_reply))
        or (part.expects_output and isinstance(part.expected_output, str))
        for part in (checks, *case.turns)
    )
