"""Judges. Each has instructions for a model, and an offline function that answers the same question."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from glossogen.authoring.knobs import BaseKnobs, JudgeKnobs

V_co = TypeVar("V_co", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class Judge(Generic[V_co]):
    """A question that a scenario asks with `await self.judge(judge, shown, key)`.

    `template` names the file with a model's instructions. It has no variables: the model gets `shown` after
    it, as quoted JSON, and answers with a `verdict`. `revised` names a template that is used instead when
    `judge_prompt_version` is 2.

    `rules` gives the verdict offline. It is called with the entries of `shown` and `key` as keyword
    arguments, in their JSON form. `unknown_words` is called in the same way, and returns the words of a
    submission that `rules` cannot read.
    """

    template: str
    verdict: type[V_co]
    rules: Callable[..., V_co]
    revised: str | None = None
    unknown_words: Callable[..., Iterable[str]] | None = None

    def template_for(self, knobs: BaseKnobs) -> str:
        """The name of the template that a model judge gets under these knobs."""
        is_revised = isinstance(knobs, JudgeKnobs) and knobs.judge_prompt_version == 2
        return self.revised if self.revised and is_revised else self.template
