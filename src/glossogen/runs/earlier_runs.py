"""What a model did in the user's own earlier runs of a scenario, for estimating the next."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.event import LlmResponseReceived, RoundResultRecorded, SimulationStarted
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef, Usage
from glossogen.support.errors import InputError

_MOST_RUNS = 3
_MOST_LOOKED_AT = 500


@dataclass(frozen=True)
class SeatHistory:
    """Means over the finished rounds of one seat, in its server's own token counts."""

    runs: int
    calls_a_round: float
    reply_tokens: float
    growth_a_call: float
    cache_share: float
    """Of the tokens that a request repeated, the share that was read from the cache."""


class EarlierRuns:
    def __init__(self, runs_dir: Path | None, started: SimulationStarted) -> None:
        folders = sorted((runs_dir / started.scenario_name).glob("*/"), reverse=True) if runs_dir else []
        self._runs = list(islice(_played_alike(folders[:_MOST_LOOKED_AT], started), _MOST_RUNS))

    def of_seat(self, seat_id: str, player: ModelRef) -> SeatHistory | None:
        """None unless that model has played the seat."""
        runs, rounds, usages = 0, 0, list[Usage]()
        steps: list[tuple[Usage, Usage]] = []
        for run in self._runs:
            played = run.of_type(RoundResultRecorded)[-1].round_number
            own = [
                reply.usage
                for reply in run.of_type(LlmResponseReceived)
                if (reply.agent_id, reply.model) == (seat_id, player.model)
                and reply.round_number <= played
                and reply.usage
            ]
            if own:
                runs, rounds, usages = runs + 1, rounds + played, usages + own
                steps += [pair for pair in pairwise(own) if pair[1].input_tokens > pair[0].input_tokens]
        if not steps:
            return None
        repeated = sum(before.input_tokens for before, _ in steps)
        return SeatHistory(
            runs=runs,
            calls_a_round=len(usages) / rounds,
            reply_tokens=sum(usage.output_tokens for usage in usages) / len(usages),
            growth_a_call=(sum(after.input_tokens for _, after in steps) - repeated) / len(steps),
            cache_share=min(sum(after.cache_read_input_tokens for _, after in steps) / repeated, 1.0),
        )


def _lineup(started: SimulationStarted) -> dict[str, tuple[ModelRef, object]]:
    """Each seat's player, and how hard it thinks."""
    knobs, lineup = started.scenario_config, {}
    for seat_id, player in started.players.items():
        own = knobs.get("model_overrides", {}).get(seat_id, {})
        lineup[seat_id] = (
            player,
            own.get("model_settings", knobs.get("agent_model_settings", {})).get("thinking"),
        )
    return lineup


def _played_alike(folders: list[Path], started: SimulationStarted) -> Iterator[Recording]:
    """Most runs are told apart by their first line, which is all that is read of them."""
    for folder in folders:
        with suppress(InputError, OSError, ValueError, AttributeError):
            with find_log(folder).open("rb") as log:
                theirs = SimulationStarted.model_validate_json(log.readline())
            is_alike = _lineup(theirs) == _lineup(started) and not theirs.fork_rounds
            if is_alike and (run := read_run(folder)).of_type(RoundResultRecorded):
                yield run
