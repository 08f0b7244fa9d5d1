"""Every command. Their modules import little until one is run, which keeps --help quick."""

import typer

from glossogen.cli import authoring, evaluate, experiments, forks, gym, inspect, play, run, scenarios, serve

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
