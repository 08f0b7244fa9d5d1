"""The arguments of `glossogen evaluate`, `ontology` and `rejudge`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from glossogen.cli.flags import Json, Prices, RunDir, RunsDir

commands = Typer()

JudgeModel = Annotated[str | None, Option(metavar="NAME", help="The judge's model.")]
JudgeProvider = Annotated[
    str | None, Option(metavar="NAME", help="anthropic, openai, google-gla, ollama or self-hosted.")
]
Concurrency = Annotated[int, Option(metavar="N", min=1, help="The most model calls in flight at once.")]
Patience = Annotated[
    float | None, Option(metavar="SECONDS", help="How long a failing call is retried. [default: 600]")
]
RequestTimeout = Annotated[
    float | None, Option(metavar="SECONDS", help="How long one attempt may take. [default: 300]")
]


@commands.command()
def evaluate(
    metrics: Annotated[
        str,
        Option(metavar="A,B", help="Names, separated by commas, or 'all'. See docs/metrics.md."),
    ],
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[SCENARIO] [DIR]...",
            help="Each DIR is a run, or a folder of runs. With SCENARIO, only its runs are scored.",
        ),
    ] = None,
    run_dir: Annotated[
        list[Path] | None,
        Option("--run-dir", "--runs-dir", metavar="DIR", help="The same as DIR. Repeatable."),
    ] = None,
    model: JudgeModel = None,
    provider: JudgeProvider = None,
    reasoning_effort: Annotated[
        Literal["low", "medium", "high"] | None, Option(help="How hard the judge thinks.")
    ] = None,
    probe_replicas: Annotated[
        int | None, Option(metavar="N", help="Probe the agents' own models, N times a question.")
    ] = None,
    probe_round: Annotated[
        int | None, Option(metavar="R", help="Probe agents as they were before this round.")
    ] = None,
    ontology_path: Annotated[
        Path | None, Option(metavar="FILE", help="The categories to look for. [default: the newest]")
    ] = None,
    corpus: Annotated[
        Path | None, Option(metavar="FILE", help="Text to train the trigram metrics on. [default: wikitext]")
    ] = None,
    price: Prices = None,
    concurrency: Concurrency = 8,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    inference_provider: Annotated[str | None, Option(hidden=True)] = None,
    knobs: Annotated[str | None, Option(hidden=True)] = None,
    as_json: Json = False,
) -> None:
    """Score recorded runs."""
    from glossogen.cli import scoring
    from glossogen.cli.calling import call_pool
    from glossogen.cli.output import say
    from glossogen.evaluation.context import MetricRunOptions

    if knobs:
        say("--knobs is not used: a run's knobs are in its log.", "yellow", stderr=True)
    request = scoring.Request(
        metric_names=[name for name in map(str.strip, metrics.split(",")) if name],
        model=model,
        provider_name=provider,
        inference_provider=inference_provider,
        reasoning_effort=reasoning_effort,
        options=MetricRunOptions(probe_round, probe_replicas, ontology_path, corpus),
        pool=call_pool(model, price, concurrency, patience, request_timeout),
    )
    scoring.score(scoring.select_runs(words or [], run_dir or []), request, as_json=as_json)


@commands.command()
def ontology(
    scenario: Annotated[str, Argument(help="The scenario whose runs were coded.")],
    model: JudgeModel = None,
    provider: JudgeProvider = None,
    runs_dir: RunsDir = Path("runs"),
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write it. [default: in the scenario's _ontology]")
    ] = None,
    price: Prices = None,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    as_json: Json = False,
) -> None:
    """Merge the labels of open coding into one list of categories."""
    from glossogen.cli import judging
    from glossogen.cli.calling import call_pool

    pool = call_pool(model, price, 1, patience, request_timeout)
    judging.make_ontology(runs_dir / scenario, model, provider, pool, out, as_json=as_json)


@commands.command()
def rejudge(
    run_dir: RunDir,
    model: JudgeModel = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="A model's provider, or rules for the offline judge.")
    ] = None,
    instructions: Annotated[
        Path | None, Option(metavar="FILE", help="Text for the judge to follow. [default: as recorded]")
    ] = None,
    price: Prices = None,
    concurrency: Concurrency = 8,
    patience: Patience = None,
    request_timeout: RequestTimeout = None,
    as_json: Json = False,
) -> None:
    """Put a run's submissions to another judge, and compare verdicts."""
    from glossogen.cli import judging
    from glossogen.cli.calling import call_pool

    pool = call_pool(model, price, concurrency, patience, request_timeout)
    judging.compare_judges(run_dir, model, provider, pool, instructions, as_json=as_json)
