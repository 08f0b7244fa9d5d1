"""`glossogen ask`."""

import os
from dataclasses import replace
from itertools import product
from pathlib import Path
from textwrap import indent
from typing import Annotated

from typer import Argument, Option

from glossogen.cli.shared.flags import (
    Concurrency,
    DryRun,
    Json,
    MaxCost,
    MaxTokens,
    Patience,
    Prices,
    RequestTimeout,
    RunDir,
)
from glossogen.cli.shared.judges import finish_calls, reachable_judge
from glossogen.cli.shared.output import print_json, say
from glossogen.cli.shared.spending import call_pool
from glossogen.evaluation.calls import Calls, each_answer
from glossogen.evaluation.questioning import FrozenAgent
from glossogen.journal.conversation import require_cutoff
from glossogen.journal.reader import read_run
from glossogen.support.documents import without_fence
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.text import without_surrogates
from glossogen.support.user_files import read_as, read_prompt

_ANSWERS_FOLDER = ".asked"


def ask(
    run_dir: RunDir,
    agent_id: Annotated[str, Option(metavar="SEAT", help="The seat to question.")],
    question: Annotated[str | None, Argument(metavar="[QUESTION]", show_default=False)] = None,
    questions: Annotated[
        Path | None, Option(metavar="FILE", help="One question a line, or a list in JSON or YAML.")
    ] = None,
    before_round: Annotated[
        int | None, Option("--round", metavar="R", help="Keep only its history before this round.")
    ] = None,
    replicas: Annotated[int, Option(metavar="N", min=1, max=1000, help="Answers to each question.")] = 1,
    model: Annotated[
        str | None, Option(metavar="NAME", help="Give the history to this model. [default: the seat's own]")
    ] = None,
    provider: Annotated[str | None, Option(metavar="NAME", help="That model's provider.")] = None,
    runs_dir: Annotated[
        Path, Option(metavar="DIR", help=f"Answers are cached in {_ANSWERS_FOLDER}/ here.")
    ] = Path("runs"),
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    concurrency: Concurrency = 8,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    as_json: Json = False,
) -> None:
    arguments, texts, run = locals(), _questions(question, questions), read_run(run_dir)
    require_cutoff(run, before_round)
    agent = FrozenAgent.of(run, agent_id, before_round)
    if bool(model) != bool(provider):
        raise InputError("another model is named by both --model and --provider.")
    if not (model or agent.player.is_model):
        raise InputError(
            f"{agent_id} was played by {agent.player}, which cannot be asked. "
            "To give its history to a model, add --model and --provider."
        )
    model, provider = model or agent.player.model, provider or agent.player.provider
    pool = call_pool(arguments | {"model": model})
    agent = replace(agent, player=reachable_judge(model, provider, pool))
    calls = Calls(runs_dir / _ANSWERS_FOLDER, pool)
    if not dry_run:
        _make_writable(calls.folder)
    asked = list(product(texts, range(replicas)))
    asking = each_answer(agent.ask(calls, text, replica) for text, replica in asked)
    answers = finish_calls(asking, calls, as_json=as_json)
    rows = [
        {"question": text, "replica": replica, "answer": answer}
        for (text, replica), answer in zip(asked, answers, strict=True)
    ]
    if as_json:
        about = {"run_id": run.started.run_id, "agent_id": agent_id, "before_round": before_round}
        print_json(about | agent.player.model_dump() | {"answers": rows, "cost_usd": calls.spend.cost})
    elif len(answers) == 1:
        say(answers[0] or "")
    else:
        for (text, replica), answer in zip(asked, answers, strict=True):
            if not replica:
                say(text, "bold")
            say(indent(answer or "(no usable answer)", "  ") + "\n")
    if missing := answers.count(None):
        raise NoVerdictError(f"{missing} got no usable answer. Run this again to ask for those.")


def _questions(question: str | None, path: Path | None) -> list[str]:
    if (question is None) == (path is None):
        raise InputError("give one question, or a file of them with --questions, and not both.")
    if path is None:
        texts = [without_surrogates(question or "")]
    elif path.suffix.lower() in (".json", ".yaml", ".yml"):
        texts = read_as(list[str], path)
    else:
        texts = without_fence(read_prompt(path)).splitlines()
    if not (texts := list(dict.fromkeys(text.strip() for text in texts if text.strip()))):
        raise InputError(f"{path}: it holds no question." if path else "the question is empty.")
    return texts


def _make_writable(folder: Path) -> None:
    """Nothing is paid for that could not be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--runs-dir: cannot make the folder {folder}: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"--runs-dir: answers cannot be kept in {folder}.")
