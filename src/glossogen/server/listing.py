"""Many runs: choosing them from the index, and describing them with no path of this machine."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from glossogen.experiments.analysis.digest import digest_folder
from glossogen.experiments.analysis.fields import as_text
from glossogen.experiments.analysis.index import RunIndex, load_index, with_true_status
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.rows import rows_of
from glossogen.experiments.analysis.selection import Selection, page, select
from glossogen.server.site import Site
from glossogen.server.stored import NOT_FOLLOWED, StoredRun

_one_reader = Lock()  # A second request waits for the first one's cache, and does not read every log again.


class RunFilter(BaseModel):
    """A run must be of any of the scenarios and pass every other test. Or `run_id` names the runs."""

    model_config = ConfigDict(extra="forbid")

    scenario: list[str] = []
    model: str | None = Field(None, description="A model that plays any seat.")
    status: str | None = None
    labels: list[str] = []
    knob: list[str] = Field([], description="Comparisons such as round_count>=5.")
    run_id_contains: str | None = None
    contains_agent_id: str | None = None
    sweep: str | None = None
    forked_from: str | None = Field(None, description="The id of the run that it is a fork of.")
    run_id: list[str] = []

    def chosen(self, runs: Sequence[IndexedRun]) -> list[IndexedRun]:
        selection = Selection(
            scenarios=tuple(filter(None, self.scenario)),
            labels=tuple(filter(None, self.labels)),
            knobs=tuple(filter(None, self.knob)),
            run_id_contains=self.run_id_contains or None,
            contains_agent_id=self.contains_agent_id or None,
            status=self.status or None,
            sweep=self.sweep or None,
            run_ids=tuple(self.run_id),
        )
        chosen = select(runs, selection)
        if self.model:
            chosen = [run for run in chosen if self.model in models_in([run])]
        if self.forked_from:
            chosen = [run for run in chosen if run.lineage and run.lineage.source_run_id == self.forked_from]
        return chosen


class PagedFilter(RunFilter):
    cursor: str | None = Field(None, description="The next_cursor of the page before.")
    limit: int = Field(50, ge=1, le=1000)


class RunsOnAPage(PagedFilter):
    """A page ignores what it does not know, such as the tags that a mail program adds to a link."""

    model_config = ConfigDict(extra="ignore")

    where: list[str] = Field([], description="FIELD=VALUE, as a cell of a comparison has.")

    def chosen(self, runs: Sequence[IndexedRun]) -> list[IndexedRun]:
        wanted = [each.partition("=")[::2] for each in self.where]

        def is_in_the_cell(run: IndexedRun) -> bool:
            row = rows_of(run, "run")
            return all(as_text(row.field(name)[0]) == value for name, value in wanted)

        return [run for run in super().chosen(runs) if not wanted or is_in_the_cell(run)]


def models_in(runs: Iterable[IndexedRun]) -> set[str]:
    return {player.model for run in runs for player in run.players.values()}


def index_of(site: Site) -> RunIndex:
    """Without the runs that are links to elsewhere, and with killed ones told from live ones."""
    with _one_reader:
        index = load_index(site.runs_dir)
    links = list(_links_in(site.runs_dir)) if index.runs else []
    linked = tuple(f"{link}/" for link in links)
    runs = [with_true_status(run) for run in index.runs if not f"{run.run_id}/".startswith(linked)]
    unreadable = {run_id: site.without_paths(why) for run_id, why in index.unreadable.items()}
    unreadable |= {link: f"{link}: {NOT_FOLLOWED}" for link in links}
    return replace(index, runs=runs, unreadable=unreadable)


def _links_in(runs_dir: Path) -> Iterator[str]:
    for scenario in runs_dir.iterdir():
        if scenario.is_symlink():
            yield scenario.name
            continue
        with suppress(OSError), os.scandir(scenario) as folders:
            name = scenario.name
            for folder in folders:
                # Making a `Path` for each run would take longer than asking the disk.
                if folder.is_symlink() or os.path.islink(f"{folder.path}/{name}.jsonl"):  # noqa: PTH114
                    yield f"{name}/{folder.name}"


def list_runs(site: Site, asked: PagedFilter) -> dict[str, Any]:
    index = index_of(site)
    found = page(asked.chosen(index.runs), asked.cursor, asked.limit)
    return {
        "runs": [in_brief(run) for run in found.runs],
        "total": found.total,
        "next_cursor": found.next_cursor,
        "unreadable": index.unreadable,
    }


def forks_of(site: Site, source_id: str | None = None) -> list[dict[str, Any]]:
    """The forks of one run, or of any."""
    chosen = RunFilter(forked_from=source_id).chosen(index_of(site).runs)
    return [in_brief(run) for run in chosen if run.lineage]


def metadata(stored: StoredRun) -> dict[str, Any]:
    _, status = stored.read_with_status()
    return in_brief(digest_folder(stored.folder)) | {"status": status}


def in_brief(run: IndexedRun) -> dict[str, Any]:
    fields = run.model_dump(mode="json", exclude={"path", "metrics", "baselines", "spend"})
    return fields | {"metrics": {name: scores.score for name, scores in run.metrics.items()}}
