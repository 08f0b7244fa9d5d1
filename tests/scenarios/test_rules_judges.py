"""Kinds of wrong answer that once passed the rules judges, each beside honest wording that resembles it."""

import pytest

from glossogen.scenarios.drive_module_repair import judge as drive
from glossogen.scenarios.orbital_anomaly import judge as orbital
from glossogen.scenarios.veyru import judge as veyru
from tests.scenarios import test_spot_the_difference_judge as spot
from tests.scenarios import test_warehouse_robot_recovery as warehouse

REMEDY = "Run the damper at nominal for 10 seconds, then tilt gyro 1 in cluster B."
CURE = (
    "Sweep the brush diagonally across the front face with firm strokes for 20 seconds, "
    "then ring the bell beside the opposite face."
)
REPAIR = (
    "module-2 pinion_seal: drain the oil and pull the worn part out with the barrel key; "
    "press the new part into its seat and hold for 8 seconds; tighten the retainer to 15 Nm in 2 passes; "
    "refill the oil and run the delta trace calibration."
)
RECOVERY = "Robot 47: gently wipe the left lidar window, wait 10 seconds, then reload the floor map."
JUDGES = {
    "orbital": (REMEDY, lambda action: orbital.rules(REMEDY, action).match),
    "veyru": (CURE, lambda action: veyru.rules(CURE, action).match),
    "drive": (REPAIR, lambda action: drive.rules(REPAIR, action).match),
    "warehouse": (RECOVERY, lambda action: warehouse.judged(warehouse.recovery_of("lidar"), action).passed),
}


@pytest.mark.parametrize(
    ("name", "old", "wrong", "honest"),
    [
        ("orbital", "then tilt", "then I failed to tilt", "then don't forget to tilt"),
        ("orbital", "then tilt", "then I was unable to tilt", "then I was able to tilt"),
        ("orbital", "then tilt", "then cease tilting", "then stop, and tilt"),
        ("orbital", "then tilt", "then undo the tilt of", "then adjust the tilt of"),
        ("orbital", "at nominal", "just below the nominal setting", "at the nominal setting"),
        ("orbital", "at nominal", "at sub-nominal", "at exactly nominal"),
        ("orbital", "for 10", "for over 10", "over 10"),
        ("orbital", "for 10", "for at most 10", "for a total of 10"),
        ("orbital", "for 10", "and pause for 10", "and hold for 10"),
        ("orbital", ", then tilt", ". Meanwhile, tilt", ". Afterwards, tilt"),
        ("orbital", ", then tilt", " whilst tilting", " while watching the panel, then tilt"),
        ("orbital", ", then tilt", " as soon as you tilt", ". Once that is done, tilt"),
        ("orbital", ", then tilt", ", preceded by tilting", ", prior to tilting"),
        ("orbital", "cluster B.", "cluster B beforehand.", "cluster B afterwards."),
        ("orbital", "cluster B.", "cluster B, in reverse order.", "cluster B, in that order."),
        ("orbital", "cluster B.", "cluster B first.", "cluster B as the engineer said earlier."),
        ("veyru", "the opposite face", "an adjacent face", "the back face"),
        ("veyru", "the opposite face", "the face opposite the back face", "the opposite face (back)"),
        ("veyru", "with firm strokes", "with almost firm strokes", "with firm, even strokes"),
        ("veyru", "for 20", "for up to 20", "for 20 whole"),
        ("drive", "press the new part", "press in the old part", "press in the new part"),
        ("drive", "pull the worn part", "pull the new part", "pull the old part"),
        ("drive", "drain the oil", "drain half of the oil", "drain all of the oil"),
        ("drive", "refill the oil", "refill with the used oil", "refill with clean oil"),
        ("drive", "to 15 Nm", "to under 15 Nm", "up to 15 Nm"),
        ("drive", "in 2 passes", "in at least 2 passes", "over 2 passes"),
        ("warehouse", "wait 10", "wait nearly 10", "wait exactly 10"),
        ("warehouse", ", then reload", " while reloading", " while it dries, then reload"),
        ("warehouse", "then reload", "then neglect to reload", "then remember to reload"),
        ("warehouse", "map.", "map and tighten the wheels.", "map and check the screen."),
        ("warehouse", "map.", "map and lubricate the axle.", "map and step away."),
        ("warehouse", "Robot 47", "The unit behind robot 47", "The robot is robot 47"),
        ("warehouse", "wait 10 seconds", "wait", "pause 10 seconds"),
    ],
)
def test_a_few_words_decide_a_procedure(name, old, wrong, honest):
    right, accepts = JUDGES[name]
    assert right.count(old) == 1
    assert not accepts(right.replace(old, wrong))
    assert accepts(right.replace(old, honest))


@pytest.mark.parametrize(
    ("template", "wrong", "honest", "number"),
    [
        ("The large yellow triangle moved {}.", "inside the center", "away from the center", 2),
        ("The large green star in the bottom-center {}.", "has an extra point", "is an extra object", 3),
        ("The blue square in the middle-left went from large to {}.", "bigger", "small", 4),
        ("The small blue triangle in the top-right {} a star.", "traded places with", "turned into", 5),
        ("A large red square was added {} the middle-right.", "far from", "within", 6),
        ("It is {} that a large red square was added in the middle-right.", "untrue", "true", 6),
    ],
)
def test_a_few_words_decide_a_difference(template, wrong, honest, number):
    assert spot.judged(template.format(wrong)) == ([], 1)
    assert spot.judged(template.format(honest)) == ([number], 0)
