"""Planting differences, and certifying that viewers could explain them in only one way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product, starmap
from random import Random
from typing import Any

from glossogen.authoring import draw_certified
from glossogen.scenarios.spot_the_difference.events import Kind, PlantedDifference, SceneObject
from glossogen.scenarios.spot_the_difference.scenes import (
    ATTRIBUTES,
    LOOKS,
    Cell,
    Edit,
    Look,
    Scene,
    Sighting,
    read_lines,
)

_ATTEMPTS = 50


@dataclass(frozen=True)
class Difference:
    """The object's cell in scene A, and in scene B."""

    kind: Kind
    before: Cell | None
    after: Cell | None


@dataclass(frozen=True)
class Case:
    a: Scene
    b: Scene
    differences: Sequence[Difference]

    def edit(self, difference: Difference) -> Edit:
        before, after = difference.before, difference.after
        return Edit(before and self.a.sighting(before), after and self.b.sighting(after))

    def logged(self, difference: Difference) -> PlantedDifference:
        before, after = edit = self.edit(difference)
        changed = before.look.differs_in(after.look) if before and after else []
        return PlantedDifference(
            kind=difference.kind,
            description=str(edit),
            scene_a_object=difference.before and logged_object(self.a, difference.before),
            scene_b_object=difference.after and logged_object(self.b, difference.after),
            changed_attribute=changed[0] if changed else None,
        )


def logged_object(scene: Scene, cell: Cell) -> SceneObject:
    look, region = scene.sighting(cell)
    return SceneObject(**look._asdict(), row=cell.row, column=cell.column, region=region)


@lru_cache(maxsize=32)
def fair_case(
    rng_state: tuple[Any, ...], grid_size: int, object_count: int, kinds: tuple[Kind, ...], count: int
) -> tuple[Case, int]:
    """Return a fair case and the number of draws it took.

    It is cached, since each round is dealt several times.
    """
    rng = Random()
    rng.setstate(rng_state)
    return draw_certified(
        lambda: plant(rng, grid_size, object_count, rng.choices(kinds, k=count)),
        lambda case: problems(case, count),
        _ATTEMPTS,
    )


@cache
def _regions(grid_size: int) -> dict[Cell, str]:
    cells = starmap(Cell, product(range(1, grid_size + 1), repeat=2))
    return {cell: cell.region(grid_size) for cell in cells}


def plant(rng: Random, grid_size: int, object_count: int, kinds: Sequence[Kind]) -> Case:
    """Draw a case with one difference of each of `kinds`. A move with no free cell to go to is left out."""
    regions = _regions(grid_size)
    fresh = list(regions)
    rng.shuffle(fresh)
    a = {fresh.pop(): rng.choice(LOOKS) for _ in range(object_count)}
    b, unedited, differences = dict(a), list(a), []
    for kind in kinds:
        before = None if kind == "object_added" else unedited.pop()
        after: Cell | None = None
        if before is None:
            after = fresh.pop()
            b[after] = rng.choice(LOOKS)
        elif kind == "attribute_changed":
            after = before
            b[after] = _changed(rng, a[before])
        elif kind == "object_removed":
            del b[before]
        elif elsewhere := [cell for cell in fresh if regions[cell] != regions[before]]:
            after = rng.choice(elsewhere)
            fresh.remove(after)
            b[after] = b.pop(before)
        else:
            continue
        differences.append(Difference(kind, before, after))
    return Case(Scene(grid_size, a), Scene(grid_size, b), differences)


def _changed(rng: Random, look: Look) -> Look:
    attribute = rng.choice(list(ATTRIBUTES))
    value = rng.choice([value for value in ATTRIBUTES[attribute] if value not in look])
    return look._replace(**{attribute: value})


def problems(case: Case, count: int) -> Iterator[str]:
    """Why the case is not a fair one with `count` differences."""
    if len(case.differences) < count:
        yield "an object had no free cell to move to"
    sides = [(each.kind, side) for each in case.differences for side in case.edit(each) if side]
    if len(set(sides)) < len(sides):
        yield "two differences of one kind involve objects that read alike"
    if not _has_one_explanation(_only_in(case.a, case.b), _only_in(case.b, case.a), count):
        yield "the objects that differ can be paired in another way"
    if not _has_one_explanation(read_lines(case.a.lines()), read_lines(case.b.lines()), count):
        yield "what the viewers read can be explained in another way"


def _only_in(scene: Scene, other: Scene) -> list[Sighting]:
    cells = (cell for cell, look in scene.objects.items() if other.objects.get(cell) != look)
    return [Sighting(scene.objects[cell], str(cell)) for cell in cells]


def _has_one_explanation(a: Sequence[Sighting], b: Sequence[Sighting], count: int) -> bool:
    found = map(Counter, explanations(a, b, count))
    first = next(found, None)
    return first is not None and first.total() == count and all(other == first for other in found)


def explanations(a: Sequence[Sighting], b: Sequence[Sighting], limit: int) -> Iterator[list[Edit]]:
    """Yield ways to turn `a` into `b` in at most `limit` edits. They include all the shortest, some twice.

    An edit may produce an object that both scenes have. The copy in `a` then needs an edit of its own. So a
    removal and an addition can also be explained as a move onto the place of an object that changed.
    """
    # These hold the objects that are not yet accounted for. The search changes them and restores them.
    left, right = Counter(a), Counter(b)
    partners = cache(lambda before: [after for after in right if _one_edit_apart(before, after)])

    def search(edits: list[Edit], lost: int, gained: int) -> Iterator[list[Edit]]:
        """`lost` counts the objects of `left` that `right` lacks, and `gained` the reverse."""
        if len(edits) + max(lost, gained) > limit:
            return
        if not lost:
            yield edits + [Edit(None, each) for each in (right - left).elements()]
            return
        before = next(each for each, count in left.items() if count > right.get(each, 0))
        left[before] -= 1
        for after in partners(before):
            if right[after]:
                is_shared = left[after] >= right[after]
                counts = (lost, gained) if is_shared else (lost - 1, gained - 1)
                right[after] -= 1
                yield from search([*edits, Edit(before, after)], *counts)
                right[after] += 1
        yield from search([*edits, Edit(before, None)], lost - 1, gained)
        left[before] += 1

    return search([], (left - right).total(), (right - left).total())


def _one_edit_apart(before: Sighting, after: Sighting) -> bool:
    if before.place != after.place:
        return before.look == after.look
    return len(before.look.differs_in(after.look)) == 1
