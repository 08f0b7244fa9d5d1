"""What a seat is told, and what it remembers or inherits."""

import re
from pathlib import Path

import pytest

from glossogen import env, load_table
from glossogen.evaluation.audit import privacy_breaches
from glossogen.journal.conversation import conversation_of, newcomers_conversation
from glossogen.journal.inheritance import remembered_events
from glossogen.models.event import AgentSwappedMidRun, ContextCompacted
from glossogen.models.recording import Recording
from tests.support.brains import COOPERATE, WAIT, cooperator, say
from tests.support.game import Game, build
from tests.support.wire import Reply

NEWCOMER = "--replaced-agent-id", "player_a", "--provider", "self-hosted", "--model", "other-model"
REREAD = ("read_channel", {"channel_id": "link", "last_n": 99})


def round_of(request):
    return max(map(int, re.findall(r"Round (\d+) of", request.text)), default=0)


def marking(request):
    """Plants the round's number in its thoughts, a message and a refused call, and rereads the channel."""
    number = round_of(request)
    if not number or f"call-mark{number}" in str(request.entries):
        return Reply([WAIT])
    calls = [say(f"said-mark{number}", force=True), REREAD, (f"call-mark{number}", {}), COOPERATE, WAIT]
    return Reply(calls, text=f"thought-mark{number}")


def rounds_in(request):
    return set(map(int, re.findall(r"(?:mark|Round )(\d+)", request.text + str(request.entries))))


def span_of(request):
    """How many rounds back it reaches."""
    return round_of(request) - min(rounds_in(request), default=0)


def of_player(requests, letter):
    return [each for each in requests if f"You are Player {letter}" in each.system]


@pytest.mark.parametrize(
    ("kept", "provider"),
    [(0, "self-hosted"), (2, "self-hosted"), pytest.param(1, "anthropic", marks=pytest.mark.slow)],
)
def test_nothing_from_before_a_memory_window_is_in_a_request(kept, provider, run_with_model, server, cli):
    run = run_with_model(marking, f"agents.player_a.memory_rounds={kept}", rounds=5, provider=provider)
    assert run.verdicts == [True] * 5
    last = of_player(server.requests, "A")[-1]
    assert {span_of(each) for each in of_player(server.requests, "A")} == set(range(kept + 1))
    assert not kept or f"thought-mark{5 - kept}" in last.text
    assert 1 in rounds_in(of_player(server.requests, "B")[-1])
    assert cli("audit", run.folder).code == cli("replay", run.folder).code == 0
    thread = cli("export-thread", "--run-dir", run.folder, "--agent-id", "player_a").out
    assert f"mark{5 - kept}" in thread
    assert f"mark{4 - kept}" not in thread


def test_a_summary_does_not_carry_a_round_past_the_window(run_with_model, server, cli):
    def summarising(request):
        if request.forbids_calls:
            return Reply(text="Notes: " + " ".join(f"mark{each}" for each in sorted(rounds_in(request))))
        return marking(request)

    compaction = "compaction.enabled=true", "compaction.token_threshold=1000"
    run = run_with_model(summarising, "memory_rounds=2", *compaction, rounds=6)
    assert run.verdicts == [True] * 6, run.err
    playing = [each for each in server.requests if not each.forbids_calls]
    assert max(map(span_of, playing)) == 2
    assert any(round_of(each) == 6 and "Notes: mark4" in each.text for each in playing)
    assert cli("replay", run.folder).code == 0


def test_a_summary_that_was_begun_before_a_cut_is_not_used():
    game = Game(build("prisoners_dilemma", round_count=3, memory_rounds=1))
    game.advance_to(3)
    late = ContextCompacted(
        round_number=2,
        agent_id="player_a",
        provider_name="ollama",
        summary_char_count=3,
        summary_text="old",
        replacement="old notes",
        turns_replaced=2,
    )
    assert "old notes" not in str(conversation_of(Recording([*game.log, late]), "player_a").turns)


