"""Asking a scenario for its boards. A page never fails for want of them."""

from glossogen.authoring.boards import Board
from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.models.recording import Recording
from glossogen.runs.scenario_errors import describe_exception


def boards_of(
    scenario_name: str, played: Recording, seat_id: str | None = None
) -> tuple[list[Board], str | None]:
    """One round's boards, or one seat's, or why there are none. A scenario that is not installed has none."""
    if scenario_name not in scenario_entry_points():
        return [], None
    try:
        scenario = load_scenario(scenario_name)
        drawn = scenario.seat_boards(played, seat_id) if seat_id else scenario.boards(played)
        return [Board.model_validate(board) for board in drawn], None
    except Exception as error:
        return [], describe_exception(error).partition("\n")[0]
