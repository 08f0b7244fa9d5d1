"""What tokens cost. An unknown price gives an unknown cost, never zero."""

from collections.abc import Iterable, Iterator, Mapping

from glossogen.models.provider_registry import PROVIDERS
from glossogen.models.values import ModelRef, Price, RunLimits, Usage


def cost_of(ref: ModelRef, usage: Usage, prices: Mapping[str, Price]) -> float | None:
    """A price that the user gave comes first."""
    if price := prices.get(ref.model):
        return price.of(usage)
    if not (ref.is_model and (listed_as := PROVIDERS[ref.provider].listed_as)):
        return None
    import genai_prices

    cached = usage.cache_read_input_tokens + usage.cache_creation_input_tokens
    tokens = genai_prices.Usage(
        input_tokens=max(usage.input_tokens, cached),
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_input_tokens,
        cache_write_tokens=usage.cache_creation_input_tokens,
    )
    try:
        return float(genai_prices.calc_price(tokens, ref.model, provider_id=listed_as).total_price)
    except LookupError:
        return None


def has_price(ref: ModelRef, prices: Mapping[str, Price]) -> bool:
    return cost_of(ref, Usage(), prices) is not None


def _reports_cost(ref: ModelRef) -> bool:
    return ref.is_model and PROVIDERS[ref.provider].dialect.is_router


def missing_prices(models: Iterable[ModelRef], limits: RunLimits) -> Iterator[str]:
    """A cap on cost cannot count a model whose price is unknown."""
    for ref in dict.fromkeys(models) if limits.max_cost is not None else ():
        if not (has_price(ref, limits.prices) or _reports_cost(ref)):
            yield f"--max-cost needs a price: add --price {ref.model}=IN/OUT (USD per million tokens)."