def test_a_reply_that_outlasts_its_round_is_forgotten_with_it():
    game = Game(build("prisoners_dilemma", round_count=3, memory_rounds=0, max_round_duration_seconds=5))
    game.send("player_b", "old news")
    game.reply("player_b", WAIT)
    game.reply("player_a", REREAD, WAIT, text="old thought", latency_seconds=9)
    turns = conversation_of(Recording(game.log), "player_a").turns
    assert game.scenario.round_number == 2
    assert "Round 2 of 3" in turns[-1].text
    assert "old " not in str(turns)


def test_a_briefing_that_is_read_late_leaves_the_window_with_its_round():
    game = Game(build("veyru", round_count=4, memory_rounds=1, postmortem_duration_seconds=5))
    while game.scenario.table.phase.kind != "postmortem":
        game.call(next(iter(game.engine.turn_requests)), WAIT[0], wait_for="next_round")
    game.call("stabilization_engineer", WAIT[0], wait_for="next_round")
    game.reply("field_observer", say("late", "postmortem"), WAIT, latency_seconds=9)
    game.advance_to(2)
    game.send("stabilization_engineer", "in the window")
    game.advance_to(3)
    seen = str(conversation_of(Recording(game.log), "field_observer").turns)
    assert "in the window" in seen
    assert "late" not in re.findall(r"\w+", seen)
    assert not list(privacy_breaches(Recording(game.log)))


def test_the_audit_finds_a_message_from_before_the_window():
    game = Game(build("prisoners_dilemma", round_count=2, memory_rounds=0))
    game.send("player_b", "old news")
    game.advance_to(2)
    assert game.call("player_a", *REREAD[:1], **REREAD[1]).data["messages"] == []
    game.of_type("tool_result_received")[-1].message_ids = ["link-1"]
    assert "link-1 of link, which it may not read" in next(privacy_breaches(Recording(game.log)))


@pytest.mark.parametrize("floor", [2, 4])
def test_a_newcomer_inherits_nothing_from_before_its_floor(floor, run_with_model, server, cli):
    source = run_with_model(marking, rounds=5)
    server.requests.clear()
    fork = "--source-run-dir", source.folder, "--round-start", 4, "--history-from-round", floor
    assert cli("replace-agent", *fork, *NEWCOMER).verdicts == [True] * 5
    newcomers = [each for each in server.requests if each.model == "other-model"]
    assert {min(rounds_in(each)) for each in newcomers} == {floor}
    assert floor == 4 or "said-mark2" in newcomers[0].text


def test_a_newcomers_inheritance_leaves_its_memory_round_by_round(run_with_model, server, cli):
    source = run_with_model(marking, rounds=6)
    server.requests.clear()
    cli("replace-agent", "--source-run-dir", source.folder, "--round-start", 4, *NEWCOMER, "memory_rounds=2")
    assert max(span_of(each) for each in server.requests if round_of(each) > 3) == 2
    assert "thought-mark3" not in "".join(
        each.text for each in server.requests if each.model == "other-model"
    )


def test_a_swap_recorded_by_the_first_engine_keeps_the_history_that_it_was_played_with():
    floor = {"link": {"kind": "from_round", "round_floor": 3}}
    swap = {"agent_id": "player_a", "provider": "ollama", "model": "m", "channel_visibility": floor}
    events = [{"type": "swap_agent", "at_round": 3, **swap}]
    game = Game(build("prisoners_dilemma", round_count=3, scheduled_events=events))
    game.advance_to(3)
    assert "Round 1 of" not in str(conversation_of(Recording(game.log), "player_a").turns)
    engine, log = type(game.engine)(build("prisoners_dilemma", round_count=3, scheduled_events=events)), []
    for event in [game.inputs[0].model_copy(update={"engine_version": 1}), *game.inputs[1:]]:
        log += [event, *engine.step(event)]
    assert "Round 1 of" in str(conversation_of(Recording(log), "player_a").turns)


