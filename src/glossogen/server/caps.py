"""Whatever a request spends is capped: as it asks, or else at the server's ceiling."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, Field

from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers.prices import has_price
from glossogen.runs.options import RunOptions
from glossogen.server.site import Site
from glossogen.support.errors import InputError


class SpendingRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    max_cost: float | None = Field(None, gt=0, description="US dollars. By default, the server's ceiling.")
    max_tokens: int | None = Field(None, gt=0, description="The cap of a model whose price is unknown.")
    prices: list[str] = Field([], description="[MODEL=]IN/OUT per million tokens, where none is known.")


def capped_limits(
    site: Site, request: SpendingRequest, called: Iterable[ModelRef], own_model: str
) -> RunLimits:
    """Dollars cap work that has any price, and tokens cap work with a model whose price we do not know."""
    problems = [
        f"{name} is above this server's ceiling of {getattr(site, name):,}, "
        f"which serve --{name.replace('_', '-')} sets."
        for name in ("max_cost", "max_tokens")
        if (getattr(request, name) or 0) > getattr(site, name)
    ]
    models = {each for each in called if each.is_model}
    listed = {each for each in models if has_price(each, {})}
    by_tokens_alone = models and not listed and not request.prices
    limits = RunOptions(
        max_cost=request.max_cost or (None if by_tokens_alone else site.max_cost),
        max_tokens=request.max_tokens or (site.max_tokens if models - listed else None),
        prices=request.prices,
    ).limits(RunLimits(), own_model, problems)
    repriced = sorted({each.model for each in listed} & set(limits.prices))
    problems += [f"{model} has a known price, and the cap is counted in that." for model in repriced]
    if problems:
        raise InputError(*problems)
    return limits
