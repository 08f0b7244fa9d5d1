"""Printing analyses and lists of runs."""

from collections.abc import Mapping, Sequence
from textwrap import shorten

from glossogen.cli.shared.output import print_table, say
from glossogen.evaluation.metric import grouped
from glossogen.experiments.analysis.cells import Analysis, Cell
from glossogen.experiments.analysis.contrasts import POWER, Contrast
from glossogen.experiments.analysis.fields import Fields, Value, as_text, short_name
from glossogen.experiments.analysis.indexed_run import COMPLETE, IndexedRun
from glossogen.models.values import BUILTIN_TEAMS
from glossogen.support.text import dollars

_MOST_RUNS_NAMED = 3


def print_analysis(analysis: Analysis, detect: float | None = None) -> None:
    say(
        f"Runs counted: {analysis.runs:,}. Played by {'; '.join(analysis.played_by[:8]) or 'nobody'}"
        f"{', and others' if len(analysis.played_by) > 8 else ''}."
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
        say("A mean of one seed, or of seeds that all agree, has no interval.")
    if analysis.contrasts:
        say("Conclusions are at the 5% level, with p adjusted over all contrasts (Benjamini-Hochberg).")
    if detect:
        say(f"Seeds needed: for {POWER:.0%} power at the spread seen here, the contrasts sharing the 5%.")
    for reason, names in grouped((reason, name) for name, reason in analysis.left_out.items()).items():
        listed = "; ".join(names[:_MOST_RUNS_NAMED]) + ("; ..." if len(names) > _MOST_RUNS_NAMED else "")
        say(f"Left out as {reason}: {len(names):,} ({listed}).", "yellow")
    if not analysis.flagged_wins.flagged:  # Otherwise the notes say it.
        say(str(analysis.flagged_wins))
    for note in analysis.notes:
        say(note)


def _print_cells(analysis: Analysis, which: int, aggregate: str) -> None:
    """A column that is empty in every cell is left out."""
    rows = [_figures(cell, which, aggregate) for cell in analysis.cells]
    headers = [name for name in rows[0] if any(row[name] for row in rows)] if rows else []
    groups = len(analysis.group_by)
    print_table(
        [*map(short_name, analysis.group_by), *headers],
        (
            [*map(shown, cell.group.values()), *(row[name] or "-" for name in headers)]
            for cell, row in zip(analysis.cells, rows, strict=True)
        ),
        right=range(groups, groups + len(headers)),
    )


def _figures(cell: Cell, which: int, aggregate: str) -> dict[str, str | None]:
    each = cell.estimates[which]
    return {
        aggregate: _number(each.value),
        "95% interval": _interval(each.low, each.high) if aggregate == "mean" else None,
        "n": str(each.n),
        "seeds": str(each.seeds),
        "missing": str(each.missing),
        "rounds lost to limits": f"{cell.rounds_lost_to_limits:,}" if cell.rounds_lost_to_limits else None,
        **{team: _number(each.baselines[team]) if team in each.baselines else None for team in BUILTIN_TEAMS},
        "baseline": None if each.baseline is None else _number(each.baseline),
        "runs with p<0.05": None if each.significant_runs is None else str(each.significant_runs),
    }


def _print_contrasts(contrasts: Sequence[Contrast], detect: float | None) -> None:
    headers = ["difference", "95% interval", "seeds", "p", "p adjusted"]
    headers += [f"seeds for {detect:g}"] if detect else []
    rows = [
        [
            _compared(each.first, each.second),
            _number(each.difference, sign="+"),
            _interval(each.low, each.high),
            each.seeds_in_words,
            *(
                "-" if p is None else f"{p:.2g}" if p >= 1e-4 else "<0.0001"
                for p in (each.p, each.p_adjusted)
            ),
            *([str(each.seeds_needed or "-")] if detect else []),
            each.in_words,
        ]
        for each in contrasts
    ]
    print_table(["contrast", *headers, "conclusion"], rows, right=range(1, 1 + len(headers)))


def _compared(first: Mapping[str, Value], second: Mapping[str, Value]) -> str:
    changed = [name for name in first if first[name] != second[name]]
    fixed = ", ".join(f"{short_name(name)}={shown(first[name])}" for name in first if name not in changed)
    if len(changed) > 1:  # Only a newcomer and its control are compared across several fields.
        change = f"{', '.join(shown(second[name]) for name in changed)} vs control"
    else:
        name = changed[0]
        change = f"{short_name(name) if fixed else ''} {shown(second[name])} vs {shown(first[name])}".lstrip()
    return f"{change} at {fixed}" if fixed else change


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
            str(run.rounds_lost_to_limits),
            "unknown" if run.cost_usd is None else dollars(run.cost_usd),
            ", ".join([*run.labels, *_remarks(run)]),
        ]
        for run in runs[:limit]
    ]
    headers = ["Run", "Status", "Played by", "Rounds", "Won", "Lost to limits", "Cost", "Labels"]
    print_table(headers, rows, right=(3, 4, 5, 6))
    if len(runs) > limit:
        say(f"The newest {limit:,} of {len(runs):,}. --limit shows more.")


def _remarks(run: IndexedRun) -> list[str]:
    noted = [f"(note: {shorten(run.note, 60)})"] if run.note.strip() else []
    forked = (
        [f"(fork of {run.lineage.source_run_id} at round {run.lineage.round_start})"] if run.lineage else []
    )
    return [*forked, *(f"(flagged {flag})" for flag in run.flags), *noted]
