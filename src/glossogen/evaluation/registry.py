"""Every metric by name, and the checks that a request gives each metric what it needs."""

from collections.abc import Iterator, Sequence

from glossogen.catalog.metrics import load_metric, metric_entry_points
from glossogen.evaluation.calls import NEEDS_JUDGE
from glossogen.evaluation.context import ContextMetric, MetricRunOptions
from glossogen.evaluation.metric import Metric
from glossogen.evaluation.metrics import (
    coding,
    dictionary_scores,
    judged,
    lexicon,
    newcomer_questions,
    newcomers,
    outcomes,
    outsider,
    probe_similarity,
    probes,
    productivity,
    replicated,
    structure,
    surprisal,
    text,
)
from glossogen.evaluation.ontology import Ontology
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.user_files import read_as

ALL = "all"


def _by_name(*metrics: Metric | ContextMetric) -> dict[str, Metric | ContextMetric]:
    return {metric.__name__: metric for metric in metrics}


_COMPUTED = _by_name(
    outcomes.round_success,
    outcomes.first_try_success,
    outcomes.unflagged_success,
    newcomers.round_success_after_resume,
    outcomes.round_ended_idle,
    outcomes.round_ended_timeout,
    outcomes.postmortem_ended_timeout,
    outcomes.content_filter_refusal,
    text.mean_chars_per_round,
    text.mean_bits_per_round,
    text.mean_chars_per_message,
    text.message_entropy,
    text.gzip_compression_ratio,
    outcomes.code_efficiency,
    structure.topographic_similarity,
    structure.positional_disentanglement,
    structure.bag_of_symbols_disentanglement,
    structure.message_meaning_information,
    dictionary_scores.decodability,
    dictionary_scores.compositionality,
    dictionary_scores.description_length,
    lexicon.lexicon,
    surprisal.perplexity,
    surprisal.english_ngram_surprisal,
    surprisal.english_ngram_backoff_surprisal,
)
_JUDGED = _by_name(
    judged.language_strangeness,
    judged.slang_emergence,
    judged.neologism,
    judged.shorthand_codes,
    replicated.dialog_retransmission,
    replicated.language_repetition,
    judged.protocol_learned_after_swap,
    coding.communication_open_coding,
    coding.communication_feature_presence,
    outsider.outsider_decodability,
    newcomer_questions.newcomer_questions,
)
_PROBES = _by_name(probes.protocol_explanation, probes.protocol_probe, productivity.productivity)
READ_PROBE_ANSWERS = _by_name(
    probe_similarity.protocol_probe_replica_self_similarity,
    probe_similarity.protocol_probe_agent_pair_similarity,
    probe_similarity.protocol_probe_cutoff_trajectory,
)
_BUILT_IN = _COMPUTED | _JUDGED | _PROBES | READ_PROBE_ANSWERS

_NEEDS_REPLICAS = "needs --probe-replicas, and calls the agents' own models."


def known_metrics() -> list[str]:
    """The built-in metrics, then those of other packages. A built-in wins if both use one name."""
    return list(dict.fromkeys([*_BUILT_IN, *metric_entry_points()]))


def find_metric(name: str) -> Metric | ContextMetric:
    return _BUILT_IN.get(name) or load_metric(name)


def may_call_models(name: str) -> bool:
    """Whether a metric may cost money. One from another package is assumed to."""
    return name not in _COMPUTED and name not in READ_PROBE_ANSWERS


def probes_seats(names: Sequence[str], options: MetricRunOptions) -> bool:
    return any(name in _PROBES or (name == ALL and options.probe_replicas is not None) for name in names)


def why_not_in_all(name: str, options: MetricRunOptions, has_judge: bool) -> str | None:
    """Why `all` skips this metric, or None. It makes paid calls only of the kinds that the flags ask for."""
    if name in _JUDGED and not has_judge:
        return NEEDS_JUDGE
    return _NEEDS_REPLICAS if name in _PROBES and options.probe_replicas is None else None


def check_request(names: Sequence[str], options: MetricRunOptions, has_judge: bool) -> None:
    """Raise `InputError` with every problem that can be found without reading a run."""
    if problems := [*_name_problems(names, options, has_judge), *_option_problems(options)]:
        raise InputError(*problems)


def _name_problems(names: Sequence[str], options: MetricRunOptions, has_judge: bool) -> Iterator[str]:
    known = [*known_metrics(), ALL]
    if not names:
        yield f"--metrics names no metric. Try --metrics {ALL}."
    for name in names:
        if name in ("dialog_count", "retransmission_request_count"):
            yield f"{name} is given by the metric dialog_retransmission."
        elif name not in known:
            yield unknown_name("metric", name, known)
        elif name in _JUDGED and not has_judge:
            yield f"{name}: {NEEDS_JUDGE}"
        elif name == "protocol_probe" and options.probe_replicas is None:
            yield f"{name}: {_NEEDS_REPLICAS}"


def _option_problems(options: MetricRunOptions) -> Iterator[str]:
    if options.probe_replicas is not None and options.probe_replicas < 1:
        yield f"--probe-replicas is {options.probe_replicas}: expected 1 or more."
    if options.probe_round is not None and options.probe_round < 2:
        yield f"--probe-round is {options.probe_round}: it keeps the rounds before it, so expected 2 or more."
    if options.corpus and not options.corpus.is_file():
        yield f"--corpus: {options.corpus}: no such file."
    if options.ontology_path:
        try:
            read_as(Ontology, options.ontology_path)
        except InputError as error:
            yield from error.problems
