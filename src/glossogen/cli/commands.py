"""Every command. Each is the function of its own name in the module of that name."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

SUMMARIES = {
    "run": "Play a scenario, or resume a run.",
    "check": "Try a model with the smallest real exchange, for about a cent.",
    "scenarios": "List the installed scenarios, or describe one.",
    "show": "Print a recorded run as a transcript.",
    "dictionary": "Decipher a run's invented language: its entries, grammar and history.",
    "replay": "Re-execute a run from its log, with no model, and confirm it.",
    "audit": "Check that no seat was sent what was meant for another, and run the scenario's own checks.",
    "play": "Take an external seat in a run, interactively or one command at a time.",
    "export-thread": "Write a seat's conversation as a request body, with its tool definitions.",
    "export-atif": "Write each seat's conversation as an ATIF trajectory, for Harbor and Inspect Scout.",
    "resume-at-round": "Fork a run at a round, with the same players.",
    "fork-at-round": "The same as resume-at-round, counted from the last round that is kept.",
    "replace-agent": "Fork a run at a round, with a newcomer in one seat.",
    "cross-run-replace-agent": "Fork a run, seating an agent from another run with that run's memories.",
    "edit-message": "Fork a run at one message, change what arrives, and compare the outcomes.",
    "evaluate": "Score recorded runs.",
    "ontology": "Merge the labels of open coding into one list of categories.",
    "rejudge": "Check a judge against a run's verdicts, or against labels.",
    "ask": "Question one agent of a recorded run, over its history.",
    "scan": "Have a judge count a behaviour over many runs.",
    "sweep": "Play and score a grid of runs, or finish one.",
    "analyze": "Compare runs, with 95% intervals.",
    "export": "Write runs as CSV or Parquet tables.",
    "runs": "List runs, newest first, and label them.",
    "serve": "Serve the web pages, REST and MCP.",
    "mcp": "Offer the MCP tools over stdin and stdout.",
    "report": "Write a run's page as one HTML file to share.",
    "new-scenario": "Write a package with a small working scenario and its tests.",
    "validate": "Check a scenario by playing every preset. It needs no key.",
    "lint-prompts": "Check prompt templates against the code that names them, without running it.",
    "gym": "Test, calibrate and gate live agents.",
}


class _LazyGroup(TyperGroup):
    """Lists each command by a placeholder, and imports only the one that is run, to keep start-up quick."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, arguments = super().resolve_command(ctx, args)
        return name, name and load_command(name), arguments


def load_command(name: str) -> Any:
    holder, identifier = typer.Typer(rich_markup_mode=None), name.replace("-", "_")
    if name == "gym":
        from glossogen.cli.gym.commands import commands

        holder.add_typer(commands, name=name, help=SUMMARIES[name])
    else:
        module = import_module(f"glossogen.cli.{identifier}")
        register = holder.command(name, help=SUMMARIES[name], epilog=getattr(module, "EPILOG", None))
        register(getattr(module, identifier))
    return typer.main.get_group(holder).commands[name]


def _before_any_command(
    scenarios: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER",
            envvar="GLOSSOGEN_SCENARIOS",
            help="A scenario's package, to use with no install. Repeatable.",
        ),
    ] = None,
) -> None:
    if scenarios:
        from glossogen.catalog.scenarios import use_folders

        use_folders(scenarios)


def command_line() -> typer.Typer:
    app = typer.Typer(
        cls=_LazyGroup,
        help="Find out how LLM agents behave when they must work together. "
        "--debug, anywhere, shows tracebacks.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_before_any_command)
    for name, summary in SUMMARIES.items():
        app.command(name, help=summary)(lambda: None)
    return app
