"""Everything that the page of a sweep shows."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from glossogen.evaluation.registry import ALL
from glossogen.experiments.analysis.indexed_run import SUCCESS, IndexedRun
from glossogen.experiments.analysis.scores import is_from
from glossogen.experiments.analysis.superseded import SWEEPS_FOLDER
from glossogen.experiments.sweep.outline import lock_of, read_outline
from glossogen.journal.locks import is_held
from glossogen.server.analysing import AnalysisRequest
from glossogen.server.views.compare import CompareView

_MOST_CELLS_CONTRASTED = 12


class SweepView:
    """`every` holds its superseded runs too, which were paid for."""

    def __init__(self, runs_dir: Path, name: str, every: Sequence[IndexedRun]) -> None:
        self.name = name
        self.runs = [run for run in every if not run.is_superseded]
        self.superseded = len(every) - len(self.runs)
        self.outline = read_outline(runs_dir, name)
        self.is_running = is_held(lock_of(runs_dir, name))
        self.statuses = Counter(run.status for run in self.runs)
        self.planned = max(self.outline.runs if self.outline else 0, len(self.runs))
        is_priced = all(run.cost_usd is not None for run in every)
        self.cost = sum(run.counted_cost_usd for run in every) if is_priced else None
        self.tokens = sum(run.spend.counted_tokens for run in every)
        self.figure = runs_dir / SWEEPS_FOLDER / f"{name}.png"

    @property
    def status(self) -> str:
        if self.is_running:
            return "in_progress"
        return "scenario_complete" if self.statuses["scenario_complete"] == self.planned else "paused"

    @property
    def has_figure(self) -> bool:
        """The sweep draws it when it ends, so a running sweep's is out of date."""
        return not self.is_running and self.figure.is_file() and not self.figure.is_symlink()

    @cached_property
    def table(self) -> CompareView:
        metrics = self.outline.metrics if self.outline else [SUCCESS]
        scored = dict.fromkeys(name for run in self.runs for name in run.metrics)
        named = (name for metric in metrics for name in scored if metric == ALL or is_from(metric, name))
        asked = AnalysisRequest(
            sweep=self.name,
            group_by=self.outline.group_by if self.outline else [],
            measure=[f"{name}:mean" for name in dict.fromkeys(named) or [SUCCESS]],
        )
        table = CompareView(self.runs, asked)
        if 1 < len(table.cells) <= _MOST_CELLS_CONTRASTED and ALL not in metrics:
            contrasted = CompareView(self.runs, asked.model_copy(update={"contrasts": True}))
            return table if contrasted.problems else contrasted
        return table
