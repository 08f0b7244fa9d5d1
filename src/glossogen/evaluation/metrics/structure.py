"""Whether the structure of a seat's messages mirrors that of its meanings, compared with chance."""

from collections.abc import Iterator, Sequence

import numpy as np

from glossogen.evaluation.compositionality import Measure, by_position, by_symbol, information, topography
from glossogen.evaluation.language.corpus import attributes_of, corpus_of
from glossogen.evaluation.language.dictionary import decipher
from glossogen.evaluation.metric import AgentValue, Measurement, for_team, grouped, in_team_order
from glossogen.evaluation.metrics.speech import Utterance, utterances
from glossogen.models.event import MessageSent
from glossogen.models.recording import Recording
from glossogen.support.statistics import permutation_p_value

_PERMUTATIONS = 200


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
    teams = grouped((each.team_id, each) for each in _spoken(run))
    for team in in_team_order(teams):
        rng = np.random.default_rng(0)
        seats, shuffled, measured = [], [], []
        for agent_id, said in sorted(grouped((each.agent_id, each) for each in teams[team]).items()):
            if statistic := measure([each.meaning for each in said], [each.symbols for each in said]):
                shuffled.append([statistic(rng.permutation(len(said))) for _ in range(_PERMUTATIONS)])
                note = f"n={len(said)}, baseline {np.mean(shuffled[-1]):.3f}"
                seats.append(AgentValue(agent_id=agent_id, value=statistic(np.arange(len(said))), note=note))
                measured += said
        if not seats:
            continue
        score, by_chance = float(np.mean([seat.value for seat in seats])), np.mean(shuffled, axis=0)
        n, baseline = len(measured), float(by_chance.mean())
        p_value = permutation_p_value(score, by_chance)
        yield Measurement(
            metric_name=for_team(name, team),
            score=score,
            score_unit=unit,
            summary=f"Shuffled: {baseline:.3f} (p = {p_value:.3f}, n = {n}).{_caveat(run, measured)}",
            per_agent=seats,
            n=n,
            baseline=baseline,
            p_value=p_value,
        )


def _spoken(run: Recording) -> list[Utterance]:
    """The utterances of every seat. A seat with no logged meanings gets those from the `meanings` hook."""
    spoken = utterances(run)
    logged = {each.agent_id for each in spoken}
    if all(sent.message.sender_agent_id in logged for sent in run.of_type(MessageSent)):
        return spoken
    others = (said for said in corpus_of(run).messages if said.facts and said.agent_id not in logged)
    for own in grouped((said.agent_id, said) for said in others).values():
        attributes = attributes_of(own)
        for messages in grouped((said.occasion, said) for said in own).values():
            first = messages[0]
            meaning = tuple(" ".join(sorted(first.values(attribute))) for attribute in attributes)
            spoken.append(Utterance(first.agent_id, meaning, first.team_id, [said.text for said in messages]))
    return spoken


def _caveat(run: Recording, measured: Sequence[Utterance]) -> str:
    """A warning if the messages include English or omit parts. These measures mistake both for disorder."""
    lengths = grouped((each.agent_id, len(each.symbols)) for each in measured)
    uneven = [seat for seat, own in lengths.items() if max(own) >= 2 * min(own)]
    if not uneven:
        return ""
    found = decipher(run)
    languages = [found.languages[seat] for seat in uneven if found.languages[seat].entries]
    messages = [said for language in languages for said in language.messages]
    reasons = []
    if english := sum(said.cut.is_prose for said in messages):
        reasons.append(f"{english} of {len(messages)} messages are English")
    templates = (each for each in found.dictionary.grammar if each.agent_id in uneven)
    if optional := dict.fromkeys(name for template in templates for name in template.optional):
        reasons.append(f"the code may leave out {', '.join(optional)}")
    return f" Misleading here, since {' and '.join(reasons)}: see compositionality." if reasons else ""
