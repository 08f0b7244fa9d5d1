"""`glossogen gym validate`."""

from typing import Annotated

from typer import Argument, Exit, Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import DryRun, Json, MaxCost, MaxTokens, Prices


def validate(
    names: Annotated[
        list[str] | None, Argument(metavar="[SCENARIO]...", help="Files, folders or shipped names.")
    ] = None,
    more_names: Annotated[
        list[str] | None, Option("--scenario", metavar="NAME", help="The same, as run takes it.")
    ] = None,
    judge_model: flags.JudgeModel = None,
    judge_provider: flags.JudgeProvider = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Check that a scenario can be passed, and not by an empty reply or an echo."""
    from glossogen.cli.gym.running import models_of, reader_of
    from glossogen.cli.shared.output import print_json, say
    from glossogen.cli.shared.spending import print_estimate, show_spend
    from glossogen.gym import validation
    from glossogen.gym.estimate import estimate_validation
    from glossogen.gym.library import find_files
    from glossogen.models.spend import Spend
    from glossogen.support.errors import InputError
    from glossogen.support.interrupts import until_signalled

    paths = dict.fromkeys(path for name in (*(names or ()), *(more_names or ())) for path in find_files(name))
    if not paths:
        raise InputError("name a scenario: a file, a folder, a shipped name, or all.")
    models = models_of(locals())
    reader = reader_of(judge_provider, judge_model, models)
    if dry_run:
        print_estimate(until_signalled(estimate_validation(paths, reader, models)), as_json=as_json)
        return

    async def validate_each() -> list[validation.Validation]:
        async with models:
            return [await validation.validate(path, reader, models) for path in paths]

    found = until_signalled(validate_each())
    if as_json:
        print_json(found)
    for each in () if as_json else found:
        status = "refused" if each.problems else "ok, in part" if each.unconfirmed else "ok"
        say(f"{each.scenario_id or each.path}: {status}", "red" if each.problems else "")
        for line in (*each.problems, *(f"not confirmed: {line}" for line in each.unconfirmed)):
            say(f"  {line}")
    show_spend(Spend.of(charge for each in found for charge in each.charges), 0)
    raise Exit(
        1 if any(each.problems for each in found) else 3 if any(each.judge_failed for each in found) else 0
    )
