"""The `glossogen` command."""

import os
import sys

from glossogen.support.errors import INTERRUPTED, GlossogenError, InputError
from glossogen.support.machine import collect_garbage_rarely


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    collect_garbage_rarely()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # Agents write characters that a locale may lack.
    try:
        # It is imported inside the `try`, so that a Ctrl-C during start-up shows no traceback.
        from glossogen.cli.commands import command_line

        command_line()([word for word in arguments if word != "--debug"], prog_name="glossogen")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if "--debug" in arguments:
            raise
        _report(error)
        sys.exit(error.exit_code if isinstance(error, GlossogenError) else 1)


def _report(error: Exception) -> None:
    from glossogen.cli.shared.output import say

    if isinstance(error, InputError):
        lines = error.problems
    elif isinstance(error, GlossogenError | OSError):
        lines = [str(error)]
    else:
        lines = [f"a bug in glossogen: {type(error).__name__}: {error}. --debug shows the traceback."]
    for line in lines:
        say(f"error: {line}", stderr=True)
