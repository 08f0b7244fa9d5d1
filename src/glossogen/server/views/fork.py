"""Everything that the page of a fork beside its source shows."""

from pathlib import Path

from glossogen.runs.edits import Aftermath, aftermath
from glossogen.server.site import NotFound
from glossogen.server.stored import StoredRun
from glossogen.server.views.run import ROUNDS_A_PAGE, RunView, Track


class ForkView:
    def __init__(self, runs_dir: Path, stored: StoredRun, first: int | None) -> None:
        self.fork = RunView(stored)
        if not (lineage := self.fork.lineage):
            raise NotFound(f"{stored.id} is not a fork.")
        if not self.fork.is_stored(lineage.source_run_id):
            raise NotFound(f"the source of this fork, {lineage.source_run_id}, is no longer in this folder.")
        self.lineage = lineage
        self.source = RunView(StoredRun.find(runs_dir, lineage.source_run_id))
        sides = self.source, self.fork
        first, last = first or lineage.round_start, max(each.transcript.last_round for each in sides)
        self.numbers = range(first, min(first + ROUNDS_A_PAGE, last + 1))
        self.has_more = self.numbers.stop <= last
        scored = (max((result.round_number for result in each.results), default=0) for each in sides)
        self.last_of_both = min(scored)

    @property
    def tracks(self) -> list[Track]:
        own = self.source.own_tracks("source")
        return [*own, *self.fork.own_tracks("fork", len(own)), *self.fork.baseline_tracks()]

    @property
    def outcomes(self) -> dict[str, Aftermath]:
        """What followed the edited message on each side, if one was edited."""
        message_id = self.fork.fork and self.fork.fork.edited_message_id
        sides = {"Source": self.source, "Edited": self.fork}
        return {name: aftermath(each.run, message_id) for name, each in sides.items()} if message_id else {}
