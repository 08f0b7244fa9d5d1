"""Whatever a request spends is capped: as it asks, or else at the server's ceiling."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field

from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers.prices import has_price
from glossogen.runs.options import RunOptions
from glossogen.server.site import Conflict, Site
from glossogen.support.errors import InputError


class SpendingRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    max_cost: float | None = Field(None, gt=0, description="US dollars. By default, the server's ceiling.")
    max_tokens: int | None = Field(None, gt=0, description="The cap of a model whose price is unknown.")
    prices: list[str] = Field([], description="[MODEL=]IN/OUT per million tokens, where none is known.")


def capped_limits(
    site: Site,
    request: SpendingRequest,
    called: Iterable[ModelRef],
    own_model: str,
    earlier: RunLimits | None = None,
) -> RunLimits:
    """Dollars cap work that has any price, and tokens cap work with a model whose price we do not know.

    A run that is resumed or forked keeps its `earlier` prices, and its caps if they are under the ceilings.
    """
    earlier = earlier or RunLimits()
    problems = [
        f"--{name.replace('_', '-')} is above this server's ceiling of {getattr(site, name):,}."
        for name in ("max_cost", "max_tokens")
        if (getattr(request, name) or 0) > getattr(site, name)
    ]
    models = {each for each in called if each.is_model}
    listed = {each for each in models if has_price(each, {})}
    # The cap over everything is in dollars, so under it every model needs a price.
    by_tokens_alone = models and not (listed or request.prices or earlier.prices or site.total_cap)
    usual_cost = min(earlier.max_cost or site.max_cost, site.max_cost)
    usual_tokens = min(earlier.max_tokens or site.max_tokens, site.max_tokens)
    limits = RunOptions(
        max_cost=request.max_cost or (None if by_tokens_alone else usual_cost),
        max_tokens=request.max_tokens or (usual_tokens if models - listed else None),
        prices=request.prices,
    ).limits(earlier, own_model, problems)
    repriced = {name for name, price in limits.prices.items() if price != earlier.prices.get(name)}
    problems += [
        f"{model} has a known price, and the cap is counted in that."
        for model in sorted({each.model for each in listed} & repriced)
    ]
    if problems:
        raise InputError(*problems)
    if models and site.total_cap and (reason := site.total_cap.reached):
        raise Conflict(reason)
    return limits
