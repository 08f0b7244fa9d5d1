"""Which build of glossogen this is."""

import json
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

_CHECKOUT = Path(__file__).parents[3]


@cache
def build_version() -> str:
    return version("glossogen")


@cache
def build_commit() -> str | None:
    """The commit of a checkout, with `-dirty` after it if it has changes, or that of an install from git."""
    if (_CHECKOUT / ".git").exists() and (_CHECKOUT / "src/glossogen").is_dir():
        command = [
            "git",
            "--no-optional-locks",
            "describe",
            "--always",
            "--dirty",
            "--abbrev=40",
            "--exclude=*",
        ]
        with suppress(OSError, subprocess.SubprocessError):
            described = subprocess.run(
                command, cwd=_CHECKOUT, capture_output=True, text=True, check=True, timeout=5
            )
            return described.stdout.strip()
        return None
    origin = json.loads(distribution("glossogen").read_text("direct_url.json") or "{}")
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit
