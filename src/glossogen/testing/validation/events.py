"""Checks that a scenario's events can be read back from a log without importing the game."""

import ast
from collections.abc import Iterator
from functools import reduce
from importlib.metadata import EntryPoint
from operator import or_
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import Field, TypeAdapter

from glossogen.authoring.scenario import AnyScenario
from glossogen.models.event import PLATFORM_EVENTS
from glossogen.models.event_base import EventBase
from glossogen.testing.event_classes import event_classes_of, name_of
from glossogen.testing.validation.crashes import guarded
from glossogen.testing.validation.findings import Finding, place_of, place_of_definition

_ALLOWED = "glossogen.models.event_base"


def check_event_imports(folder: Path, point: EntryPoint) -> Iterator[Finding]:
    """Check what `events.py` imports, directly or through other modules of its package."""
    package = (
        point.module.rpartition(".")[0]
        if (folder / f"{point.module.split('.')[-1]}.py").exists()
        else point.module
    )
    events = folder / "events.py"
    files = [events] if events.is_file() else []
    for file in files:
        for line, module in _imports(file, package):
            sibling = folder / f"{module.removeprefix(package + '.').partition('.')[0]}.py"
            if module.startswith(package + ".") and sibling.is_file():
                if sibling.stem != point.module.rpartition(".")[2]:
                    if sibling not in files:
                        files.append(sibling)
                    continue
            elif module.partition(".")[0] != "glossogen" or f"{module}.".startswith(_ALLOWED + "."):
                continue
            through = "" if file == events else f", through {file.name},"
            yield Finding(
                place_of(file, line),
                f"events.py imports{through} {module.rpartition('.')[0] or module}, so a log cannot be typed "
                "without loading the game.",
                f"Import nothing of glossogen's there but {_ALLOWED}.",
            )


def _imports(file: Path, package: str) -> Iterator[tuple[int, str]]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # Loading the scenario reports it.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, f"{alias.name}.*") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            yield from (
                (node.lineno, ".".join(filter(None, (above, node.module, each.name)))) for each in node.names
            )


def check_event_classes(scenario: type[AnyScenario]) -> Iterator[Finding]:
    return guarded(_check_event_classes(scenario), "reading the events")


def _check_event_classes(scenario: type[AnyScenario]) -> Iterator[Finding]:
    by_name = dict(PLATFORM_EVENTS)
    classes = event_classes_of(scenario)
    for each in classes:
        place, name = place_of_definition(each), name_of(each)
        annotation = each.model_fields["event_type"].annotation
        if name is None and any(other is not each and issubclass(other, each) for other in classes):
            continue  # It is only a base class for other events.
        if name is None or get_origin(annotation) is not Literal or get_args(annotation) != (name,):
            name = name or "its_name"
            mend = f'Declare event_type: Literal["{name}"] = "{name}".'
            yield Finding(place, f"no parser can tell {each.__name__} by its event_type.", mend)
        elif name in by_name:
            whose = "the platform's " if name in PLATFORM_EVENTS else ""
            problem = f"{each.__name__} shares the event_type {name!r} with {whose}{by_name[name].__name__}."
            yield Finding(place, problem, "Give it one of its own.")
        elif fault := _parser_fault([each]):
            mend = "Use only field types that pydantic can read from JSON."
            yield Finding(place, f"no parser can be built for {each.__name__}: {fault}.", mend)
        else:
            by_name[name] = each
    if fault := _parser_fault(list(by_name.values())):
        problem = f"no parser can be built for these events and the platform's together: {fault}."
        yield Finding(place_of(scenario.folder() / "events.py"), problem, "Mend the event that it names.")


def _parser_fault(classes: list[type[EventBase]]) -> str | None:
    try:
        union: Any = Annotated[reduce(or_, classes), Field(discriminator="event_type")]
        # The platform's events defer building their schemas until first use.
        TypeAdapter(union).rebuild(force=True)
    except Exception as error:
        return str(error).splitlines()[0].partition(". ")[0].rstrip(".")
    return None
