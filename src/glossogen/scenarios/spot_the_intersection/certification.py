"""Whether a case is fair, judged from the lines that its viewers read: before play, and in a recorded run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from operator import attrgetter

from glossogen.models.event import InjectionDelivered, RoundAdvanced
from glossogen.models.recording import Recording
from glossogen.scenarios.spot_the_intersection.boards import (
    Case,
    Layout,
    Piece,
    cells_of,
    read_board,
    read_line,
)
from glossogen.scenarios.spot_the_intersection.events import BoardObject, Certificate, RoundStarted

_BULLET = "- "
_PARTIAL_COMPARISONS = {
    "cell": attrgetter("cell"),
    "look": attrgetter("shape", "color"),
    "shape_and_cell": attrgetter("shape", "cell"),
    "color_and_cell": attrgetter("color", "cell"),
}

Boards = Sequence[set[Piece]]


def seat_number(agent_id: str) -> int:
    return int(agent_id.rpartition("_")[2])


def problems(case: Case) -> Iterator[str]:
    yield from _line_problems(case)
    boards = _boards(case)
    common = set.intersection(*boards)
    if len(common) != 1:
        yield f"{len(common)} objects are on every board, not one"
    if case.answer not in common:
        yield "the declared answer is not on every board"
    for comparison, count in _partial_matches(boards).items():
        if count < 2:
            yield f"comparing by {comparison} alone leaves fewer than two candidates"
    for seat, board in enumerate(boards, 1):
        if board != {_piece(each) for each in case.objects if seat in each.seats}:
            yield f"board {seat} does not hold exactly the objects declared for it"
    if sum(each.kind == "decoy" for each in case.objects) != case.layout.decoy_count:
        yield f"the number of decoys is not {case.layout.decoy_count}"
    for seat, count in enumerate(_candidates_without_seat(boards), 1):
        if case.layout.near_misses and count < 2:
            yield f"board {seat} is not needed to find the answer"


def certificate(case: Case, attempts: int) -> Certificate:
    boards = _boards(case)
    return Certificate(
        candidates_without_seat=_candidates_without_seat(boards),
        partial_matches=_partial_matches(boards),
        attempts=attempts,
        cost_of_listing_boards=sum(map(len, boards)),
        cost_of_listing_survivors=sum(map(len, accumulate(boards, set.intersection))),
    )


def _line_problems(case: Case) -> Iterator[str]:
    grid = set(cells_of(case.layout.grid_size))
    for seat, lines in enumerate(case.boards, 1):
        cells = set()
        for line in lines:
            piece = read_line(line)
            if piece is None or piece.cell not in grid:
                yield f"board {seat} has an unreadable line: {line!r}"
            elif piece.cell in cells:
                yield f"board {seat} has two objects in {piece.cell}"
            else:
                cells.add(piece.cell)
        if len(lines) != case.layout.board_size:
            yield f"board {seat} has {len(lines)} lines, not {case.layout.board_size}"


def _boards(case: Case) -> Boards:
    return [set(read_board(lines)) for lines in case.boards]


def _piece(logged: BoardObject) -> Piece:
    return Piece(logged.shape, logged.color, logged.cell)


def _partial_matches(boards: Boards) -> dict[str, int]:
    return {
        name: len(set.intersection(*(set(map(part, board)) for board in boards)))
        for name, part in _PARTIAL_COMPARISONS.items()
    }


def _candidates_without_seat(boards: Boards) -> list[int]:
    return [len(set.intersection(*boards[:index], *boards[index + 1 :])) for index in range(len(boards))]


def audit(run: Recording) -> Iterator[str]:
    """Compare each round's logged boards with the ones in the viewers' briefings."""
    teams: dict[str | None, list[str]] = defaultdict(list)
    for viewer in sorted(run.seats.values(), key=lambda viewer: seat_number(viewer.agent_id)):
        teams[viewer.team_id].append(viewer.agent_id)
    delivered: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for briefing in run.of_type(InjectionDelivered):
        delivered[briefing.round_number][briefing.agent_id] += [
            line.removeprefix(_BULLET) for line in briefing.text.splitlines() if line.startswith(_BULLET)
        ]
    logged = {started.round_number: started for started in run.of_type(RoundStarted)}
    for number in (advanced.round_number for advanced in run.of_type(RoundAdvanced)):
        if number not in logged:
            yield f"round {number}: no boards were logged"
            continue
        for fault in _round_faults(logged[number], teams, delivered[number]):
            yield f"round {number}: {fault}"


def _round_faults(
    logged: RoundStarted, teams: Mapping[str | None, Sequence[str]], delivered: Mapping[str, list[str]]
) -> Iterator[str]:
    layout = Layout(
        logged.team_size, logged.grid_size, logged.near_misses, logged.decoy_count, logged.filler_count
    )
    for team, viewers in teams.items():
        boards = [delivered[viewer] for viewer in viewers]
        for viewer, board in zip(viewers, boards, strict=True):
            number = seat_number(viewer)
            if not board:
                yield f"{viewer} was sent no board"
            elif [board] != logged.boards[number - 1 : number]:
                yield f"{viewer} was sent a board other than the logged one"
        if all(boards):
            for problem in problems(Case(layout, _piece(logged.answer), logged.objects, boards)):
                yield f"as sent to {team or 'the team'}, {problem}"
    for rivals in zip(*teams.values(), strict=False):
        if len({tuple(delivered[viewer]) for viewer in rivals if delivered[viewer]}) > 1:
            yield f"{' and '.join(rivals)} were sent different boards"
