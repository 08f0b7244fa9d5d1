"""The heading and the closing summary of a run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from glossogen.cli.shared.live_view import spend_in_words
from glossogen.cli.shared.output import print_table, say
from glossogen.evaluation.summary import RunSummary, Score
from glossogen.models.event import RunForked
from glossogen.models.recording import Recording
from glossogen.models.values import BUILTIN, RULES, ModelRef
from glossogen.support.text import to_json


def who_plays(players: Mapping[str, ModelRef]) -> str:
    seats: defaultdict[ModelRef, list[str]] = defaultdict(list)
    for seat_id, player in players.items():
        seats[player].append(seat_id)
    if len(seats) > 1:
        return "; ".join(f"{player} as {', '.join(seat_ids)}" for player, seat_ids in seats.items())
    (player,) = seats
    return (
        f"the built-in {player.model} team (programs, not models)"
        if player.provider == BUILTIN
        else str(player)
    )


def heading(run: Recording) -> Iterator[str]:
    started, knobs = run.started, run.settings.scenario_config
    yield f"{started.scenario_name} with {started.config_name}, seed {knobs.get('seed')}"
    yield f"Played by {who_plays(started.players)}."
    overrides = knobs.get("model_overrides") or {}
    for whose, settings in {
        "Model settings": knobs.get("agent_model_settings"),
        **{f"Model settings of {seat}": own.get("model_settings") for seat, own in overrides.items()},
        "Model settings of the judge": knobs.get("judge_model_settings"),
    }.items():
        if settings:
            yield f"{whose}: {', '.join(f'{name}={to_json(value)}' for name, value in settings.items())}."
    for fork in run.of_type(RunForked):
        edit = f", with {fork.edited_message_id} edited" if fork.edited_message_id else ""
        yield f"Forked from {fork.source_run_id} at round {fork.round_start}{edit}."
    if run.judge:
        yield f"Judged by {'the offline rules judge' if run.judge.provider == RULES else run.judge}."


def print_summary(summary: RunSummary) -> None:
    states = {"scenario_complete": "complete", "in_progress": "unfinished"}
    say(f"\n{summary.run_id}: {states.get(summary.status, summary.status)}", "bold")
    say(f"Played by {who_plays(summary.players)}.")
    for swap in summary.swaps:
        say(f"From round {swap.round_number}, {swap.player} is {swap.agent_id}.")
    if summary.forked_at_round:
        say(f"The table counts rounds from {summary.forked_at_round} on; earlier ones are the source's.")
    rows = []
    for team in summary.teams:
        suffix = f", {team.team_id}" if team.team_id else ""
        rows.append(_row(f"this run{suffix}", team.score))
        rows += [_row(f"{program} programs{suffix}", score) for program, score in team.baselines.items()]
    if rows:
        say()
        print_table(["On the same cases", "Rounds won", "", "Characters a round"], rows, right=(1, 2, 3))
        say()
    if summary.model_calls:
        cached = summary.usage.cache_read_input_tokens / (summary.usage.input_tokens or 1)
        spent = spend_in_words(summary.model_calls, summary.usage.total, summary.cost_usd)
        say(f"{spent}; {cached:.0%} of input was read from the cache.")
    for warning in summary.warnings:
        say(warning, "yellow", wrap=True)


def _row(name: str, score: Score) -> list[str]:
    characters = "-" if score.mean_characters is None else f"{score.mean_characters:.1f}"
    return [name, f"{score.successes}/{score.rounds}", f"{score.round_success:.0%}", characters]
