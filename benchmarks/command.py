"""The `glossogen` command that a benchmark measures. To measure another version, set GLOSSOGEN_COMMAND."""

import os
import resource
import shlex
import sys

GLOSSOGEN = shlex.split(os.environ.get("GLOSSOGEN_COMMAND", "")) or [sys.executable, "-m", "glossogen"]


def cpu_of_commands() -> float:
    """The seconds used so far by the commands that have ended, and by their workers."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
