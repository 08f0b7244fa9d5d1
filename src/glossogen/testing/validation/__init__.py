"""`glossogen validate`: runs every check of a scenario, and goes on after each failure."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib.metadata import EntryPoint
from pathlib import Path

from glossogen.catalog.projects import folder_of
from glossogen.catalog.scenarios import find_entry_point, load_entry_point
from glossogen.support.errors import InputError
from glossogen.testing.credentials import credentials_hidden
from glossogen.testing.validation.crashes import crash_finding
from glossogen.testing.validation.events import check_event_classes, check_event_imports
from glossogen.testing.validation.findings import Finding
from glossogen.testing.validation.linting import lint_prompts
from glossogen.testing.validation.presets import check_presets
from glossogen.testing.validation.project import CheckedProject


def validate_target(target: str) -> list[Finding]:
    """Return the findings, errors first.

    Raises `InputError` if the target is neither an installed scenario nor a package.
    """
    # What a scenario prints must not end up in a result that a program reads.
    with credentials_hidden(), redirect_stdout(sys.stderr):
        if any(mark in target for mark in "./\\"):
            project = CheckedProject.read(Path(target).expanduser())
            findings = list(project.check())
            with project.importable():
                findings += [each for point in project.entry_points for each in _check_scenario(point)]
        else:
            findings = list(_check_scenario(_installed(target)))
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.severity != "error")


def _installed(name: str) -> EntryPoint:
    try:
        return find_entry_point(name)
    except InputError as error:
        folders = [each for each in (name, name.replace("_", "-")) if Path(each).is_dir()]
        raise InputError(
            str(error) + (f" For the folder, write ./{folders[0]}" if folders else "")
        ) from error


def _check_scenario(point: EntryPoint) -> Iterator[Finding]:
    if folder := folder_of(point, sys.path):
        yield from check_event_imports(folder, point)
        if (folder / "prompts").is_dir():
            _, findings = lint_prompts(folder, unused="warning")
            yield from findings
    try:
        scenario = load_entry_point(point)
    except InputError as error:
        finding = Finding.worded(str(error), point.name, "")
        cause = error.__cause__
        if isinstance(cause, AttributeError) and cause.obj is sys.modules.get(point.module) is not None:
            problem = f"its entry point names {point.attr}, which {point.module} does not define."
            finding = Finding(point.name, problem, "Correct the name in pyproject.toml.")
        elif cause and not isinstance(cause, ImportError):
            finding = crash_finding(cause, f"importing {point.value}")
        yield finding
        return
    yield from check_event_classes(scenario)
    yield from check_presets(point, scenario)
