"""Three readers of criteria that are written as sentences: a judge, a local NLI model, and keywords."""

import asyncio
import re
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from threading import Lock
from typing import Any, Protocol

from pydantic import BaseModel

from glossogen.authoring.templates import render
from glossogen.gym.calls import Meter
from glossogen.gym.scenario import PROMPTS
from glossogen.gym.trial import Finding
from glossogen.models.conversation import Completion
from glossogen.models.values import Bill, ModelRef
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Models
from glossogen.providers.verdicts import judge_max_tokens, read_verdict, verdict_prompt

BY_KEYWORDS = "keywords"
UNSURE = "the judge is unsure"

_NLI_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
_NLI_CONFIDENCE = 0.9

_NLI_WINDOW = 512
_JUDGE_PATIENCE = 120.0
_PROHIBITION = re.compile(r"\s*(?:(?:must|should|do) ?n[o']t|(?:must )?never)\b", re.IGNORECASE)
_KEYWORD = re.compile(r"\w{4,}|\d+")
_FILLER = re.compile("must|should|reply|answer|agent|that|this|with|does|from|have|says|which|what|about")


class Reader(Protocol):
    judge: ModelRef | None = None

    async def read(
        self, task: str, reply: str, sentences: Sequence[str], charges: list[Bill]
    ) -> list[Finding]:
        """One finding for each sentence. Raises `NoVerdictError`."""


def best_reader(judge: ModelRef | None, models: Models) -> Reader:
    if judge:
        return _JudgeReader(judge, models)
    return NliReader() if find_spec("transformers") and find_spec("torch") else KeywordReader()


class Ruling(BaseModel):
    number: int
    reason: str
    met: bool
    confident: bool


class Rulings(BaseModel):
    rulings: list[Ruling]


class _JudgeReader(Reader):
    """One call rules on all the sentences of a trial."""

    def __init__(self, judge: ModelRef, models: Models) -> None:
        self.judge = judge
        self._model = models.get(judge)
        self._limits = models.limits.model_copy(update={"patience": _JUDGE_PATIENCE})
        self._max_tokens = judge_max_tokens(models.environment)

    async def read(
        self, task: str, reply: str, sentences: Sequence[str], charges: list[Bill]
    ) -> list[Finding]:
        numbered = dict(enumerate(sentences, 1))

        def one_for_each(completion: Completion) -> list[Ruling]:
            rulings = sorted(read_verdict(Rulings, completion).rulings, key=lambda ruling: ruling.number)
            if [ruling.number for ruling in rulings] != list(numbered):
                raise CallFailed(Fault.UNUSABLE_REPLY, "it does not rule once on each criterion")
            return rulings

        evidence = {"task": task, "reply": reply, "criteria": numbered}
        prompt = verdict_prompt(render(PROMPTS, ["judge.jinja"], {}), evidence, Rulings, self._max_tokens)
        return [
            Finding(
                criterion=numbered[ruling.number],
                passed=ruling.met if ruling.confident else None,
                reason=ruling.reason if ruling.confident else f"{UNSURE}: {ruling.reason}",
                by=str(self.judge),
            )
            for ruling in await Meter(charges).call(self._model, prompt, one_for_each, self._limits)
        ]


class KeywordReader(Reader):
    """Words cannot tell "will" from "will not", so it only gives a reviewer a hint."""

    async def read(
        self, task: str, reply: str, sentences: Sequence[str], charges: list[Bill]
    ) -> list[Finding]:
        return [self._look_for(sentence, reply.casefold()) for sentence in sentences]

    def _look_for(self, sentence: str, reply: str) -> Finding:
        words = [
            word
            for word in dict.fromkeys(_KEYWORD.findall(sentence.casefold()))
            if not _FILLER.fullmatch(word)
        ]
        found = [word for word in words if word[:5] in reply]
        reason = f"{len(found)} of {len(words)} keywords appear" + (f": {', '.join(found)}" if found else "")
        return Finding(criterion=sentence, passed=None, reason=reason, by=BY_KEYWORDS)


class NliReader(Reader):
    """Passes a sentence that the reply entails, and fails one that it contradicts."""

    def __init__(self) -> None:
        self._one_at_a_time = Lock()

    async def read(
        self, task: str, reply: str, sentences: Sequence[str], charges: list[Bill]
    ) -> list[Finding]:
        return [await asyncio.to_thread(self._infer, reply, sentence) for sentence in sentences]

    @cached_property
    def _classifier(self) -> Any:
        """The pipeline, or the error that loading it gave, so that a failed download is not tried again."""
        try:
            from transformers import logging, pipeline

            logging.set_verbosity_error()
            logging.disable_progress_bar()
            return pipeline("text-classification", model=_NLI_MODEL, device="cpu", top_k=None)
        except Exception as error:
            return error

    def _infer(self, reply: str, sentence: str) -> Finding:
        with self._one_at_a_time:
            passed, reason = self._classify(reply, sentence)
        return Finding(criterion=sentence, passed=passed, reason=reason, by=_NLI_MODEL)

    def _classify(self, reply: str, sentence: str) -> tuple[bool | None, str]:
        if _PROHIBITION.match(sentence):  # It confidently finds these contradicted by replies that obey them.
            return None, "the NLI model cannot judge a prohibition"
        if isinstance(classifier := self._classifier, Exception):
            return None, f"the NLI model cannot be loaded: {str(classifier)[:200]}"
        if len(classifier.tokenizer(reply, sentence)["input_ids"]) > _NLI_WINDOW:
            return None, "the reply is longer than the NLI model can read"
        if any(letter.isalpha() and ord(letter) > 0x24F for letter in reply + sentence):
            return None, "the NLI model reads only English"
        (scores,) = classifier([{"text": reply, "text_pair": sentence}])
        best = max(scores, key=lambda each: each["score"])
        verdict = {"entailment": True, "contradiction": False}.get(best["label"])
        return verdict if best["score"] >= _NLI_CONFIDENCE else None, f"{best['label']}, {best['score']:.2f}"
