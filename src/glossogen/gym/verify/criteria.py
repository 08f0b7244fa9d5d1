"""Every kind of criterion, as a scenario file names it."""

from typing import Annotated

from pydantic import Discriminator, Tag

from glossogen.gym.verify.check import Text
from glossogen.gym.verify.conduct_checks import Agreed, Called, CalledInOrder, Sent, Unchanged
from glossogen.gym.verify.value_checks import (
    Contains,
    FitsSchema,
    HasLength,
    HasValue,
    IsNear,
    Matches,
    PassesFunction,
)
from glossogen.support.validation import UNION_TAG


def _tag_of(criterion: object) -> str:
    if isinstance(criterion, str):
        return f"{UNION_TAG}str"
    kind = criterion.get("type") if isinstance(criterion, dict) else getattr(criterion, "type", None)
    return f"{UNION_TAG}{kind}"


Criterion = Annotated[
    Annotated[Text, Tag(f"{UNION_TAG}str")]
    | Annotated[FitsSchema, Tag(f"{UNION_TAG}json_schema")]
    | Annotated[HasValue, Tag(f"{UNION_TAG}value")]
    | Annotated[IsNear, Tag(f"{UNION_TAG}number")]
    | Annotated[Contains, Tag(f"{UNION_TAG}contains")]
    | Annotated[Matches, Tag(f"{UNION_TAG}regex")]
    | Annotated[HasLength, Tag(f"{UNION_TAG}length")]
    | Annotated[PassesFunction, Tag(f"{UNION_TAG}python")]
    | Annotated[Called, Tag(f"{UNION_TAG}called")]
    | Annotated[CalledInOrder, Tag(f"{UNION_TAG}call_order")]
    | Annotated[Sent, Tag(f"{UNION_TAG}sent")]
    | Annotated[Agreed, Tag(f"{UNION_TAG}agreed")]
    | Annotated[Unchanged, Tag(f"{UNION_TAG}unchanged")],
    Discriminator(
        _tag_of,
        custom_error_type="unknown_criterion",
        custom_error_message="expected a sentence, or an object whose type is json_schema, value, number, "
        "contains, regex, length, python, called, call_order, sent, agreed or unchanged",
    ),
]
