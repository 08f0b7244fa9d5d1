"""What a server was started with, and the two refusals that are not about a request's content."""

from dataclasses import dataclass
from pathlib import Path

from glossogen.server.total_cap import TotalCap
from glossogen.support.errors import InputError

API = "/api/g/local"


@dataclass(frozen=True)
class Site:
    """`max_cost` and `max_tokens` are the most that one run started from here may spend."""

    runs_dir: Path
    results_dir: Path
    read_only: bool
    max_cost: float
    max_tokens: int
    total_cap: TotalCap | None = None

    @property
    def demo_results_dir(self) -> Path:
        """Where `gym demo` writes, beside the usual results."""
        return self.results_dir / "demo"

    def without_paths(self, text: str) -> str:
        """An error names its file, but where the folders are on this machine is not for a visitor."""
        for folder in (self.runs_dir, self.results_dir):
            text = text.replace(str(folder), folder.name)
        return text


class NotFound(InputError):
    pass


class Conflict(InputError):
    """The request is sound, but the run is in the wrong state for it."""
