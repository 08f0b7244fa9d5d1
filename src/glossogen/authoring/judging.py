"""Judges: a model with instructions, and an offline function that answers the same question."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from glossogen.authoring.knobs import BaseKnobs, JudgeKnobs

V_co = TypeVar("V_co", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class Judge(Generic[V_co]):
    """`template` holds a model's instructions and has no variables: the evidence follows it as quoted JSON.

    `rules` is called with the entries of `shown` and `key` as keyword arguments, in their JSON form.
    `revised` is a template that takes the place of the first under `judge_prompt_version=2`.
    `unknown_words` is called like `rules`, and gives the words of a submission that `rules` cannot read.
    """

    template: str
    verdict: type[V_co]
    rules: Callable[..., V_co]
    revised: str | None = None
    unknown_words: Callable[..., Iterable[str]] | None = None

    def template_for(self, knobs: BaseKnobs) -> str:
        is_revised = isinstance(knobs, JudgeKnobs) and knobs.judge_prompt_version == 2
        return self.revised if self.revised and is_revised else self.template
