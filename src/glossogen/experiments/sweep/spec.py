"""The sweep file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError

from glossogen.authoring.knobs import KnobGroup
from glossogen.catalog.text_files import with_files_read
from glossogen.models.model_settings import with_headers_withheld
from glossogen.models.values import MODEL_PROVIDERS
from glossogen.support.documents import Document, plain_value, read_document
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.validation import explain

FORK_AXIS = "fork."


class ForkSpec(KnobGroup):
    """The newcomer in the seat `replace` is the sweep's model. With no seat, the team plays on as it was."""

    of: str
    round_start: int | None = None
    rounds_after: int | None = None
    replace: str | None = None
    visible_channels: list[str] | None = None
    history_from_round: int | None = None


class JudgeSpec(KnobGroup):
    provider: str
    model: str


class SweepSpec(KnobGroup):
    name: str = Field(pattern=r"^\w[\w.-]*$", max_length=80)
    scenario: str | None = None
    config: str | None = None
    provider: str | None = None
    model: str | None = None
    knobs: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    seeds: list[Any] | None = Field(default=None, min_length=1)
    replicas: PositiveInt = 1
    fork: ForkSpec | None = None
    metrics: list[str] = Field(default=["round_success"], min_length=1)
    judge: JudgeSpec | None = None
    probe_replicas: PositiveInt | None = None
    labels: list[str] = []
    concurrency: PositiveInt = 32
    processes: PositiveInt | None = None
    requests_in_flight: dict[str, PositiveInt] = {}
    max_agent_turns: PositiveInt | None = None
    patience: float | None = Field(default=None, ge=0)
    request_timeout: PositiveFloat | None = None


def read_spec(source: Path | Mapping[str, Any]) -> tuple[SweepSpec, Document]:
    """Raises `InputError`, with the line of each fault."""
    name = "the sweep"
    document = (
        read_document(source) if isinstance(source, Path) else Document(name, plain_value(name, dict(source)))
    )
    if not isinstance(document.data, dict):
        raise InputError(f"{document.name}: expected settings with their values, such as name: noise.")
    document.data.pop("$schema", None)
    data = with_files_read(document.data, source.parent if isinstance(source, Path) else Path())
    try:
        spec = SweepSpec.model_validate(with_headers_withheld(data))
    except ValidationError as error:
        raise InputError(
            *(explain(fault, SweepSpec, document.place, "setting") for fault in error.errors())
        ) from error
    if problems := [f"{document.place(at)}: {problem}" for at, problem in _conflicts(spec)]:
        raise InputError(*problems)
    return spec, document


def _conflicts(spec: SweepSpec) -> Iterator[tuple[tuple[str, ...], str]]:
    for name in spec.grid:
        if name in spec.knobs:
            yield ("grid", name), f"{name} is in both knobs and grid. Keep one."
        if name.startswith(FORK_AXIS):
            axes = [FORK_AXIS + each for each in ForkSpec.model_fields if each != "of"]
            if not spec.fork:
                yield ("grid", name), f"{name} needs a fork section."
            elif name not in axes:
                yield ("grid", name), unknown_name("axis", name, axes)
    if "seed" in spec.grid or ("seed" in spec.knobs and spec.seeds):
        yield (
            ("grid" if "seed" in spec.grid else "knobs", "seed"),
            "list the seeds under seeds, and only there.",
        )
    for provider in spec.requests_in_flight:
        if provider not in MODEL_PROVIDERS:
            yield ("requests_in_flight", provider), unknown_name("provider", provider, MODEL_PROVIDERS)
    if spec.fork:
        for name in ("config", "seeds"):
            if getattr(spec, name) or name in spec.grid:
                yield (name,), f"a fork takes its {name} from its source. Remove it."
        if spec.fork.round_start is None and "fork.round_start" not in spec.grid:
            yield ("fork",), "fork.round_start is missing."
        if (spec.model or "model" in spec.grid) and not (spec.fork.replace or "fork.replace" in spec.grid):
            yield ("fork",), "in a fork, model is the newcomer's. Name its seat in fork.replace."
    else:
        for name in ("scenario", "config"):
            if not (getattr(spec, name) or name in spec.grid):
                yield (), f"{name} is missing."