def test_instructions_are_added_to_a_prompt_or_replace_it(run_with_model, server, cli):
    Path("study").mkdir()
    Path("study/own.md").write_bytes("\ufeffYou are B. {{ Über }}\r\n".encode())
    Path("study/knobs.yaml").write_text(
        "extends: knobs_default\nagents: {player_b: {system_prompt: {file: own.md}}}"
    )
    Path("a.txt").write_text("Only for A.")
    overrides = "extra_instructions=[Note] Be brief.", "agents.player_a.extra_instructions.file=a.txt"
    run = cli("run", "prisoners_dilemma", "--config", "study/knobs.yaml", *overrides, "round_count=2")
    prompts = {seat_id: seat.system_prompt for seat_id, seat in run.recording.seats.items()}
    assert prompts["player_b"] == "You are B. {{ Über }}\n\n[Note] Be brief."
    assert re.fullmatch(
        r"You are Player A.*How to play.*\n\n\[Note\] Be brief.\n\nOnly for A.", prompts["player_a"], re.S
    )
    Path("a.txt").unlink()
    assert cli("replay", run.folder).code == 0

    source = run_with_model(cooperator, rounds=2)
    server.requests.clear()
    fork = "--source-run-dir", source.folder, "--round-start", 2
    assert cli("resume-at-round", *fork, "agents.player_b.extra_instructions=Trust A.").code == 0
    assert {each.system.endswith("Trust A.") for each in of_player(server.requests, "B")} == {True}
    assert "cannot change a player" in cli("resume-at-round", *fork, "agents.player_b.model=other-model").err


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        (["extra_instructions.file=gone.md"], "gone.md: cannot be read"),
        (["extra_instructions=rules.md"], "write extra_instructions.file=rules.md"),
        (["memory_rounds=-1"], "memory_rounds is -1"),
        (["memory_rounds=2", "agents.player_a.provider=external"], "has its own memory"),
    ],
)
def test_what_cannot_hold_is_refused(overrides, complaint, cli):
    refused = cli("run", "prisoners_dilemma", "--config", "knobs_default", *overrides)
    assert refused.code == 2
    assert complaint in refused.err


def test_each_generation_takes_the_longest_serving_seat_and_sees_only_the_last_rounds(
    run_with_model, server, cli
):
    run = run_with_model(marking, "generations.every_rounds=2", "generations.history_rounds=1", rounds=7)
    swaps = [
        (each.round_number, each.agent_id, each.first_round) for each in run.events("agent_swapped_mid_run")
    ]
    assert swaps == [(3, "player_a", 2), (5, "player_b", 4), (7, "player_a", 6)]
    assert {min(rounds_in(each)) for each in of_player(server.requests, "A") if round_of(each)} == {1, 2, 6}
    assert cli("audit", run.folder).code == cli("replay", run.folder).code == 0
    table = load_table("round_level")
    assert list(table["generation"]) == list("0011223")
    assert cli("analyze", "--grain", "round", "--group-by", "generation").code == 0


def test_a_floor_holds_in_a_game_with_no_channel(cli):
    source = cli("run", "signal_game", "--config", "knobs_default", "round_count=3")
    seat = next(iter(source.recording.seats))
    newcomer = "--replaced-agent-id", seat, "--provider", "builtin", "--model", "reference"
    fork = cli(
        "replace-agent",
        "--source-run-dir",
        source.folder,
        "--round-start",
        3,
        "--history-from-round",
        3,
        *newcomer,
    )
    (swap,) = fork.recording.of_type(AgentSwappedMidRun)
    assert newcomers_conversation(fork.recording.events[: swap.seq], swap).turns == []


def test_forgetting_rereads_no_more_of_the_log_late_in_a_run(monkeypatch):
    lengths = []

    def counting(events, *others):
        lengths.append(len(events))
        return remembered_events(events, *others)

    monkeypatch.setattr("glossogen.journal.conversation.remembered_events", counting)
    game = env("prisoners_dilemma", knobs={"round_count": 30, "memory_rounds": 2}, seats=["player_a"])
    step = game.reset(seed=1)
    while not step.done:
        step = game.step({"player_a": "Hm."})
    assert len(lengths) == 27
    assert lengths[-1] == lengths[10]
