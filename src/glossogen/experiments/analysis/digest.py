"""Making the digest of a run from its folder."""

from contextlib import suppress
from pathlib import Path

from glossogen.evaluation.calls import CALLS_FILE
from glossogen.evaluation.flagged_wins import FlaggedWins
from glossogen.evaluation.flags import flagged_results
from glossogen.evaluation.legacy_faults import legacy_warnings
from glossogen.evaluation.metrics.outcomes import round_success
from glossogen.evaluation.report import open_report, report_path_of, stale_measurements
from glossogen.evaluation.summary import cost_of_run
from glossogen.experiments.analysis.indexed_run import IndexedRun, Lineage, RoundFacts
from glossogen.experiments.analysis.round_facts import (
    detail_scores,
    generations,
    lost_to_limits,
    round_fields,
)
from glossogen.experiments.analysis.scores import baseline_scores, is_measured_afresh, own_rounds, own_scores
from glossogen.journal.folders import find_log, read_labels, read_note
from glossogen.journal.legacy import LEGACY_FORMAT
from glossogen.journal.manifests import read_manifest
from glossogen.journal.reader import read_run
from glossogen.journal.skimming import skim_run
from glossogen.models.event import (
    MessageSent,
    RoundResultRecorded,
    RunFlagged,
    RunForked,
)
from glossogen.models.recording import Recording
from glossogen.models.spend import Spend
from glossogen.models.values import Bill
from glossogen.support.errors import InputError
from glossogen.support.storage import read_rows
from glossogen.support.text import fingerprint

_HARMLESS_FLAGS = {"no_baseline"}


def digest_folder(folder: Path) -> IndexedRun:
    """Raises `InputError` if the log, the report or the labels cannot be read."""
    log_path = find_log(folder)
    try:
        return _digest_stored(skim_run(log_path), log_path, folder)
    except ValueError:
        return _digest_stored(read_run(log_path), log_path, folder)  # It says which line is damaged.


def _digest_stored(run: Recording, log_path: Path, folder: Path) -> IndexedRun:
    if run.is_partial_copy:
        raise InputError(f"{log_path}: a fork that was cut off while being copied.")
    digest = digest_recording(run, lineage_of(run, folder))
    digest.run_id, digest.path = f"{folder.parent.name}/{folder.name}", str(folder)
    digest.labels = read_labels(folder)
    with suppress(InputError):  # A note that cannot be read is no reason to leave the run out.
        digest.note = read_note(folder)
    report = open_report(report_path_of(log_path, run), run)
    digest.metrics = own_scores(run, digest.first_own_round, report.measurements, folder)
    stale = stale_measurements(report, report_path_of(log_path, run), run)
    digest.reported_metrics = [
        each.metric_name for each in report.measurements if each.metric_name not in stale
    ]
    digest.stale_metrics = [name for name in stale if not is_measured_afresh(name)]
    for row in read_rows(folder / CALLS_FILE):
        digest.spend.add(Bill.model_validate(row))
    digest.counted_cost_usd = digest.spend.counted_cost({})
    return digest


def digest_recording(run: Recording, lineage: Lineage | None = None) -> IndexedRun:
    """What the events alone can tell, without metrics."""
    started, spend, forks = run.started, Spend.of_run(run), run.of_type(RunForked)
    lineage = lineage or _lineage(run)
    opening, own = forks[-1] if forks else started, own_rounds(run, lineage.round_start if lineage else 1)
    results, players = own.of_type(RoundResultRecorded), run.players()
    flags = {each.flag for each in own.of_type(RunFlagged)}
    flags |= {each.flag for each in run.of_type(RunFlagged) if each.scope == "run"}
    flags |= {"legacy_fault" for _ in legacy_warnings(own)}
    judged = flagged_results(own)
    won = next(round_success(run), None)
    facts = RoundFacts(
        details=detail_scores(own), fields=round_fields(own) | {"generation": generations(run)}
    )
    return IndexedRun(
        run_id=started.run_id,
        path="",
        scenario=started.scenario_name,
        config="" if started.format_version == LEGACY_FORMAT else started.config_name,
        status=run.status,
        format_version=started.format_version,
        started_at=opening.timestamp,
        duration_seconds=round((run.events[-1].timestamp - opening.timestamp).total_seconds(), 3),
        provider=started.provider,
        model=started.model or " + ".join(dict.fromkeys(each.model for each in started.players.values())),
        players=players,
        roles={seat_id: seat.role_name for seat_id, seat in run.seats.items()},
        knobs=run.settings.scenario_config,
        labels=[],
        lineage=lineage,
        sweep=opening.sweep,
        rounds_played=len({result.round_number for result in results}),
        total_messages=len(own.of_type(MessageSent)),
        model_calls=spend.calls,
        input_tokens=spend.usage.input_tokens,
        output_tokens=spend.usage.output_tokens,
        cost_usd=cost_of_run(run, spend),
        counted_cost_usd=spend.counted_cost({}),
        spend=spend,
        lineup_digest=lineup_digest(run),
        versions={
            "scenario": started.scenario_version,
            "prompts": started.prompts_digest,
            "preset": started.preset_digest,
            "engine": str(opening.engine_version),
        },
        flags=sorted(flags - _HARMLESS_FLAGS),
        verdict_flags=sorted({flag for _, doubts in judged for flag in doubts}),
        flagged_wins=FlaggedWins.among(judged),
        success_by_round={each.round_number: each.value for each in won.per_round} if won else {},
        metrics={},
        reported_metrics=[],
        baselines=baseline_scores(own),
        round_facts_json=facts.model_dump_json(exclude_defaults=True),
        lost_to_limits=lost_to_limits(own),
    )


def lineage_of(run: Recording, folder: Path) -> Lineage | None:
    return _lineage(run) or _lineage_in_manifest(folder)


def lineup_digest(run: Recording) -> str:
    """Of who began in each seat, and of where the run was forked and who came in."""
    forks = [
        (each.source_run_id, each.round_start, each.swap and each.swap.model_dump(exclude_defaults=True))
        for each in run.of_type(RunForked)
    ]
    return fingerprint([{seat_id: str(player) for seat_id, player in run.started.players.items()}, forks])


def _lineage(run: Recording) -> Lineage | None:
    if not (forks := run.of_type(RunForked)):
        return None
    fork, swap = forks[-1], forks[-1].swap
    seen = (
        {name: each for name, each in swap.channel_visibility.items() if each.kind != "none"} if swap else {}
    )
    return Lineage(
        source_run_id=fork.source_run_id,
        round_start=fork.round_start,
        replaced_agent_id=swap.agent_id if swap else None,
        replacement_model=swap.model if swap else None,
        replacement_provider=swap.provider if swap else None,
        donor_run_id=fork.donor_run_id,
        visible_channels=" ".join(seen) if swap else None,
        history_from_round=fork.history_from_round
        or next((each.round_floor for each in seen.values()), None),
    )


def _lineage_in_manifest(folder: Path) -> Lineage | None:
    manifest = read_manifest(folder)
    return Lineage.model_validate(manifest, from_attributes=True) if manifest else None
