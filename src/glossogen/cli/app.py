"""The `glossogen` command."""

import gc
import os
import sys

import typer

from glossogen.cli import authoring, evaluate, experiments, forks, gym, inspect, play, run, scenarios, serve
from glossogen.models.errors import INTERRUPTED, GlossogenError, InputError

app = typer.Typer(
    help="Find out how LLM agents behave when they must work together. --debug, anywhere, shows tracebacks.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command(epilog=run.installed_scenarios())(run.run)
app.command()(scenarios.scenarios)
app.command()(inspect.show)
app.command()(inspect.replay)
app.command()(inspect.audit)
app.command()(play.play)
app.command()(inspect.export_thread)
app.add_typer(forks.commands)
app.add_typer(evaluate.commands)
app.add_typer(experiments.commands)
app.add_typer(serve.commands)
app.add_typer(authoring.commands)
app.add_typer(gym.commands, name="gym")


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(
        50_000, 20, 100
    )  # A run piles up events that stay, and few cycles; scanning them is waste.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # Agents write characters that a locale may lack.
    try:
        app([argument for argument in arguments if argument != "--debug"], prog_name="glossogen")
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
    from glossogen.cli.output import printable

    if isinstance(error, InputError):
        lines = error.problems
    elif isinstance(error, GlossogenError | OSError):
        lines = [str(error)]
    else:
        lines = [f"a bug in glossogen: {type(error).__name__}: {error}. --debug shows the traceback."]
    for line in lines:
        print(f"error: {printable(line)}", file=sys.stderr)
