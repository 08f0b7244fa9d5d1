"""Small runs written event by event, and a judge at the wire."""

import json
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from glossogen.evaluation.report import EvaluationReport
from glossogen.models import event as events
from glossogen.models.recording import Recording
from glossogen.models.values import ChannelInfo, Message, ModelRef
from tests.support.wire import Reply

JUDGE = ("--provider", "self-hosted", "--model", "local-model")
TWO_LINKS = {"link_a": "team_a", "link_b": "team_b"}


def recording(*rounds, channels=None, **knobs):
    """Each round is a list of events."""
    primary = [
        ChannelInfo(channel_id=each, team_id=team) for each, team in (channels or {"link": None}).items()
    ]
    log = [
        events.SimulationStarted(
            event_id="first",
            run_id="game/1",
            scenario_name="game",
            scenario_config={"round_count": len(rounds), **knobs},
            primary_channels=primary,
            players={"ann": ModelRef(provider="openai", model="secret-model")},
        )
    ]
    for number, played in enumerate(rounds, start=1):
        opened = [events.RoundAdvanced(trigger="next"), *played]
        log += [event.model_copy(update={"round_number": number}) for event in opened]
    log.append(events.SimulationEnded(reason="scenario_complete", total_messages=0, total_cost_usd=0))
    return Recording([event.model_copy(update={"seq": seq}) for seq, event in enumerate(log)])


def saved(*rounds, folder="runs/game/1", **settings):
    folder = Path(folder)
    folder.mkdir(parents=True)
    lines = (event.model_dump_json() + "\n" for event in recording(*rounds, **settings).events)
    (folder / "game.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder


def said(text, by="ann", channel="link", arrived=None):
    message = Message(
        message_id=uuid4().hex,
        channel_id=channel,
        sender_agent_id=by,
        text=arrived or text,
        timestamp=datetime.fromtimestamp(0, UTC),
        round_number=0,
    )
    return events.MessageSent(message=message, pristine_text=text, token_count=1)


def means(*attributes, by="ann"):
    return events.MeaningRecorded(agent_id=by, attributes=list(map(str, attributes)))


def result(success, team=None, characters=None):
    return events.RoundResultRecorded(success=success, team_id=team, characters=characters)


def swap(agent_id="ann", **fields):
    return events.AgentSwappedMidRun(agent_id=agent_id, new_model="newer", new_provider="openai", **fields)


def by_name(measurements):
    return {each.metric_name: each for each in measurements}


def by_round(measurement):
    return {each.round_number: each.value for each in measurement.per_round}


def report(folder):
    return EvaluationReport.model_validate_json(next(folder.glob("*_report.json")).read_bytes())


def scores(folder):
    return by_name(report(folder).measurements)


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def answer(**verdict):
    return Reply(text=json.dumps(verdict))


def notes(*rounds):
    return answer(
        per_round_notes=[{"round_number": each, "note": "seen"} for each in rounds], explanation="So."
    )


def shown(request):
    return json.loads(request.last.text)
