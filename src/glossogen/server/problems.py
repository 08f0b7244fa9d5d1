"""What went wrong with a request, in the words that pages, REST and MCP all use."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from glossogen.catalog.config import COMMAND_LINE
from glossogen.server.site import Conflict, NotFound, Site
from glossogen.support.errors import InputError, NoVerdictError
from glossogen.support.text import without_surrogates

_STATUSES = {NotFound: 404, Conflict: 409, InputError: 400, RequestValidationError: 422, NoVerdictError: 503}

_FIELDS = {
    "--max-cost": "Spend cap",
    "--max-tokens": "Token cap",
    "--price": "Price",
    "--provider": "Provider",
    "--model": "Model",
    "--round-start": "First round",
    "--replaced-agent-id": "Newcomer's seat",
    "--history-from-round": "History from round",
    "--message-id": "Message",
    "--text": "Arrives as",
    "--knob": "Knob",
    "--status": "Status",
    "--run-id": "A ticked run",
    "--group-by": "Group by",
    "--grain round": "Round by round",
    "--grain run": "Whole runs",
    "--measure": "Measure",
    "--filter": "Filter",
    "--contrasts": "Test the differences",
    "--detect": "detect",
    "--limit": "limit",
    "--trials": "trials",
}
"""What the pages call each flag that a message may name."""
_FLAG = re.compile(rf"(?<![\w-])({'|'.join(_FIELDS)})(?![\w-])")


def in_page_words(problem: str) -> str:
    return _FLAG.sub(lambda flag: f"“{_FIELDS[flag[0]]}”", problem.replace(f"{COMMAND_LINE}: ", ""))


def status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    return next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)


def problems_of(error: Exception, site: Site) -> list[str]:
    return [without_surrogates(site.without_paths(each)) for each in _in_words(error)]


def _in_words(error: Exception) -> Sequence[str]:
    match error:
        case HTTPException():
            return ["Nothing is at this address." if error.status_code == 404 else error.detail]
        case RequestValidationError():  # Each place begins with the part of the request.
            return [_fault(each, each["loc"][1:]) for each in error.errors()]
        case ValidationError():
            return [_fault(each, each["loc"]) for each in error.errors()]
        case OSError():
            return [f"a file could not be read or written: {error.strerror}."]
        case InputError():
            return [each.removeprefix(f"{COMMAND_LINE}: ") for each in error.problems]
    return [str(error)]


def _fault(fault: Mapping[str, Any], place: Sequence[object]) -> str:
    if fault["type"] == "json_invalid" or not place:
        return "the body must be one JSON object, sent with Content-Type: application/json."
    why = "nothing here has this name" if fault["type"] == "extra_forbidden" else fault["msg"]
    return f"{'.'.join(map(str, place))}: {why}."
