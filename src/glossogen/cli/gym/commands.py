"""`glossogen gym`."""

from typer import Typer

from glossogen.cli.gym import bus, results, scenarios, trials

commands = Typer(no_args_is_help=True)
commands.command()(trials.demo)
commands.command()(trials.run)
commands.command()(results.report)
commands.command()(results.calibrate)
commands.command()(results.compare)
commands.command()(trials.gate)
commands.command()(results.review)
commands.command()(scenarios.scenarios)
commands.command()(scenarios.validate)
commands.command()(scenarios.new_check)
commands.command()(bus.agent)
commands.add_typer(bus.commands, name="bus")
