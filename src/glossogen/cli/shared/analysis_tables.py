"""Printing analyses and lists of runs."""

from collections.abc import Mapping, Sequence

from glossogen.cli.shared.output import print_table, say
from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.cells import Analysis, Estimate
from glossogen.experiments.analysis.contrasts import POWER, Contrast
from glossogen.experiments.analysis.fields import Fields, Value, as_text, short_name
from glossogen.experiments.analysis.indexed_run import COMPLETE, IndexedRun
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.support.text import dollars

_MOST_RUNS_NAMED = 3


def print_analysis(analysis: Analysis, detect: float | None = None) -> None:
    say(
        f"Runs counted: {analysis.runs:,}. Played by {'; '.join(analysis.played_by[:8]) or 'nobody'}"
        f"{', and others' * (len(analysis.played_by) > 8)}."
    )
    for which, measure in enumerate(analysis.measures):
        say(f"\n{measure.removesuffix(':mean')}", "bold")
        _print_cells(analysis, which, measure.rpartition(":")[2])
        if contrasts := [each for each in analysis.contrasts if each.measure == measure]:
            say()
            _print_contrasts(contrasts, detect)
    say()
    means = [each for cell in analysis.cells for each in cell.estimates if each.measure.endswith(":mean")]
    if any(each.n and each.low is None for each in means):
        say("A mean of one run, or of runs that all agree, has no interval.")
    if analysis.contrasts:
        say("Differences are paired by seed. p is adjusted over all of them (Benjamini-Hochberg).")
    if detect:
        say(f"Seeds needed: for {POWER:.0%} power at the spread seen here, the contrasts sharing the 5%.")
    for reason, names in grouped((reason, name) for name, reason in analysis.left_out.items()).items():
        listed = "; ".join(names[:_MOST_RUNS_NAMED]) + "; ..." * (len(names) > _MOST_RUNS_NAMED)
        say(f"Left out as {reason}: {len(names):,} ({listed}).", "yellow")
    for note in analysis.notes:
        say(note)


def _print_cells(analysis: Analysis, which: int, aggregate: str) -> None:
    estimates = [cell.estimates[which] for cell in analysis.cells]
    teams = [team for team in BUILTIN_TEAMS if any(team in each.baselines for each in estimates)]
    headers = [aggregate, *["95% interval"] * (aggregate == "mean"), "n", "missing", *teams]

    def figures(each: Estimate) -> list[str]:
        interval = [_interval(each.low, each.high)] * (aggregate == "mean")
        baselines = [_number(each.baselines.get(team)) for team in teams]
        return [_number(each.value), *interval, str(each.n), str(each.missing), *baselines]

    groups = len(analysis.group_by)
    print_table(
        [*map(short_name, analysis.group_by), *headers],
        ([*map(shown, cell.group.values()), *figures(cell.estimates[which])] for cell in analysis.cells),
        right=range(groups, groups + len(headers)),
    )


def _print_contrasts(contrasts: Sequence[Contrast], detect: float | None) -> None:
    headers = ["difference", "95% interval", "seeds", "p", "p adjusted"]
    headers += [f"seeds for {detect:g}"] if detect else []
    rows = [
        [
            _compared(each.first, each.second),
            _number(each.difference, sign="+"),
            _interval(each.low, each.high),
            str(each.pairs or "unpaired"),
            *(
                "-" if p is None else f"{p:.2g}" if p >= 1e-4 else "<0.0001"
                for p in (each.p, each.p_adjusted)
            ),
            *([str(each.seeds_needed or "-")] if detect else []),
        ]
        for each in contrasts
    ]
    print_table(["contrast", *headers], rows, right=range(1, 1 + len(headers)))


def _compared(first: Mapping[str, Value], second: Mapping[str, Value]) -> str:
    changed = next(name for name in first if first[name] != second[name])
    fixed = ", ".join(f"{short_name(name)}={shown(first[name])}" for name in first if name != changed)
    change = f"{shown(second[changed])} vs {shown(first[changed])}"
    return f"{short_name(changed)} {change} at {fixed}" if fixed else change


def shown(value: Value) -> str:
    return as_text(value) or "none"


def _number(value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    size = abs(value)
    digits = 0 if isinstance(value, int) or size >= 1000 else 1 if size >= 100 else 3
    return f"{value:{sign}.2g}" if 1e-12 < size < 0.001 else f"{value:{sign}z,.{digits}f}"


def _interval(low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{_number(low)} to {_number(high)}"


def print_fields(fields: Fields) -> None:
    for heading, names in (
        ("For --group-by and --filter", fields.dimensions),
        ("Metrics, for --measure and --filter", fields.metrics),
        ("Run columns, for --measure", fields.run_columns),
    ):
        say(heading, "bold")
        say("".join(f"  {name}\n" for name in names))


def print_runs(runs: Sequence[IndexedRun], limit: int) -> None:
    if not runs:
        say("No runs.")
        return
    rows = [
        [
            run.run_id,
            "complete" if run.status == COMPLETE else run.status,
            run.played_by,
            str(run.rounds_played),
            "-" if run.success is None else f"{run.success:.0%}",
            "unknown" if run.cost_usd is None else dollars(run.cost_usd),
            ", ".join([*run.labels, *_remarks(run)]),
        ]
        for run in runs[:limit]
    ]
    print_table(["Run", "Status", "Played by", "Rounds", "Won", "Cost", "Labels"], rows, right=(3, 4, 5))
    if len(runs) > limit:
        say(f"The newest {limit:,} of {len(runs):,}. --limit shows more.")


def _remarks(run: IndexedRun) -> list[str]:
    forked = (
        [f"(fork of {run.lineage.source_run_id} at round {run.lineage.round_start})"] if run.lineage else []
    )
    return [*forked, *(f"(flagged {flag})" for flag in run.flags)]
