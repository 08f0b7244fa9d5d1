"""Asking a run's judge for one small verdict before its seats spend anything."""

from glossogen.authoring.knobs import JUDGE_CHOICE
from glossogen.models.event import JudgeChecked, JudgeVerdictReceived, Reconfigured
from glossogen.players.host import Host
from glossogen.providers.checkup import trial_verdict
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import Models
from glossogen.providers.verdicts import judge_max_tokens
from glossogen.runs.seat_assignment import scheduled_players
from glossogen.runs.seat_settings import judge_settings
from glossogen.runs.state import RunState

_NOT_THE_JUDGES_FAULT = (Fault.CAP, Fault.HALTED)


async def try_judge(game: RunState, models: Models, host: Host) -> None:
    """Runs that share their models share one trial. Raises `CallFailed` if the judge cannot judge."""
    judge, settings = game.judge, judge_settings(host.knobs)
    players = (*game.players.values(), *scheduled_players(game.engine.scenario))
    if not (judge and judge.is_model and any(each.is_model for each in players)) or _has_answered(game):
        return
    model, key = models.get(judge), settings.model_dump_json()
    async with model.on_trial:
        if key in model.judges_with:
            return
        try:
            answered = await trial_verdict(
                model, settings, judge_max_tokens(models.environment), host.limits, host
            )
        except CallFailed as failure:
            if failure.fault in _NOT_THE_JUDGES_FAULT:
                raise
            advice = "Until its first verdict, a resume can change judge_provider and judge_model."
            raise CallFailed(
                failure.fault, f"The judge failed a trial verdict. {failure} {advice}"
            ) from failure
        model.judges_with.add(key)
    host.note(JudgeChecked(**vars(answered.bill)))


def _has_answered(game: RunState) -> bool:
    """Whether the judge has given a verdict, or passed a trial, since it was last changed."""
    for event in reversed(game.events):
        if isinstance(event, JudgeChecked | JudgeVerdictReceived):
            return True
        if isinstance(event, Reconfigured) and event.changes.keys() & JUDGE_CHOICE:
            break
    return False
