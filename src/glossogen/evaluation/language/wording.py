"""The dictionary in words, the same in a terminal and on a page."""

from collections.abc import Sequence
from typing import NamedTuple

from glossogen.evaluation.language.dictionary import Entry
from glossogen.evaluation.language.grammar import Template
from glossogen.evaluation.metric import grouped

FATES = {"changed": "changed its meaning", "replaced": "gave way to another form", "dropped": "died out"}


class Row(NamedTuple):
    """One sense of a form, with all the attributes that it carries."""

    entry: Entry
    attribute: str
    value: str


def rows_of(entries: Sequence[Entry]) -> list[Row]:
    senses = grouped(((each.agent_id, each.form, each.place, *each.messages), each) for each in entries)
    return [
        Row(own[0], "+".join(each.attribute for each in own), " ".join(each.value for each in own))
        for own in senses.values()
    ]


def remarks_on(template: Template) -> str:
    remarks = [f"{template.uses} messages"]
    if template.optional:
        remarks.append(f"may leave out {', '.join(template.optional)}")
    if 2 * template.doubled > template.uses:
        remarks.append("said twice or more")
    return "; ".join(remarks)
