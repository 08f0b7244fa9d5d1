"""Finding scenarios: a file, a folder, a shipped name, or a shipped suite."""

from collections.abc import Iterable
from pathlib import Path

from glossogen.gym.coherence import incoherences
from glossogen.gym.scenario import GymScenario
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.user_files import read_as

SCHEMA_FILES = sorted(Path(__file__).parent.glob("scenario-schema-v*.json"))
SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "shipped").glob("*.json"))}
SUITES = {
    "all": list(SHIPPED),
    "onboarding": ["status-report", "vote-tally", "stock-ledger", "cc-028-protocol-test"],
}
_SUFFIXES = (".json", ".yaml", ".yml", ".toml")


def find_files(name: str) -> list[Path]:
    """The user's own file or folder wins over a shipped name."""
    path = Path(name).expanduser()
    if name and path.is_dir():
        files = [each for each in sorted(path.iterdir()) if _is_scenario_file(each)]
        if not files:
            raise InputError(f"{path}: the folder holds no {', '.join(_SUFFIXES)} file.")
        return files
    if name and path.exists():
        return [path]
    shipped_name = name.removesuffix(".json")
    if shipped_name in SHIPPED or name in SUITES:
        return [SHIPPED[each] for each in SUITES.get(name, [shipped_name])]
    problem = unknown_name("shipped scenario", shipped_name, [*SHIPPED, *SUITES])
    raise InputError(f"{name}: no such file or folder" + ("." if len(path.parts) > 1 else f", and {problem}"))


def read_scenario(path: Path) -> GymScenario:
    scenario = read_as(GymScenario, path)
    checks = scenario.verification
    if problems := list(dict.fromkeys(incoherences(scenario))):
        raise InputError(*(f"{path}: {problem}" for problem in problems))
    if checks.simulation:
        checks.simulation.look_for_knobs_in(path.parent)
    return scenario


def load_scenarios(names: Iterable[str]) -> list[GymScenario]:
    """In order of tier. Raises `InputError` with the problems of every file."""
    found: dict[str, tuple[Path, GymScenario]] = {}
    problems: list[str] = []
    for path in (path for name in names for path in find_files(name)):
        try:
            scenario = read_scenario(path)
        except InputError as error:
            problems += error.problems
            continue
        first, _ = found.setdefault(scenario.id, (path, scenario))
        if not first.samefile(path):
            problems.append(f"{path}: the id {scenario.id!r} is also that of {first}.")
    if problems:
        raise InputError(*problems)
    return sorted((scenario for _, scenario in found.values()), key=lambda scenario: scenario.tier)


def _is_scenario_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "scenario-schema"))
