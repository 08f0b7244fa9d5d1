"""Whether a seat's messages mirror what it had to convey, beside what chance would give."""

from collections.abc import Iterator

import numpy as np

from glossogen.evaluation.compositionality import Measure, by_position, by_symbol, information, topography
from glossogen.evaluation.metric import AgentValue, Measurement, for_team, grouped, in_team_order
from glossogen.evaluation.metrics.speech import utterances
from glossogen.models.recording import Recording

_PERMUTATIONS = 200
_ROUNDING = 1e-9


def topographic_similarity(run: Recording) -> Iterator[Measurement]:
    """Whether similar meanings get similar messages."""
    return _against_chance(run, "topographic_similarity", "Spearman rho", topography)


def positional_disentanglement(run: Recording) -> Iterator[Measurement]:
    """Whether each position of a message tells of one attribute."""
    return _against_chance(run, "positional_disentanglement", "information gap", by_position)


def bag_of_symbols_disentanglement(run: Recording) -> Iterator[Measurement]:
    """Whether each symbol tells of one attribute, wherever it stands."""
    return _against_chance(run, "bag_of_symbols_disentanglement", "information gap", by_symbol)


def message_meaning_information(run: Recording) -> Iterator[Measurement]:
    """How much a whole message tells of the whole meaning."""
    return _against_chance(run, "message_meaning_information", "bits", information)


def _against_chance(run: Recording, name: str, unit: str, measure: Measure) -> Iterator[Measurement]:
    """Seats have meanings of different kinds, so each is measured alone and the team gets their mean."""
    teams = grouped((each.team_id, each) for each in utterances(run))
    for team in in_team_order(teams):
        rng = np.random.default_rng(0)
        seats, shuffled, n = [], [], 0
        for agent_id, said in sorted(grouped((each.agent_id, each) for each in teams[team]).items()):
            if statistic := measure([each.meaning for each in said], [each.symbols for each in said]):
                shuffled.append([statistic(rng.permutation(len(said))) for _ in range(_PERMUTATIONS)])
                note = f"n={len(said)}, baseline {np.mean(shuffled[-1]):.3f}"
                seats.append(AgentValue(agent_id=agent_id, value=statistic(np.arange(len(said))), note=note))
                n += len(said)
        if not seats:
            continue
        score, by_chance = float(np.mean([seat.value for seat in seats])), np.mean(shuffled, axis=0)
        baseline = float(by_chance.mean())
        p_value = (1 + int(np.sum(by_chance >= score - _ROUNDING))) / (1 + _PERMUTATIONS)
        yield Measurement(
            metric_name=for_team(name, team),
            score=score,
            score_unit=unit,
            summary=f"Shuffled: {baseline:.3f} (p = {p_value:.3f}, n = {n}).",
            per_agent=seats,
            n=n,
            baseline=baseline,
            p_value=p_value,
        )
