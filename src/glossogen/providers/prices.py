"""What tokens cost. An unknown price gives an unknown cost, never zero."""

from collections.abc import Iterable, Iterator, Mapping

from glossogen.models.values import ModelRef, Price, RunLimits, Usage

_LISTED_AS = {"anthropic": "anthropic", "openai": "openai", "google-gla": "google"}


def cost_of(ref: ModelRef, usage: Usage, prices: Mapping[str, Price]) -> float | None:
    """A price that the user gave comes first, and makes no allowance for caching."""
    if price := prices.get(ref.model):
        return price.of(usage)
    if ref.provider not in _LISTED_AS:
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
        return float(
            genai_prices.calc_price(tokens, ref.model, provider_id=_LISTED_AS[ref.provider]).total_price
        )
    except LookupError:
        return None


def has_price(ref: ModelRef, prices: Mapping[str, Price]) -> bool:
    return cost_of(ref, Usage(), prices) is not None


def missing_prices(models: Iterable[ModelRef], limits: RunLimits) -> Iterator[str]:
    """A cap on cost cannot count a model whose price is unknown."""
    for ref in dict.fromkeys(models) if limits.max_cost is not None else ():
        if not has_price(ref, limits.prices):
            yield f"--max-cost needs a price: add --price {ref.model}=IN/OUT (USD per million tokens)."
