"""How far the messages are from English, under a language model."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from threading import Lock

from glossogen.evaluation.context import MetricContext
from glossogen.evaluation.metric import Measurement, Unavailable
from glossogen.evaluation.metrics.text import score_messages
from glossogen.evaluation.metrics.trigrams import BackoffTrigrams, SmoothedTrigrams
from glossogen.support.errors import InputError, missing_extra
from glossogen.support.storage import read_text

_INSTALL = missing_extra("metrics-ml")
_GPT2 = "openai-community/gpt2"
_WIKITEXT = ("Salesforce/wikitext", "wikitext-2-raw-v1")
_ONE_AT_A_TIME = Lock()

_Scorer = Callable[[str], float | None]
_Trainer = Callable[[Counter[str]], SmoothedTrigrams | BackoffTrigrams]


async def perplexity(context: MetricContext) -> AsyncIterator[Measurement]:
    """The mean surprisal of a token under gpt2, not exponentiated."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise Unavailable(f"needs {_INSTALL}")
    for each in await _score(context, "perplexity", "nats/token (gpt2)", _gpt2):
        yield each


async def english_ngram_surprisal(context: MetricContext) -> AsyncIterator[Measurement]:
    """The mean surprisal of a character under smoothed trigrams of lower-case English."""
    for each in await _score_trigrams(
        context, "english_ngram_surprisal", "english-trigram", SmoothedTrigrams
    ):
        yield each


async def english_ngram_backoff_surprisal(context: MetricContext) -> AsyncIterator[Measurement]:
    """The same with case, digits and punctuation, backing off to shorter contexts."""
    name = "english_ngram_backoff_surprisal"
    for each in await _score_trigrams(context, name, "english-backoff-trigram", BackoffTrigrams):
        yield each


async def _score(
    context: MetricContext, name: str, unit: str, load: Callable[[], _Scorer]
) -> list[Measurement]:
    """Score in a thread, so that judges' calls go on. Runs take turns, and share one loaded model."""

    def score() -> list[Measurement]:
        with _ONE_AT_A_TIME:
            return list(score_messages(context.run, name, unit, lambda text: load()(text)))

    return await asyncio.to_thread(score)


async def _score_trigrams(context: MetricContext, name: str, unit: str, kind: _Trainer) -> list[Measurement]:
    path = context.options.corpus
    if path is None and not find_spec("datasets"):
        raise Unavailable(f"needs --corpus, or {_INSTALL}")
    corpus = (path.resolve(), path.stat().st_mtime_ns) if path else None
    measurements = await _score(context, name, f"nats/char ({unit})", lambda: _train(kind, corpus))
    for each in measurements:
        each.summary += f" Trained on {path.name if path else _WIKITEXT[1]}."
    return measurements


@lru_cache(maxsize=2)
def _train(kind: _Trainer, corpus: tuple[Path, int] | None) -> _Scorer:
    """`corpus` is a file and the time of its last change."""
    model = kind(Counter((read_text(corpus[0]) if corpus else _wikitext()).split()))
    if not model.counts:
        raise InputError("--corpus holds no English words to train on.")
    return model.surprisal


def _wikitext() -> str:
    from datasets import load_dataset

    try:
        return "\n".join(load_dataset(*_WIKITEXT, split="train")["text"])
    except Exception as error:  # The hub's clients share no base class.
        raise Unavailable(
            f"{_WIKITEXT[1]} could not be loaded ({type(error).__name__}). Give a text file with --corpus."
        ) from error


@cache
def _gpt2() -> _Scorer:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(_GPT2)
        model = AutoModelForCausalLM.from_pretrained(_GPT2).eval()
    except OSError as error:
        raise Unavailable(f"{_GPT2} could not be loaded: {error}") from error
    window = model.config.n_positions

    def surprisal(text: str) -> float | None:
        """The first token has no context, and is not scored. Each window starts on the last one's end."""
        tokens = torch.tensor(tokenizer(text)["input_ids"])
        costs: list[float] = []
        with torch.inference_mode():
            for start in range(0, len(tokens) - 1, window - 1):
                piece = tokens[start : start + window]
                logits = model(piece[None]).logits[0, :-1]
                costs += torch.nn.functional.cross_entropy(logits, piece[1:], reduction="none").tolist()
        return fmean(costs) if costs else None

    return surprisal
