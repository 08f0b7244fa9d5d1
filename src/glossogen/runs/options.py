"""What a user asks for when starting or resuming a run. None means that it was not given."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from glossogen.catalog.config import Config, apply_overrides, set_knobs
from glossogen.models.values import Price, RunLimits

_ABOVE_ZERO = ("max_agent_turns", "max_cost", "max_tokens", "request_timeout")


@dataclass(frozen=True)
class RunOptions:
    scenario: str | None = None
    config: str | None = None
    overrides: Sequence[str] = ()
    model: str | None = None
    provider: str | None = None
    labels: Sequence[str] = ()
    max_agent_turns: int | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    patience: float | None = None
    request_timeout: float | None = None
    prices: Sequence[str] = ()
    knobs: Mapping[str, object] = field(default_factory=dict)
    """Overrides as values, whereas `overrides` holds them as typed. A dotted name sets a nested knob."""
    merge_knobs: bool = True
    """Whether a mapping in `knobs` is merged into the one that it changes, or takes its place."""

    def apply_to(self, config: Config) -> None:
        apply_overrides(config, self.overrides)
        for name in () if self.merge_knobs else self.knobs:
            config.values.pop(name, None)
        set_knobs(config, self.knobs)

    def limits(self, base: RunLimits, own_model: str, problems: list[str]) -> RunLimits:
        """`base`, changed as asked. A price that names no model is for `own_model`."""
        changes: dict[str, object] = {}
        for name in (*_ABOVE_ZERO, "patience"):
            if (value := getattr(self, name)) is None:
                continue
            if not 0 <= value < 2**63 or (value == 0 and name in _ABOVE_ZERO):
                problems.append(f"--{name.replace('_', '-')} is {value}: expected a finite number above 0.")
            changes[name] = value
        prices = dict(base.prices)
        for text in self.prices:
            model, _, amounts = text.rpartition("=")
            if price := _read_price(amounts):
                prices[model or own_model] = price
            else:
                problems.append(
                    f"--price is {text!r}: expected [MODEL=]IN/OUT[/CACHE_READ[/CACHE_WRITE]] "
                    "in US dollars per million tokens, such as 0.5/1.5."
                )
        return base.model_copy(update=changes | {"prices": prices})


def _read_price(text: str) -> Price | None:
    try:
        amounts = [float(amount) for amount in text.split("/")]
    except ValueError:
        return None
    if 2 <= len(amounts) <= 4 and all(math.isfinite(amount) and amount >= 0 for amount in amounts):
        return Price(**dict(zip(Price.model_fields, amounts, strict=False)))
    return None
