"""A form's fields, from the JSON schema of a scenario's knobs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Control = Literal["checkbox", "select", "number", "text", "json"]

_CONTROLS: dict[str, Control] = {
    "boolean": "checkbox",
    "integer": "number",
    "number": "number",
    "string": "text",
}


@dataclass(frozen=True)
class KnobField:
    """An `optional` one may be left empty, for null."""

    name: str
    description: str
    value: Any
    control: Control
    optional: bool
    whole: bool
    choices: Sequence[Any]
    least: float | None
    most: float | None


def knob_fields(schema: Mapping[str, Any], values: Mapping[str, Any]) -> Iterator[KnobField]:
    for name, described in schema["properties"].items():
        if name not in values:
            continue
        forms = [_resolved(each, schema) for each in described.get("anyOf", [described])]
        real = [each for each in forms if each.get("type") != "null"]
        form = real[0] if len(real) == 1 else {}
        choices = form.get("enum", [form["const"]] if "const" in form else [])
        control = "select" if choices else _CONTROLS.get(form.get("type", ""), "json")
        optional = len(real) < len(forms)
        if optional and control in ("checkbox", "select"):
            control, choices = "select", [None, *(choices or [True, False])]
        yield KnobField(
            name=name,
            description=described.get("description", ""),
            value=values[name],
            control=control,
            optional=optional,
            whole=form.get("type") == "integer",
            choices=choices,
            least=form.get("minimum"),
            most=form.get("maximum"),
        )


def _resolved(form: Mapping[str, Any], schema: Mapping[str, Any]) -> Mapping[str, Any]:
    return schema["$defs"][form["$ref"].rpartition("/")[2]] if "$ref" in form else form
