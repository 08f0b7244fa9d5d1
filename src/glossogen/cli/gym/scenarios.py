"""`glossogen gym scenarios`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import Json

if TYPE_CHECKING:
    from glossogen.gym.scenario import GymScenario


def scenarios(
    name: Annotated[str | None, Argument(help="Print the task that this one sends.")] = None,
    schema: Annotated[bool, Option("--schema", help="Print the format's JSON Schema.")] = False,
    size: flags.Size = None,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    as_json: Json = False,
) -> None:
    """List the shipped scenarios, or show what one sends."""
    from glossogen.cli.shared.output import print_json, print_table, say
    from glossogen.gym.library import SCHEMA_FILES, load_scenarios
    from glossogen.gym.report import NOMINAL
    from glossogen.gym.results import Results

    if schema:
        say(SCHEMA_FILES[-1].read_text("utf-8").rstrip())
        return
    loaded = list(map(Results(results_dir).placed, load_scenarios([name or "all"])))
    loaded = [each.at_rung(each.tier, size) for each in loaded] if size else loaded
    if as_json:
        print_json([each.model_dump(by_alias=True, exclude_unset=True) for each in loaded])
    elif name:
        say(
            "\n\n".join(
                f"===== {each.tier} {each.id}\n{_all_it_sends(each.drawn(seed=0))}" for each in loaded
            )
        )
    else:
        rows = [[each.tier, each.id, each.kind, each.goal] for each in loaded]
        print_table(["Tier", "Scenario", "Kind", "Goal"], rows)
        say(f"\n{NOMINAL}")


def _all_it_sends(case: "GymScenario") -> str:
    tools = (
        f"[The tool {each.name}({', '.join(each.parameters)})]\n{each.description}"
        for each in case.setup.tools
    )
    turns = (
        f"[Turn {number}{f', when {turn.when}' if turn.when else ''}]\n{turn.say}"
        for number, turn in enumerate(case.turns, 1)
    )
    return "\n\n".join([case.task, *tools, *turns])
