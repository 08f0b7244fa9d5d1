"""What this machine lets a process use."""

import atexit
import gc
import os
import sys
from contextlib import suppress

_AMPLE_OPEN_FILES = (65_536, 10_240)  # macOS refuses more than the second, whatever its hard limit says.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def allow_many_open_files() -> int:
    """Raise this process's limit, which is often 1,024 or 256, as far as is useful. Returns the new limit."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    allowed, most = (
        each if each >= 0 else sys.maxsize for each in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    for wanted in (min(ample, most) for ample in _AMPLE_OPEN_FILES):
        if wanted > allowed:
            with suppress(ValueError, OSError):
                resource.setrlimit(
                    resource.RLIMIT_NOFILE, (wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
                )
                allowed = wanted
    return allowed


def collect_garbage_rarely() -> None:
    """Imports and events make many lasting objects and few cycles. Use it only in a process of our own."""
    gc.set_threshold(250_000, 4, 100)
    atexit.register(gc.freeze)  # With an SDK loaded, the last collections would take seconds.


def leave_unfreed_at_exit(objects: object) -> None:
    """Spare a command that is about to end the time that it takes to free these objects one by one.

    At exit they go in a cycle. Only the collector frees one, and `collect_garbage_rarely` has it skip them.
    """
    cycle = [objects]
    atexit.register(cycle.append, cycle)


def expect_no_linear_algebra() -> None:
    """Have NumPy and SciPy load without a thread for each core. Use it in a process of our own.

    Starting those threads takes a quarter of the time that the two take to load.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def expect_many_objects() -> None:
    """Collect garbage more rarely still. Use it in a process of our own that reads an index or a long log.

    Those have no cycles, and searching them for some would take a fifth to a half of the time.
    """
    gc.set_threshold(1_000_000)
