"""Everything that the product offers to programs, as data: commands, routes, MCP tools and public names."""

import asyncio
import inspect
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import typer
from pydantic import BaseModel

from glossogen.cli.commands import SUMMARIES, command_line, load_command
from glossogen.server import gym_pages, sweep_pages
from glossogen.server import pages as page_routes
from glossogen.server.app import create_app
from glossogen.server.guard import Access
from glossogen.server.site import Site
from glossogen.server.tools import mcp_server

SITE = Site(Path("runs"), Path("results"), False, 10.0, 1000)


def commands(command=None, path=()):
    """Each command's flags and positional arguments, and which of them it cannot do without."""
    if command is None:
        command = typer.main.get_command(command_line())
        command.commands = {name: load_command(name) for name in SUMMARIES}
    found = {}
    for name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, (*path, name))
    flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
    required = [
        each.opts[0] if each.opts[0].startswith("-") else "ARG" for each in command.params if each.required
    ]
    return found | {" ".join(path): {"takes": flags, "needs": required}}


def routes():
    served = create_app(SITE, Access("127.0.0.1", (), None))._app
    schema = served.openapi()
    found = {}
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            parameters = operation.get("parameters", [])
            takes, needs = (
                [each["name"] for each in parameters],
                [e["name"] for e in parameters if e["required"]],
            )
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            if name := body.get("schema", {}).get("$ref", "").rpartition("/")[2]:
                model = schema["components"]["schemas"][name]
                takes, needs = [*takes, *model["properties"]], [*needs, *model.get("required", ())]
            found[f"{method.upper()} {path}"] = {"takes": takes, "needs": needs}
    return found


def pages():
    routes = (route for module in (page_routes, gym_pages, sweep_pages) for route in module.router.routes)
    return {route.path: {"takes": [], "needs": []} for route in routes}


def mcp_tools():
    return {
        tool.name: {
            "takes": [*tool.input_schema["properties"]],
            "needs": tool.input_schema.get("required", []),
        }
        for tool in asyncio.run(mcp_server(SITE).list_tools())
    }


def signature(value):
    """A Pydantic model takes its fields, and only by name. What cannot be called takes nothing."""
    if isinstance(value, type) and issubclass(value, BaseModel):
        needs = [name for name, field in value.model_fields.items() if field.is_required()]
        return {"takes": [*value.model_fields], "needs": needs, "in_order": []}
    try:
        parameters = [*inspect.signature(value).parameters.values()]
    except (TypeError, ValueError):
        parameters = []
    named = [each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    return {
        "takes": [each.name for each in named],
        "needs": [each.name for each in named if each.default is each.empty],
        "in_order": [each.name for each in named if each.kind is not each.KEYWORD_ONLY],
    }


def look_up(names):
    """The signature of each `module:name` that can still be imported."""
    found = {}
    for name in names:
        with suppress(ImportError, AttributeError):
            found[name] = signature(resolve_name(name))
    return found
