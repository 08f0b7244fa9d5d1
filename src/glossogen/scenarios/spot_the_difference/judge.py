"""The judge: what it is told of a case, and the rules that can stand in for a model."""

from collections.abc import Sequence
from typing import Any, TypedDict

from pydantic import BaseModel, Field

from glossogen.authoring import Judge
from glossogen.scenarios.spot_the_difference.cases import Case, Difference
from glossogen.scenarios.spot_the_difference.claims import (
    Change,
    Claim,
    Landmark,
    read_claim,
    unknown_words_in,
)
from glossogen.scenarios.spot_the_difference.events import Kind
from glossogen.scenarios.spot_the_difference.scenes import Cell, Scene

# The scenes are interchangeable, so that an addition and a removal are the same claim.
_CHANGES: dict[Kind, Change] = {
    "attribute_changed": "changed",
    "object_moved": "moved",
    "object_added": "in one scene",
    "object_removed": "in one scene",
}

Located = tuple[Scene, Cell]


class Verdict(BaseModel):
    explanation: str = Field(description="For each item, which difference it matches, or why none.")
    matched_difference_indices: list[int] = Field(
        description="The numbers of the true differences that some item matches."
    )
    false_positive_count: int = Field(ge=0, description="How many items match no true difference.")


class _Object(TypedDict):
    look: Sequence[str]
    region: str
    neighbours: list[tuple[Sequence[str], str]]


class _Truth(TypedDict):
    """`sides` has the object as it is in each scene.

    `similar` has the objects that it could be confused with.
    """

    change: Change
    sides: list[_Object]
    similar: list[_Object]


def evidence(case: Case, items: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a model judge is shown, and the same facts as data for the rules."""
    differences, truths = [], []
    for number, difference in enumerate(case.differences, 1):
        sides = _sides(case, difference)
        similar = _similar(case, sides)
        looks = [scene.objects[cell] for scene, cell in sides]
        differences.append(
            {
                "number": number,
                "description": str(case.edit(difference)),
                "object": [scene.line(cell, scene.neighbours(cell)) for scene, cell in sides],
                "has_lookalikes": any(scene.objects[cell] in looks for scene, cell in similar),
                "similar_objects": sorted({str(scene.sighting(cell)) for scene, cell in similar}),
            }
        )
        truths.append(
            _Truth(
                change=_CHANGES[difference.kind],
                sides=[_as_data(*each) for each in sides],
                similar=[_as_data(*each) for each in similar],
            )
        )
    numbered = [{"number": number, "text": item} for number, item in enumerate(items, 1)]
    return {"differences": differences, "items": numbered}, {"truths": truths}


def _sides(case: Case, difference: Difference) -> list[Located]:
    return [
        (scene, cell) for scene, cell in ((case.a, difference.before), (case.b, difference.after)) if cell
    ]


def _similar(case: Case, sides: Sequence[Located]) -> list[Located]:
    """The other objects of both scenes that are at most one attribute away."""
    cells, looks = [cell for _, cell in sides], [scene.objects[cell] for scene, cell in sides]
    return [
        (scene, cell)
        for scene in (case.a, case.b)
        for cell, look in scene.objects.items()
        if cell not in cells and any(len(look.differs_in(own)) <= 1 for own in looks)
    ]


def _as_data(scene: Scene, cell: Cell) -> _Object:
    look, region = scene.sighting(cell)
    neighbours: list[tuple[Sequence[str], str]] = [
        (scene.objects[each], cell.direction_to(each)) for each in scene.neighbours(cell)
    ]
    return _Object(look=look, region=region, neighbours=neighbours)


def _rules(differences: object, items: Sequence[dict[str, Any]], truths: Sequence[_Truth]) -> Verdict:
    matches = []
    for item in items:
        claim = read_claim(item["text"])
        fitting = [number for number, truth in enumerate(truths, 1) if claim and _matches(claim, truth)]
        matches.append(fitting[0] if len(fitting) == 1 else None)
    return Verdict(
        explanation=" ".join(
            f"Item {number}: {f'difference {match}' if match else 'no match'}."
            for number, match in enumerate(matches, 1)
        ),
        matched_difference_indices=sorted({match for match in matches if match}),
        false_positive_count=matches.count(None),
    )


def _matches(claim: Claim, truth: _Truth) -> bool:
    sides = truth["sides"]
    first, last = set(sides[0]["look"]), set(sides[-1]["look"])
    regions = {side["region"] for side in sides}
    return (
        claim.change == truth["change"]
        and first ^ last <= claim.attributes <= first | last
        and all(place & regions for place in claim.places)
        and (len(claim.places) < 2 or regions <= frozenset.union(*claim.places))
        and all(any(_is_beside(side, landmark) for side in sides) for landmark in claim.landmarks)
        and not any(_could_mean(claim, other, sides) for other in truth["similar"])
    )


def _is_beside(subject: _Object, landmark: Landmark) -> bool:
    return any(
        landmark.attributes.issubset(look) and landmark.direction.issubset(direction.split("-"))
        for look, direction in subject["neighbours"]
    )


def _could_mean(claim: Claim, other: _Object, sides: Sequence[_Object]) -> bool:
    """Whether the claim fits another object too. Naming the region is enough if a lookalike shares it."""
    if claim.places and any(
        (side["look"], side["region"]) == (other["look"], other["region"]) for side in sides
    ):
        return False
    return (
        any(claim.attributes.intersection(side["look"]).issubset(other["look"]) for side in sides)
        and (not claim.places or any(other["region"] in place for place in claim.places))
        and all(_is_beside(other, landmark) for landmark in claim.landmarks)
    )


def _unknown_words(items: Sequence[dict[str, Any]], **_rest: object) -> list[str]:
    return [word for item in items for word in unknown_words_in(item["text"])]


JUDGE = Judge(
    template="judge.jinja",
    verdict=Verdict,
    rules=_rules,
    revised="judge_v2.jinja",
    unknown_words=_unknown_words,
)
