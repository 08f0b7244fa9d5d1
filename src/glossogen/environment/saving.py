"""Writes an environment's game as a run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from glossogen.journal.folders import new_log_path, run_id_of
from glossogen.journal.writer import LogWriter
from glossogen.models.event import JudgeVerdictReceived, Note, RunPaused, SimulationEnded
from glossogen.models.recording import Recording
from glossogen.models.values import ModelRef
from glossogen.runs.state import RunState


def save_run(state: RunState, baselines: Sequence[Note], runs_dir: Path) -> Path:
    ending = (
        SimulationEnded(
            reason="scenario_complete", total_messages=state.engine.message_count, total_cost_usd=None
        )
        if state.engine.finished
        else RunPaused(cause="interrupted", detail="It was saved in mid-game.")
    )
    ending.round_number = state.engine.scenario.round_number
    with LogWriter(new_log_path(runs_dir, state.started.scenario_name)) as log:
        log.continue_after(0)
        log.append(
            state.started.model_copy(update={"run_id": run_id_of(log.path), "judge": _judge_of(state)})
        )
        for event in state.events[1:]:
            log.append(event.model_copy())  # The log stamps an event, and clones share theirs.
        for note in (*baselines, ending):
            log.append(note.model_copy(update={"timestamp": datetime.now(UTC)}))
        log.flush(durable=True)
    return log.path.parent


def _judge_of(state: RunState) -> ModelRef | None:
    """The knobs name the rules judge even if the caller gave the verdicts."""
    verdict = next(Recording(state.events).each(JudgeVerdictReceived), None)
    return ModelRef(provider=verdict.provider, model=verdict.model) if verdict else state.started.judge
