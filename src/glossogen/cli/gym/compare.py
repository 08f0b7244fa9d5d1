"""`glossogen gym compare`."""

from typing import Annotated

from typer import Argument, Exit, Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import Json
from glossogen.support.errors import InputError


def compare(
    label: Annotated[str, Argument(help="The batch to test: a label, or a batch id.", show_default=False)],
    baseline: Annotated[str, Option(metavar="LABEL", help="The batch to test it against.")],
    alpha: Annotated[
        float, Option(metavar="P", callback=flags.between_0_and_1, help="The significance level.")
    ] = 0.05,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    as_json: Json = False,
) -> None:
    """Test a batch against a baseline. Exits 1 on a significant regression."""
    from glossogen.cli.gym.stored import stored_trials
    from glossogen.cli.gym.tables import print_comparison
    from glossogen.cli.shared.output import print_json
    from glossogen.gym import comparison

    before, after = stored_trials(results_dir, baseline), stored_trials(results_dir, label)
    if {trial.trial_id for trial in before} & {trial.trial_id for trial in after}:
        raise InputError(f"{label!r} and {baseline!r} share trials. Name two different batches.")
    found = comparison.compare(before, after, alpha)
    (print_json if as_json else print_comparison)(found)
    raise Exit(found.exit_code)
