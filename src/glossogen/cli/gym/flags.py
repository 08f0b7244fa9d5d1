"""Arguments that several gym commands take."""

from pathlib import Path
from typing import Annotated

from typer import CallbackParam, Option

from glossogen.gym.families.family import MAX_SIZE
from glossogen.support.errors import InputError

DEFAULT_RESULTS = Path("results")
_A_WEEK = 604_800


def _seconds(value: float) -> float:
    if not 0 < value <= _A_WEEK:
        raise InputError(f"--wait is {value:g}: expected seconds, above 0 and up to {_A_WEEK:,}.")
    return value


def _pace(value: float) -> float:
    if not 0 <= value <= _A_WEEK:
        raise InputError(f"--pace is {value:g}: expected seconds, from 0 to {_A_WEEK:,}.")
    return value


def between_0_and_1(option: CallbackParam, value: float) -> float:
    if not 0 < value < 1:
        raise InputError(f"--{option.name} is {value:g}: expected a number between 0 and 1.")
    return value


def storable(text: str | None) -> str | None:
    return text.encode(errors="replace").decode() if text else None


Scenarios = Annotated[
    list[str],
    Option("--scenario", metavar="NAME", help="A file, a folder, a shipped name, or all. Repeatable."),
]
Targets = Annotated[
    list[str],
    Option(
        "--target",
        metavar="SPEC",
        help="A resident, model:PROVIDER/MODEL, a2a:URL or cmd:COMMAND. NAME=SPEC names it. Repeatable.",
    ),
]
Trials = Annotated[int, Option(metavar="N", min=1, help="How many times each target meets each scenario.")]
Wait = Annotated[float, Option(metavar="SECONDS", callback=_seconds, help="How long a reply may take.")]
ResultsDir = Annotated[Path, Option("--results", metavar="DIR", help="The folder of results.")]
Label = Annotated[str | None, Option(metavar="TEXT", callback=storable, help="A name for this batch.")]
OnlyLabel = Annotated[str | None, Option("--label", metavar="TEXT", help="Only this label, or batch id.")]
Note = Annotated[
    str | None, Option(metavar="TEXT", callback=storable, help="What you know of the targets' context.")
]
SystemPrompt = Annotated[
    Path | None,
    Option(metavar="FILE", help="Given to model targets. With none of those, recorded as the targets' own."),
]
Bus = Annotated[str | None, Option(metavar="URL", help="The bus. [default: SYNAPOLIS_API_URL]")]
BusMapping = Annotated[Path | None, Option(metavar="FILE", help="The bus's own names for routes and fields.")]
AgentId = Annotated[str, Option("--as", metavar="NAME", help="Our own name on the bus.")]
JudgeModel = Annotated[str | None, Option(metavar="NAME", help="The model that judges sentences.")]
JudgeProvider = Annotated[str | None, Option(metavar="NAME", help="The judge's provider.")]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Also write the trials as JUnit XML.")]
OnlyScenarios = Annotated[
    list[str] | None, Option("--scenario", metavar="ID", help="Only this one. Repeatable.")
]
Pace = Annotated[
    float,
    Option(metavar="SECONDS", callback=_pace, help="The least time between two messages to one resident."),
]
Seed = Annotated[int | None, Option(metavar="N", help="Fix the generated cases. [default: new ones]")]
Size = Annotated[int | None, Option(metavar="N", min=1, max=MAX_SIZE, help="The size of generated cases.")]
