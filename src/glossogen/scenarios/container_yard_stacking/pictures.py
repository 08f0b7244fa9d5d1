"""The yard as it was dealt, as it should end, and as each team left it."""

from collections.abc import Collection, Iterator, Mapping

from glossogen.authoring.boards import Board, Square
from glossogen.models.recording import Recording
from glossogen.scenarios.container_yard_stacking.events import CaseStarted, Container, MoveJudged


def draw_boards(played: Recording) -> Iterator[Board]:
    for case in played.of_type(CaseStarted):
        dealt = {each.slot: each.container for each in case.initial_row if each.container}
        goal = {job.target_slot: job.container for job in case.batch}
        yield _row("As dealt", case, dealt)
        yield _row("Where each belongs", case, goal)
        yards: dict[str | None, dict[int, Container]] = {}
        for move in played.of_type(MoveJudged):
            yard = yards.setdefault(move.team_id, dict(dealt))
            if not move.soft_rejected and move.submitted_from_slot in yard:
                yard[move.submitted_to_slot] = yard.pop(move.submitted_from_slot)
        for team, yard in yards.items():
            astray = [slot for slot, container in yard.items() if goal.get(slot) != container]
            yield _row(f"As {team or 'the team'} left it (outlined: out of place)", case, yard, astray)


def _row(
    title: str, case: CaseStarted, slots: Mapping[int, Container], marked: Collection[int] = ()
) -> Board:
    numbers = {str(job.container): str(number) for number, job in enumerate(case.batch, 1)}
    squares = [
        Square(
            column=slot,
            row=1,
            shape="square",
            colour=container.attributes[0].value,
            label=numbers.get(str(container), ""),
            note=f"slot {slot}: {container}",
            marked=slot in marked,
        )
        for slot, container in slots.items()
    ]
    return Board(title=title, columns=case.yard_slot_count, rows=1, squares=squares)
