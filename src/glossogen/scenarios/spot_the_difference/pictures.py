"""The two scenes, with the planted differences outlined and numbered."""

from collections.abc import Iterator, Sequence

from glossogen.authoring.boards import Board, Square
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_difference.events import CaseStarted, SceneObject


def draw_boards(played: Recording) -> Iterator[Board]:
    for case in played.of_type(CaseStarted):
        yield _scene("Scene A", case, case.scene_a, [each.scene_a_object for each in case.differences])
        yield _scene("Scene B", case, case.scene_b, [each.scene_b_object for each in case.differences])


def _scene(
    title: str, case: CaseStarted, objects: Sequence[SceneObject], planted: Sequence[SceneObject | None]
) -> Board:
    squares = [
        Square(
            column=each.column,
            row=each.row,
            shape=each.shape,
            colour=each.color,
            small=each.size == "small",
            label=str(planted.index(each) + 1) if each in planted else "",
            note=f"{each.size} {each.color} {each.shape}, {each.region}",
            marked=each in planted,
        )
        for each in objects
    ]
    return Board(title=title, columns=case.grid_size, rows=case.grid_size, squares=squares)
