"""A language's templates: the order of its slots, what stands between them, and what may be left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from pydantic import BaseModel

from glossogen.evaluation.language.language import Language
from glossogen.evaluation.language.parts import Part, Slot, slot_name
from glossogen.evaluation.metric import grouped

_MOSTLY_CODE = 0.75

_Outline = tuple[tuple[str, Slot], ...]
"""Each slot once, with the text that first comes before it. A last item with no slot has the closing text."""


class Template(BaseModel):
    """A pattern that messages follow. `…` marks a part that is said once for each thing in a list.

    `doubled` counts the uses that contain a repeat.
    """

    agent_id: str
    template: str
    optional: list[str]
    uses: int
    doubled: int
    example: str


@dataclass(frozen=True)
class _Shape:
    outline: _Outline
    counts: Counter[Slot]
    separator: str | None
    is_doubled: bool
    text: str


def templates_of(language: Language) -> list[Template]:
    """A seat's templates, the most used first. A message that omits some slots still counts as a use."""
    shapes = [
        _shape(language, language.by_message[said.seq])
        for said in language.messages
        if not said.cut.is_prose and language.code_share(said) >= _MOSTLY_CODE
    ]
    by_outline = grouped((shape.outline, shape) for shape in shapes)
    common = sorted(by_outline, key=lambda outline: (-len(outline), -len(by_outline[outline])))
    hosts = [outline for outline in common if len(by_outline[outline]) > 1]
    families = grouped(
        (next((host for host in hosts if _shortens(shape.outline, host)), shape.outline), shape)
        for shape in shapes
    )
    agent_id = language.messages[0].agent_id
    templates = [_template(agent_id, outline, own) for outline, own in families.items() if len(own) > 1]
    return sorted(templates, key=lambda template: -template.uses)


def _shape(language: Language, parts: Sequence[Part]) -> _Shape:
    text = parts[0].said.text
    before: dict[Slot, str] = {}
    counts: Counter[Slot] = Counter()
    pending, separator, at = "", None, parts[0].start
    for part in parts:
        pending += " " if any(map(str.isspace, text[at : part.start])) else ""
        at = part.end
        if part.slot:
            if part.slot in before and separator is None:
                separator = pending.removesuffix(before[part.slot].strip())
            before.setdefault(part.slot, pending)
            counts[part.slot] += 1
        pending = pending + part.form if part.role == "filler" and language.is_syntax(part) else ""
    outline = (*((lead, slot) for slot, lead in before.items()), (pending, ()))
    return _Shape(outline, counts, separator, any(part.role == "repeat" for part in parts), text)


def _shortens(outline: _Outline, host: _Outline) -> bool:
    slots = (slot for _, slot in host)
    return len(outline) < len(host) and all(slot in slots for _, slot in outline)


def _template(agent_id: str, outline: _Outline, shapes: Sequence[_Shape]) -> Template:
    listed = {slot for shape in shapes for slot, count in shape.counts.items() if count > 1}
    separators = Counter(shape.separator for shape in shapes if shape.separator is not None)
    text, optional = "", []
    for is_list, run in groupby(outline[:-1], lambda item: item[1] in listed):
        items = list(run)
        pieces = [piece for lead, slot in items for piece in (lead, f"{{{slot_name(slot)}}}")]
        body = "".join(pieces[1:])
        if is_list:
            body = f"{f'({body})' if len(items) > 1 else body}{separators.most_common(1)[0][0]}…"
        text += pieces[0] + body
        for _, slot in items:
            fullest = (max(1, *(shape.counts[each] for _, each in items)) for shape in shapes)
            if any(shape.counts[slot] < most for shape, most in zip(shapes, fullest, strict=True)):
                optional.append(slot_name(slot))
    return Template(
        agent_id=agent_id,
        template=text + outline[-1][0],
        optional=optional,
        uses=len(shapes),
        doubled=sum(shape.is_doubled for shape in shapes),
        example=[shape.text for shape in shapes if shape.outline == outline][-1],
    )
