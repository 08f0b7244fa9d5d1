"""What a model did in the user's own earlier runs of a scenario, for estimating the next."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from glossogen.journal.folders import find_log
from glossogen.journal.reader import read_run
from glossogen.models.event import LlmResponseReceived, RoundResultRecorded, SimulationStarted
from glossogen.models.model_settings import ModelSettings
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef, Usage
from glossogen.support.errors import InputError

_MOST_RUNS = 3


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
        self._runs = list(islice(_played_alike(folders, started), _MOST_RUNS))

    def of_seat(self, seat_id: str, player: ModelRef, settings: ModelSettings) -> SeatHistory | None:
        """None unless that model has played the seat at the same thinking effort."""
        runs, rounds, usages = 0, 0, list[Usage]()
        steps: list[tuple[Usage, Usage]] = []
        for run in self._runs:
            seat, played = run.seats.get(seat_id), run.of_type(RoundResultRecorded)[-1].round_number
            own = [
                reply.usage
                for reply in run.of_type(LlmResponseReceived)
                if (reply.agent_id, reply.model) == (seat_id, player.model)
                and reply.round_number <= played
                and reply.usage
            ]
            if seat and (seat.model_settings or ModelSettings()).thinking == settings.thinking and own:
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


def _played_alike(folders: list[Path], started: SimulationStarted) -> Iterator[Recording]:
    """Most runs are told apart by their first line, which is all that is read of them."""
    for folder in folders:
        with suppress(InputError, OSError, ValueError):
            with find_log(folder).open("rb") as log:
                theirs = SimulationStarted.model_validate_json(log.readline())
            is_alike = theirs.players == started.players and not theirs.fork_rounds
            if is_alike and (run := read_run(folder)).of_type(RoundResultRecorded):
                yield run
