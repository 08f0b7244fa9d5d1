"""`glossogen sweep`."""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from glossogen.cli.shared.analysis_tables import print_analysis, shown
from glossogen.cli.shared.ctrl_c import until_stopped
from glossogen.cli.shared.flags import Json, Prices, RunsDir
from glossogen.cli.shared.output import command, print_json, print_table, say
from glossogen.cli.shared.selection import Plot, indexed
from glossogen.cli.shared.sweep_progress import ProgressView
from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.fields import short_name
from glossogen.experiments.sweep.estimate import price_sweep
from glossogen.experiments.sweep.matching import Matcher
from glossogen.experiments.sweep.outdated import why_not_go_on
from glossogen.experiments.sweep.planning import IfChanged, SweepPlan, SweepRequest, plan_sweep
from glossogen.experiments.sweep.results import conclude
from glossogen.experiments.sweep.running import run_sweep
from glossogen.models.values import RunLimits
from glossogen.providers.endpoints import read_environment, stand_in_environment
from glossogen.providers.projection import Projection, total
from glossogen.runs.driver import Stopped
from glossogen.runs.estimate import caps_below
from glossogen.runs.seat_assignment import access_problems
from glossogen.support.errors import INTERRUPTED, GlossogenError, NoVerdictError
from glossogen.support.machine import expect_no_linear_algebra
from glossogen.support.text import counted, dollars

_GO_ON = "Nothing is lost: run the sweep again to go on."


def sweep(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A sweep file: YAML, JSON or TOML.", show_default=False)
    ],
    runs_dir: RunsDir = Path("runs"),
    dry_run: Annotated[bool, Option("--dry-run", help="Check every cell, and estimate the cost.")] = False,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="Pause once the whole sweep has spent this much.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="Pause once the whole sweep has used this many.")
    ] = None,
    price: Prices = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Play on a Dask cluster: its address, or its scheduler file."),
    ] = None,
    if_changed: Annotated[
        IfChanged,
        Option(help="If the scenario or preset has changed since earlier runs: play those again, or mix."),
    ] = "stop",
    plot: Plot = None,
    as_json: Json = False,
) -> None:

    request = SweepRequest(file, runs_dir, max_cost, price or (), max_tokens, if_changed, dry_run)
    if dry_run:
        _estimate(request, as_json=as_json)
    else:
        _play(request, scheduler, plot, as_json=as_json)


def _play(request: SweepRequest, scheduler: str | None, figure: Path | None, *, as_json: bool) -> None:
    expect_no_linear_algebra()
    plan = plan_sweep(request, indexed(request.runs_dir).runs, read_environment())
    _introduce(plan)
    view, stop_requested = ProgressView(plan), asyncio.Event()
    try:
        outcome = until_stopped(
            run_sweep(plan, request, scheduler, view.show, stop_requested), stop_requested
        )
    except (KeyboardInterrupt, Stopped):
        say(f"\nInterrupted. {_GO_ON}", stderr=True)
        raise Exit(INTERRUPTED) from None
    view.clear()
    result = conclude(plan, outcome, request.runs_dir, figure)
    if as_json:
        print_json(result)
    else:
        print_analysis(result.analysis)
        say(f"Spent on this sweep so far: {dollars(result.cost_usd)}.")
        if result.figure:
            say(f"Figure: {result.figure}")
        groups = (word for name in plan.group_by for word in ("--group-by", name))
        analyze = command("analyze", "--runs-dir", request.runs_dir, "--sweep", plan.spec.name, *groups)
        say(f"Next:\n  {analyze}")
    if outcome.obstacles:
        reasons = grouped((obstacle.reason, title) for title, obstacle in outcome.obstacles)
        lines = [f"  {len(titles)}, such as {titles[0]}: {reason}" for reason, titles in reasons.items()]
        kind = (
            NoVerdictError if all(obstacle.may_pass for _, obstacle in outcome.obstacles) else GlossogenError
        )
        raise kind(
            "\n".join([f"{len(outcome.obstacles)} of {len(plan.runs)} runs stopped:", *lines[:10], _GO_ON])
        )


def _estimate(request: SweepRequest, *, as_json: bool) -> None:
    """A study can be priced before its keys are bought."""
    environment, known = read_environment(), indexed(request.runs_dir).runs
    plan = plan_sweep(request, known, stand_in_environment() | environment)
    plan.warnings += access_problems(plan.models, None, RunLimits(), environment)
    matches = Matcher(plan).match(known, only_current=request.if_changed == "restart")
    if request.if_changed == "stop" and (reason := why_not_go_on(plan, matches)):
        plan.warnings.append(reason)
    cells, assumptions = price_sweep(plan, matches, request.runs_dir)
    low, high = total(cell.low for cell in cells), total(cell.high for cell in cells)
    likely = total(cell.likely for cell in cells)
    plan.warnings += caps_below(likely, plan.limits)
    if as_json:
        print_json(
            {
                "cells": cells,
                "low": low,
                "likely": likely,
                "high": high,
                "assumptions": assumptions,
                "warnings": plan.warnings,
            }
        )
        return
    _introduce(plan)
    rows = [
        [
            ", ".join(map(shown, cell.group.values())),
            str(cell.runs),
            str(cell.finished),
            *_range(cell.low, cell.high),
            dollars(cell.likely.cost_usd),
        ]
        for cell in cells
    ]
    whole = [
        "all",
        str(len(plan.runs)),
        str(sum(cell.finished for cell in cells)),
        *_range(low, high),
        dollars(likely.cost_usd),
    ]
    headers = [
        ", ".join(map(short_name, plan.group_by)),
        "Runs",
        "Finished",
        "Model calls to come",
        "Cost to come",
        "Likely",
    ]
    print_table(headers, [*rows, whole] if plan.group_by else [whole], right=range(1, 6))
    for line in (*assumptions, "Every cell is valid. Nothing was sent, and no run was started."):
        say(line)


def _range(low: Projection, high: Projection) -> list[str]:
    ends = (f"{low.calls:,}", f"{high.calls:,}"), (dollars(low.cost_usd), dollars(high.cost_usd))
    return [" to ".join(dict.fromkeys(pair)) for pair in ends]


def _introduce(plan: SweepPlan) -> None:
    say(
        f"Sweep {plan.spec.name}: {counted(len(plan.runs), 'run')}, all checked.",
        stderr=True,
    )
    for warning in plan.warnings:
        say(f"warning: {warning}", "yellow", stderr=True)
