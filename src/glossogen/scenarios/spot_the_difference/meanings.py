"""What each viewer has to say of the scenes."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning, Value, speakers
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_difference.events import CaseStarted, SceneObject


def read_meanings(played: Recording) -> Iterator[Meaning]:
    """Its own objects, and then those that only its partner has, which it may name once it has heard them."""
    for case in played.of_type(CaseStarted):
        for seat_id in speakers(played):
            own, other = (case.scene_a, case.scene_b) if "left" in seat_id else (case.scene_b, case.scene_a)
            objects = [*own, *(each for each in other if each not in own)]
            yield Meaning(seat_id, {"objects": [_seen(each) for each in objects]})


def _seen(thing: SceneObject) -> dict[str, Value]:
    """A viewer is told the region, and never the square."""
    return {"size": thing.size, "colour": thing.color, "shape": thing.shape, "region": thing.region}
