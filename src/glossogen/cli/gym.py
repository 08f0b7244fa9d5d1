"""`glossogen gym`."""

from typer import Typer

from glossogen.cli import gym_bus, gym_results, gym_scenarios, gym_trials

commands = Typer(help="Test, calibrate and gate live agents.", no_args_is_help=True)
commands.command()(gym_trials.demo)
commands.command()(gym_trials.run)
commands.command()(gym_results.report)
commands.command()(gym_results.calibrate)
commands.command()(gym_results.compare)
commands.command()(gym_trials.gate)
commands.command()(gym_results.review)
commands.command()(gym_scenarios.scenarios)
commands.command()(gym_scenarios.validate)
commands.command()(gym_scenarios.new_check)
commands.command()(gym_bus.agent)
commands.add_typer(gym_bus.commands, name="bus")
