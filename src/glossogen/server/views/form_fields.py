"""A form's fields, from the JSON schema of a scenario's knobs or of a tool's arguments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

Control = Literal["checkbox", "select", "number", "text", "json", "lines", "words", "rows", "hidden"]
"""`lines` is a list of texts, `words` of choices, and `rows` of records, one a line."""

_CONTROLS: dict[str, Control] = {
    "boolean": "checkbox",
    "integer": "number",
    "number": "number",
    "string": "text",
}


@dataclass(frozen=True)
class FormField:
    """An `optional` one may be left empty, for null. A `required` one is not sent until it is filled in."""

    name: str
    description: str
    value: Any
    control: Control
    optional: bool
    whole: bool
    choices: Sequence[Any]
    least: float | None
    most: float | None
    required: bool = False
    columns: Sequence["FormField"] = ()


def knob_fields(schema: Mapping[str, Any], values: Mapping[str, Any]) -> Iterator[FormField]:
    return (_field(name, schema, values[name]) for name in schema["properties"] if name in values)


def argument_fields(schema: Mapping[str, Any]) -> Iterator[FormField]:
    """Whoever plays may not know JSON, so lists get controls of their own."""
    for name, described in schema.get("properties", {}).items():
        field = _field(name, schema, described.get("default"))
        field = replace(field, required=name in schema.get("required", ()) and not field.optional)
        items = _resolved(_only_form(described, schema).get("items", {}), schema)
        columns = [_field(each, {**schema, **items}, None) for each in items.get("properties", ())]
        if columns and all(each.control in ("text", "number") for each in columns):
            yield replace(field, control="rows", columns=columns)
        elif items.get("type") != "string":
            yield field
        elif "enum" in items and not any(" " in choice for choice in items["enum"]):
            yield replace(field, control="words", choices=items["enum"])
        else:
            yield replace(field, control="lines")


def _field(name: str, schema: Mapping[str, Any], value: Any) -> FormField:
    described = schema["properties"][name]
    form = _only_form(described, schema)
    choices = form.get("enum", [form["const"]] if "const" in form else [])
    control = "select" if choices else _CONTROLS.get(form.get("type", ""), "json")
    optional = any(each.get("type") == "null" for each in described.get("anyOf", ()))
    if optional and control in ("checkbox", "select"):
        control, choices = "select", [None, *(choices or [True, False])]
    return FormField(
        name=name,
        description=described.get("description", ""),
        value=value,
        control=control,
        optional=optional,
        whole=form.get("type") == "integer",
        choices=choices,
        least=form.get("minimum"),
        most=form.get("maximum"),
    )


def _only_form(described: Mapping[str, Any], schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """Its schema apart from null. Empty if it may take several forms."""
    forms = [_resolved(each, schema) for each in described.get("anyOf", [described])]
    real = [each for each in forms if each.get("type") != "null"]
    return real[0] if len(real) == 1 else {}


def _resolved(form: Mapping[str, Any], schema: Mapping[str, Any]) -> Mapping[str, Any]:
    return schema["$defs"][form["$ref"].rpartition("/")[2]] if "$ref" in form else form
