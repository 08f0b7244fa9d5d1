"""From views to HTML. Everything is escaped, but for our own stylesheet and a scenario's own Markdown."""

import json
from base64 import b64encode
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_jsonable_python

from glossogen.experiments.analysis.fields import as_text
from glossogen.experiments.analysis.indexed_run import COMPLETE, RUNNING
from glossogen.models.tool_names import send_status
from glossogen.server.annotating import etag_of
from glossogen.server.markdown import markdown_as_html
from glossogen.server.problems import in_page_words
from glossogen.server.site import API, Site
from glossogen.server.stored import page_of
from glossogen.server.views.compare import name_of
from glossogen.server.views.news import json_fields, news_in
from glossogen.support.text import counted, dollars, without_surrogates

STATIC = Path(__file__).parent / "static"

_STYLESHEETS = ("base.css", "forms.css", "run.css", "charts.css", "seat.css")
_STATUS_WORDS = {COMPLETE: "complete", RUNNING: "running"}


def render(template: str, /, **variables: object) -> str:
    return without_surrogates(_environment().get_template(template).render(variables))


def html(site: Site, template: str, /, **variables: object) -> str:
    return render(template, site=site, can_write=not site.read_only, **variables)


def render_standalone(template: str, /, **variables: object) -> str:
    """One file that loads nothing, and runs no script but its own."""
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in _STYLESHEETS)
    script = (STATIC / "reading.js").read_text(encoding="utf-8")
    policy = f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}"
    inline = {"style": Markup(style), "script": Markup(script), "policy": policy}
    return render(template, standalone=inline, can_write=False, page_of_round=lambda _: "", **variables)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


@cache
def _static(name: str) -> str:
    """The address changes with the file, so a browser may keep it for good."""
    return f"/static/{name}?v={sha256((STATIC / name).read_bytes()).hexdigest()[:12]}"


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 or value == int(value) else f"{value:.3g}"


def _json(value: object) -> str:
    return json.dumps(to_jsonable_python(value), ensure_ascii=False)


def _when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _distinct(values: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(map(str, values)))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "api": API,
        "json_fields": json_fields,
        "news_in": news_in,
        "send_status": send_status,
        "page_of_round": lambda number: f"?from={number}",
        "standalone": None,
        "static": _static,
        "stylesheets": _STYLESHEETS,
    }
    environment.filters |= {
        "cell_name": name_of,
        "counted": counted,
        "distinct": _distinct,
        "dollars": lambda cost: "unknown" if cost is None else dollars(cost),
        "etag": etag_of,
        "in_page_words": in_page_words,
        "json": _json,
        "markdown": markdown_as_html,
        "number": _number,
        "percent": lambda rate: "-" if rate is None else f"{rate:.0%}",
        "run_path": page_of,
        "status": lambda status: _STATUS_WORDS.get(status, status.replace("_", " ")),
        "value": lambda value: as_text(value) or "none",
        "when": _when,
        "words": lambda name: str(name).replace("_", " "),
    }
    return environment
