"""Turning what a person types in a seat into the arguments of a tool."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from mcp import types

from glossogen.support.documents import parse_json_value
from glossogen.support.errors import InputError


def split_line(line: str) -> list[str]:
    """Splits as a shell would, except that an apostrophe inside a word opens no quotation."""
    return [word.replace("\0", "'") for word in shlex.split(re.sub(r"(?<=\w)'(?=\w)", "\0", line))]


def arguments_for(tool: types.Tool, words: Sequence[str]) -> dict[str, Any]:
    """A word with no name fills the next free argument, and a last one that is text takes all the rest.

    Text stays as typed; anything else is JSON.
    """
    fields = tool.input_schema["properties"]
    named = {
        name: text
        for name, equals, text in (word.partition("=") for word in words)
        if equals and name in fields
    }
    bare = [word for word in words if word.partition("=")[0] not in named or "=" not in word]
    # An optional switch must be named, or the last word of "say yes" would set it and go unsaid.
    required = tool.input_schema.get("required", ())
    free = [
        name
        for name, field in fields.items()
        if name not in named and (name in required or field.get("type") != "boolean")
    ]
    if len(bare) > len(free) and free and kind_of(fields[free[-1]], tool.input_schema) == "STRING":
        bare[len(free) - 1 :] = [" ".join(bare[len(free) - 1 :])]
    if len(bare) > len(free):
        raise InputError(f"{tool.name} takes: {', '.join(fields) or 'nothing'}. Quote text that has spaces.")
    arguments: dict[str, Any] = named | dict(zip(free, bare, strict=False))
    for name, text in arguments.items():
        if fields[name].get("type") != "string":
            try:
                arguments[name] = parse_json_value(name, text)
            except InputError:
                if text.startswith(("[", "{")):
                    raise
                if kind_of(fields[name], tool.input_schema).startswith("["):
                    arguments[name] = text.split(",")
    return arguments


def kind_of(field: dict[str, Any], schema: dict[str, Any]) -> str:
    """How a usage line shows an argument, such as `STRING`, `any|message` or `[NUMBER,...]`."""
    if "$ref" in field:
        return kind_of(schema["$defs"][field["$ref"].rpartition("/")[2]], schema)
    if "anyOf" in field:
        return kind_of(field["anyOf"][0], schema)
    if "enum" in field:
        return "|".join(map(str, field["enum"]))
    if "items" in field:
        return f"[{kind_of(field['items'], schema)},...]"
    if "properties" in field:
        return (
            "{"
            + ",".join(f'"{name}":{kind_of(each, schema)}' for name, each in field["properties"].items())
            + "}"
        )
    return str(field.get("type", "value")).upper()
