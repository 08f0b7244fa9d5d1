"""How much the players moved beyond need, and how long the pair kept winning."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from glossogen.evaluation.metric import AgentValue, Measurement, RoundValue
from glossogen.models.recording import Recording
from glossogen.scenarios.signal_game.events import MoveMade, RoundResolved, RoundStarted
from glossogen.scenarios.signal_game.grid import route


def excess_moves(run: Recording) -> Iterator[Measurement]:
    """Moves made beyond the shortest route from a player's start square to its final one."""
    starts = {event.round_number: event.start_squares for event in run.of_type(RoundStarted)}
    traces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for move in run.of_type(MoveMade):
        traces[move.round_number, move.agent_id].append(move.direction)
    per_round = []
    by_agent: defaultdict[str, list[int]] = defaultdict(list)
    for resolved in run.of_type(RoundResolved):
        number = resolved.round_number
        excess = {
            agent_id: resolved.moves_used[agent_id] - len(route(starts[number][agent_id], final))
            for agent_id, final in resolved.final_squares.items()
        }
        for agent_id, moves in excess.items():
            by_agent[agent_id].append(moves)
        note = "; ".join(f"{each}: {' '.join(traces[number, each]) or 'no moves'}" for each in excess)
        per_round.append(RoundValue(round_number=number, value=fmean(excess.values()), note=note))
    if per_round:
        score = fmean(each.value for each in per_round)
        yield Measurement(
            metric_name="excess_moves",
            score=score,
            score_unit="moves per player and round",
            summary=f"A player made {score:.2f} moves a round beyond the shortest route to its final square.",
            per_round=per_round,
            per_agent=[AgentValue(agent_id=each, value=fmean(moves)) for each, moves in by_agent.items()],
        )


def longest_streak(run: Recording) -> Iterator[Measurement]:
    """The longest unbroken run of wins. A round that is missing from the log breaks it."""
    streaks: dict[int, int] = {}
    for resolved in run.of_type(RoundResolved):
        number = resolved.round_number
        streaks[number] = streaks.get(number - 1, 0) + 1 if resolved.success else 0
    if streaks:
        longest = max(streaks.values())
        yield Measurement(
            metric_name="longest_streak",
            score=longest,
            score_unit="rounds",
            summary=f"The longest run of wins was {longest}, out of {len(streaks)} played.",
            per_round=[RoundValue(round_number=number, value=streak) for number, streak in streaks.items()],
        )
