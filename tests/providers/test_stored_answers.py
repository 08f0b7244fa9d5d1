"""A paid answer is read back from its cache, whatever numbers are in it or beside it."""

import asyncio
import math
from pathlib import Path

from pydantic import BaseModel

from glossogen.evaluation.calls import CallPool, Calls
from glossogen.models.values import ModelRef, RunLimits
from tests.support.wire import Reply


class Rating(BaseModel):
    score: float


def rate(evidence):
    async def ask():
        async with CallPool.under(RunLimits()) as pool:
            calls = Calls(Path(), pool, ModelRef(provider="self-hosted", model="local-model"))
            return await calls.judge("Rate it.", evidence, Rating)

    return asyncio.run(ask()).score


def test_evidence_that_holds_no_finite_number_is_paid_for_once(server):
    server.brain = lambda request: Reply(text='{"score": 1}')
    assert [rate({"mean": math.nan, "ratio": math.inf}) for _ in range(2)] == [1, 1]
    assert len(server.requests) == 1


def test_a_verdict_with_no_finite_number_is_asked_for_again(server):
    replies = iter(['{"score": NaN}', '{"score": "inf"}', '{"score": 2}'])
    server.brain = lambda request: Reply(text=next(replies))
    assert [rate({}) for _ in range(2)] == [2, 2]
    assert len(server.requests) == 3
