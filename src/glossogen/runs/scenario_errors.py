"""An exception in a scenario's own code: a bug to report, never a verdict."""

import traceback
from pathlib import Path

from glossogen.support.errors import GlossogenError, NoVerdictError

_PACKAGE = Path(__file__).parents[1]


class ScenarioBug(NoVerdictError):
    pass


def describe_exception(error: BaseException) -> str:
    """Its kind, its words, and the deepest place outside the platform and its libraries. No full path."""
    if filename := getattr(error, "filename", None) if hasattr(error, "lineno") else None:
        return f"{type(error).__name__} at {Path(filename).name}:{error.lineno}: {error}"  # type: ignore[attr-defined]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if _is_scenario_code(Path(frame.filename))] or frames
    where = f" at {Path(own[-1].filename).name}:{own[-1].lineno}" if own else ""
    return f"{type(error).__name__}{where}: {error}"


def _is_scenario_code(path: Path) -> bool:
    if path.is_relative_to(_PACKAGE):
        return path.is_relative_to(_PACKAGE / "scenarios")
    is_library = path.is_relative_to(Path(traceback.__file__).parent) and "site-packages" not in path.parts
    return not (is_library or path.name.startswith("<") or {"jinja2", "pydantic"} & set(path.parts))


class scenario_code:
    """Blames the named scenario for an unexpected exception.

    Every step of a game enters it, and a class is several times quicker to enter than a generator.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, GlossogenError):
            raise ScenarioBug(
                f"{self._name} has a bug: {describe_exception(error)}. --debug shows the traceback."
            ) from error
