"""What a batch of trials would cost."""

from glossogen.gym.batch import Batch
from glossogen.gym.simulation import plan_game
from glossogen.gym.targets.model import ModelTarget
from glossogen.models.values import ModelRef
from glossogen.providers.projection import CostEstimate, estimate_requests, total
from glossogen.runs.estimate import estimate_cost
from glossogen.support.text import count_tokens

_JUDGE_OVERHEAD = 700
"""The tokens of a judge's instructions, and of the reply that it reads."""


def estimate_batch(batch: Batch) -> CostEstimate:
    models, judge = batch.lineup.models, batch.reader.judge
    requests: list[tuple[ModelRef, int]] = []
    games: list[CostEstimate] = []
    for scenario, seed in batch.cases():
        case, game = scenario.drawn(seed), scenario.verification.simulation
        tokens = count_tokens(case.task)
        for target in batch.lineup.targets:
            if game:
                plan = plan_game(game, seed, judge, models.environment)
                plan.started.limits.prices = models.limits.prices
                if isinstance(target, ModelTarget):
                    plan.started.players[game.seat] = target.ref
                games.append(estimate_cost(plan))
                continue
            if isinstance(target, ModelTarget):
                requests.append((target.ref, tokens + count_tokens(batch.lineup.system_prompt or "")))
            if judge and any(isinstance(each, str) for each in case.verification.criteria):
                requests.append((judge, tokens + _JUDGE_OVERHEAD))
    parts = [estimate_requests(requests, models.limits.prices), *games]
    return CostEstimate(
        total(each.low for each in parts), total(each.high for each in parts), parts[0].assumptions
    )
