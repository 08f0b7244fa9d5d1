"""Judges: a model with instructions, and an offline function that answers the same question."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

V_co = TypeVar("V_co", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class Judge(Generic[V_co]):
    """`template` holds a model's instructions and has no variables: the evidence follows it as quoted JSON.

    `rules` is called with the entries of `shown` and `key` as keyword arguments, in their JSON form.
    """

    template: str
    verdict: type[V_co]
    rules: Callable[..., V_co]
