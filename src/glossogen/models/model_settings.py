"""How a model is asked: its sampling, its thinking, and whatever else goes with each request."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_serializer,
)
from pydantic_core import PydanticCustomError

from glossogen.support.validation import NOT_A_NUMBER, read_boolean_as_number

EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")
SAMPLING = ("temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty", "logit_bias")
DELIVERY = ("max_tokens", "timeout", "thinking_summary", "extra_headers")
"""Changing these does not make a run a different experiment, so they may change when it is resumed."""

DEFAULT_MAX_TOKENS = 16_384

HEADER_PREFIX = "$GLOSSOGEN_HEADER_"
_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
_OUR_OWN_FIELDS = {"model", "messages", "input", "system", "instructions", "tools", "tool_choice", "stream"}

Thinking = bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"]
_Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class ModelSettings(BaseModel):
    """A field that is not set is neither sent nor logged."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    thinking: Thinking | None = Field(default=None, description="Whether the model reasons, or how hard.")
    thinking_summary: bool | None = Field(default=None, description="Ask for the reasoning to be shown.")
    max_tokens: _Whole | None = Field(
        default=None, gt=0, description="The most tokens in one reply, thinking included."
    )
    temperature: float | None = Field(default=None, ge=0, description="How random the sampling is.")
    top_p: float | None = Field(default=None, ge=0, le=1, description="Sample from this much probability.")
    top_k: _Whole | None = Field(default=None, description="Sample from this many tokens.")
    seed: _Whole | None = Field(default=None, description="The sampler's seed. It does not fix the cases.")
    presence_penalty: float | None = Field(default=None, description="Penalise tokens that have appeared.")
    frequency_penalty: float | None = Field(
        default=None, description="Penalise tokens by how often they have."
    )
    logit_bias: dict[str, _Whole] | None = Field(default=None, description="A bias for each token id.")
    stop_sequences: list[str] | None = Field(default=None, description="Texts at which a reply stops.")
    service_tier: Literal["auto", "default", "flex", "priority"] | None = Field(
        default=None, description="The provider's tier of speed and price."
    )
    timeout: float | None = Field(default=None, gt=0, description="Seconds to wait for one request.")
    parallel_tool_calls: bool | None = Field(default=None, description="Allow several calls in one reply.")
    extra_body: dict[str, Any] | None = Field(default=None, description="More fields for each request.")
    extra_headers: dict[str, str] | None = Field(
        default=None, description="More headers for each request. Their values are never logged."
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _keep_true_from_becoming_one(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        validated = validate(value)
        if read_boolean_as_number(value, validated):
            raise ValueError(NOT_A_NUMBER)
        return None if validated in ({}, []) else validated

    @field_validator("thinking", mode="before")
    @classmethod
    def _name_every_choice(cls, value: object) -> object:
        """Pydantic would report the two halves of the union as two mistakes."""
        if not (isinstance(value, bool | None) or value in EFFORTS):
            raise PydanticCustomError("thinking", f"expected true, false, or one of {', '.join(EFFORTS)}")
        return value

    @field_validator("extra_body")
    @classmethod
    def _leave_the_conversation_alone(cls, body: dict[str, Any] | None) -> dict[str, Any] | None:
        if taken := sorted(_OUR_OWN_FIELDS.intersection(body or ())):
            raise ValueError(f"it cannot set {', '.join(taken)}: the log would not say what was sent")
        return body

    @field_validator("extra_headers")
    @classmethod
    def _withhold_values(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        return {name: _withheld(name, value) for name, value in headers.items()} if headers else None

    @model_serializer(mode="wrap")
    def _leave_out_what_is_unset(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """A return annotation here would replace the fields in the JSON schema, so there is none."""
        return {name: value for name, value in dump(self).items() if value is not None}

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def __bool__(self) -> bool:
        return bool(self.given)

    def __str__(self) -> str:
        shown = (
            f"{name}={str(value).lower() if isinstance(value, bool) else value}"
            for name, value in self.given.items()
        )
        return ", ".join(shown)

    def changed(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


def with_headers_withheld(written: Any, path: str = "") -> Any:
    """Knobs as a user wrote them, dotted or nested, with a variable's name for each header's value."""
    if isinstance(written, list):
        return [with_headers_withheld(item, path) for item in written]
    if isinstance(written, dict):
        return {key: with_headers_withheld(item, f"{path}.{key}") for key, item in written.items()}
    above, _, name = path.rpartition(".")
    if above.endswith(".extra_headers") and isinstance(written, str):
        with suppress(ValueError):  # Validating the knobs reports it, with its place.
            return _withheld(name, written)
    return written


def _withheld(name: str, value: str) -> str:
    """Moves a header's value to the environment, where keys are, and returns the name of its variable.

    Knobs are logged, shown and exported in many places. None of them can then leak the value.
    """
    if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable() and value.strip()):
        raise ValueError(f"{name[:40]!r} needs a plain name, and a value of printable ASCII")
    if value.startswith(HEADER_PREFIX):
        return value
    reference = HEADER_PREFIX + sha256(f"{name}:{value}".encode()).hexdigest()[:6].upper()
    os.environ[reference[1:]] = value
    return reference


NO_SETTINGS = ModelSettings.model_construct()
