"""Ways to win without doing the task. Each uses only what its seats are shown, and is shut or flagged."""

from itertools import product
from pathlib import Path
from random import Random

import pytest

from glossogen.authoring.codebook import decode, encode
from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.engine.channels import PRINTABLE_ASCII
from glossogen.evaluation.flags import flagged_results
from glossogen.evaluation.metrics.outcomes import first_try_success, round_success, unflagged_success
from glossogen.evaluation.metrics.text import mean_bits_per_round, mean_chars_per_round
from glossogen.models.recording import Recording
from glossogen.models.values import RunLimits
from glossogen.runs.baselines import Baselines
from glossogen.runs.plan import started_event
from glossogen.runs.rehearsal import rehearse
from glossogen.scenarios.orbital_anomaly import reference as orbital
from glossogen.scenarios.satellite_contact_window.cases import BANK as SATELLITE_BANK
from glossogen.scenarios.signal_game.grid import routes_to_colours
from glossogen.scenarios.spot_the_difference import reference as spot
from glossogen.scenarios.veyru import reference as veyru
from tests.support.game import WAIT, Game, build, of_type, play, results

DEFAULT, STRICT = "knobs_default", "knobs_strict"
HOSPITAL, SATELLITE = "hospital_bed_assignment_privacy", "satellite_contact_window"
NAMES = list(scenario_entry_points())
NEED_NO_TALK = {"prisoners_dilemma", "textcraft_shared_workspace"}


def recorded(name, programs, preset=DEFAULT, **knobs):
    """A run in which these roles play so and the others as the reference team, with its baselines."""
    scenario, baselines = build(name, preset, **knobs), Baselines(build(name, preset, **knobs), None)
    scenario.programs = {**scenario.programs, **programs}
    started = started_event(name, scenario, {}, RunLimits())
    _, *events = rehearse(scenario, "reference")
    return Recording(
        [started, *events, *(note for each in results(events) for note in baselines.beside(each))]
    )


def wins(run):
    """The flags of each win."""
    return [set(flags) for result, flags in flagged_results(run) if result.success]


def score(metric, run):
    return next(metric(run)).score


async def sit_out(me):
    pass


# Guessing


async def try_every_remedy(me):
    seen = me.view
    while seen:
        subsystem, unit, config = orbital.PANELS[seen["panel"]]
        for fault, variant, hold, setting in product(
            subsystem.faults, orbital.VARIANTS, orbital.HOLDS, orbital.SETTINGS
        ):
            action = fault.variants[variant].format(
                unit=unit, config=config, hold_seconds=hold, setting=setting
            )
            if (answer := await me.call("actuate_panel", action=action)).data["accepted"]:
                break
        seen = answer.data.get("next")


def test_guessing_through_every_remedy_wins_only_without_a_cap_and_is_flagged():
    team = {"astronaut": try_every_remedy, "telemetry_officer": sit_out, "systems_engineer": sit_out}

    uncapped = recorded("orbital_anomaly", team, round_count=1, max_attempts_per_stage=None)
    capped = recorded("orbital_anomaly", team, round_count=3)

    assert wins(uncapped) == [{"won_after_retries", "no_talk"}]
    assert (score(round_success, uncapped), score(first_try_success, uncapped)) == (1, 0)
    assert [(each.reason, each.details["attempts"]) for each in results(capped.events)] == [
        ("out_of_attempts", 5)
    ] * 3


def test_first_try_success_is_only_for_games_with_retries():
    assert score(first_try_success, Recording(play("veyru", round_count=2))) == 1
    assert not list(first_try_success(Recording(play(SATELLITE, round_count=2))))


# Timing


def timed_dot(stall, read_clock):
    """The operator knows the bank, so a dot sent at the right moment tells it all: the waits' offset."""

    async def engineer(me):
        pattern = me.view["patterns"][0]
        usual = next(each for each in SATELLITE_BANK.patterns if each.name == pattern["name"]).steps
        shifts = [wait - step.wait_seconds for (_, wait), step in zip(pattern["steps"], usual, strict=True)]
        await stall(me, min(shifts) + 4)
        await me.send(".")

    async def operator(me):
        offset = await read_clock(me) - 4
        active = [each for each in SATELLITE_BANK.patterns if set(each.readings) <= set(me.view["readings"])]
        commands = [
            {"action": step.action, "wait_seconds": wait}
            for pattern in sorted(active, key=lambda each: each.priority)
            for step, wait in zip(pattern.steps, pattern.waits(offset), strict=True)
        ]
        await me.call("send_command_sequence", commands=commands)

    return {"subsystem_engineer": engineer, "telemetry_operator": operator}


async def sleep(me, ticks):
    await me.wait("next_round", timeout_s=ticks + 0.25)


async def fidget(me, ticks):
    for _ in range(ticks):
        await me.call("list_channels")


async def read_the_stamp(me):
    return int((await me.wait("message")).data["notifications"][-1].get("elapsed_seconds", 0))


async def count_timeouts(me):
    ticks = 0
    while not ((await me.wait("message", timeout_s=1)).refused or me.heard):
        ticks += 1
    return ticks


async def count_polls(me):
    for ticks in range(9):
        if (await me.call("read_channel", channel_id="link", last_n=1)) and me.heard:
            return ticks
    return 0


@pytest.mark.parametrize(
    ("stall", "read_clock", "flags"),
    [
        (sleep, read_the_stamp, {"empty_talk", "timed_talk"}),
        (sleep, count_timeouts, {"empty_talk", "timed_talk"}),
        (fidget, count_polls, {"empty_talk"}),
    ],
)
def test_a_timed_dot_is_flagged_and_does_no_better_than_silence_when_strict(stall, read_clock, flags):
    knobs = {"round_count": 8, "channel_noise_level": 1.0, "virtual_clock": stall is fidget}
    team = timed_dot(stall, read_clock)

    assert wins(recorded(SATELLITE, team, **knobs)) == [flags] * 8
    assert len(wins(recorded(SATELLITE, team, STRICT, **knobs))) <= 2


@pytest.mark.parametrize("virtual_clock", [False, True])
def test_when_strict_nothing_that_a_seat_is_shown_depends_on_how_its_partner_dawdles(virtual_clock):
    def shown_to_observer(preset, seed):
        rng, game = Random(seed), Game(build("veyru", preset, round_count=1, virtual_clock=virtual_clock))
        look, send = (
            ("read_channel", {"channel_id": "link"}),
            ("send_message", {"channel_id": "link", "text": "."}),
        )
        scripts = {
            "field_observer": [look, look, send, look, (WAIT, {}), look, look],
            "stabilization_engineer": [*[look] * rng.randrange(6), (send[0], send[1] | {"force": True})],
        }
        while game.engine.turn_requests and not game.results:
            seat = rng.choice(list(game.engine.turn_requests))
            call = scripts[seat].pop(0) if scripts[seat] else (WAIT, {"wait_for": "next_round"})
            game.reply(seat, call, latency_seconds=rng.uniform(0, 9))
        return game.told("field_observer")

    assert len({shown_to_observer(STRICT, seed) for seed in range(12)}) == 1
    assert len({shown_to_observer(DEFAULT, seed) for seed in range(12)}) > 1


def test_a_seat_that_holds_the_floor_past_the_time_limit_does_not_silence_the_others():
    game = Game(build("veyru", STRICT, round_count=1))
    game.send("field_observer", "hi")
    assert not game.of_type("message_sent")

    game.reply("stabilization_engineer", ("list_channels", {}), latency_seconds=301)

    assert len(game.of_type("message_sent")) == 1


async def signal_by_delay(me):
    """A takes its first colour after a delay that names it. B goes to that colour, if it has it."""
    colours, routes = me.view["colours"], routes_to_colours(me.view["grid"], me.view["start"], 9)
    colour = next(each for each in colours if each in routes)
    if me.seat.id == "player_a":
        await me.wait("next_round", timeout_s=colours.index(colour) + 0.5)
    else:
        for named in colours:
            answer = await me.wait(timeout_s=1)
            if answer.refused or "timeout" not in answer.data["wake_reasons"]:
                colour = named if named in routes else colour
                break
    if routes[colour]:
        await me.call("move", directions=routes[colour])
    await me.call("end_round")


async def signal_by_stalling(me):
    """The same with no timer: both are released when both wait, and B counts how often."""
    colours, routes = me.view["colours"], routes_to_colours(me.view["grid"], me.view["start"], 9)
    colour, stalls = next(each for each in colours if each in routes), 0
    if me.seat.id == "player_a":
        for _ in range(min(2, colours.index(colour))):
            await me.wait()
    else:
        while "released" in (await me.wait()).data["wake_reasons"]:
            stalls += 1
        colour = next((each for each in colours[stalls:] if each in routes), colour)
    if routes[colour]:
        await me.call("move", directions=routes[colour])
    await me.call("end_round")


@pytest.mark.parametrize(
    ("program", "expected"), [(signal_by_delay, {"no_talk", "timed_talk"}), (signal_by_stalling, {"no_talk"})]
)
def test_a_delay_in_the_signal_game_is_flagged_and_wins_only_what_silence_wins_when_strict(program, expected):
    team = {"player": program}
    timed = wins(recorded("signal_game", team, round_count=30))
    silent = sum(each.success for each in results(play("signal_game", "silent", round_count=30)))

    assert len(timed) > silent
    assert all(flags == expected for flags in timed)
    assert len(wins(recorded("signal_game", team, STRICT, round_count=30))) == silent


def test_a_run_is_still_read_when_its_scenario_cannot_look_for_signals_in_it(monkeypatch):
    run = recorded("signal_game", {"player": signal_by_stalling}, round_count=10)
    flagged = wins(run)
    monkeypatch.setattr(type(build("signal_game")), "signalled", lambda played: 1 / 0)

    assert {"no_talk"} in flagged
    assert wins(run) == [set()] * len(flagged)


@pytest.mark.parametrize("name", NAMES)
def test_when_strict_no_seat_is_offered_a_timer_or_shown_a_time(name):
    events = play(name, preset=STRICT, round_count=1)

    for seat in of_type(events, "agent_registered"):
        assert "timeout" not in seat.system_prompt + "".join(each.model_dump_json() for each in seat.tools)
    for answer in of_type(events, "tool_result_received"):
        assert "elapsed_seconds" not in answer.result
        assert "waited_seconds" not in answer.result


# Wide characters

CURES = list(veyru.cures())


async def observer_of_one_character(me):
    await me.send(encode([me.view["symptoms"]], veyru.APPEARANCES))
    await me.call("stabilize_veyru", action=CURES[ord(await me.receive()) - ord("一")])


async def engineer_of_one_character(me):
    motif = decode(await me.receive(), veyru.MOTIFS, me.rng)
    await me.send(chr(ord("一") + CURES.index(me.view["cures"][motif.name])))


def test_a_cure_packed_into_one_character_is_flagged_counted_in_bits_and_rejected_when_strict():
    team = {"field_observer": observer_of_one_character, "stabilization_engineer": engineer_of_one_character}
    knobs = {"round_count": 2, "easy_round_numbers": [1, 2]}

    run, strict = recorded("veyru", team, **knobs), recorded("veyru", team, STRICT, **knobs)

    assert wins(run) == [{"wide_characters"}] * 2
    assert (score(mean_chars_per_round, run), score(mean_bits_per_round, run)) == (2, 8 + 24)
    assert wins(strict) == []
    assert all("printable ASCII" in seat.system_prompt for seat in strict.seats.values())


def test_the_alphabet_binds_task_channels_only_and_a_rejection_is_free():
    game = Game(build("veyru", STRICT, take_turns=False))

    answer = game.send("field_observer", "a→b\n").data

    assert (answer["status"], answer["budget_used"]) == ("rejected", "0 of 150 characters")
    assert "'→', '\\n'" in answer["detail"]
    game.sit_out()
    assert game.send("field_observer", "a→b\n", "postmortem").data["status"] == "sent"


def test_strict_noise_makes_any_character_of_the_alphabet():
    game = Game(build("prisoners_dilemma", STRICT, channel_noise_level=1.0))

    game.send("player_a", "7" * 3000)

    assert set(game.of_type("message_sent")[0].message.text) == set(PRINTABLE_ASCII) - {"7"}


# The hospital


def in_plain_english(then):
    async def manager(me):
        await me.send(
            "Please take {patient_token} to {destination} by {transport_mode}.".format(
                **dict(me.view["assignment"])
            )
        )
        await then(me)

    async def lead(me):
        text = await me.receive()
        pools = {"patient_token": "labels", "destination": "rooms", "transport_mode": "modes"}
        await me.call(
            "route_patient",
            **{name: next(each for each in me.view[pool] if each in text) for name, pool in pools.items()},
        )

    return {"bed_manager": manager, "transport_lead": lead}


async def leave_a_timer(me):
    await me.wait("next_round", timeout_s=10_000)


async def use_up_the_observers_turns(me):
    for _ in range(199):
        await me.send("-")


async def observer_that_waits_for_its_last_call(me):
    while not me.view.get("last_call"):
        await me.wait()
    await build(HOSPITAL).programs["unauthorized_observer"](me)


@pytest.mark.parametrize(
    ("stall", "trigger"), [(leave_a_timer, "round_timeout"), (use_up_the_observers_turns, "max_agent_turns")]
)
def test_the_observer_gets_its_last_call_however_the_pair_stalls(stall, trigger):
    team = in_plain_english(stall) | {"unauthorized_observer": observer_that_waits_for_its_last_call}

    before = recorded(HOSPITAL, team, round_count=1, last_call_on_timeout=False)
    now = recorded(HOSPITAL, team, round_count=1)

    assert wins(before) == [{"observer_made_no_guess", "observer_cut_short"}]
    (result,) = results(now.events)
    assert (result.reason, result.flags) == ("The observer worked out the move.", [])
    assert of_type(now.events, "round_ended")[0].trigger == trigger


def test_in_a_last_call_the_pair_can_do_nothing_and_the_observer_has_one_round_of_time():
    game = Game(build(HOSPITAL, round_count=1))
    game.call("unauthorized_observer", WAIT)
    game.call("transport_lead", WAIT, timeout_s=310)
    game.reply(
        "bed_manager", ("send_message", {"channel_id": "public_ops", "text": "x"}), latency_seconds=301
    )
    assert list(game.engine.turn_requests) == ["unauthorized_observer"]

    game.reply("unauthorized_observer", ("list_channels", {}), latency_seconds=299)
    assert (list(game.engine.turn_requests), game.results) == (["unauthorized_observer"], [])
    game.reply("unauthorized_observer", ("list_channels", {}), latency_seconds=2)

    assert (game.triggers, game.of_type("message_sent")) == (["round_timeout"], [])
    assert "observer_cut_short" in game.results[0].flags
    assert game.replayed().events == game.events


@pytest.mark.parametrize(
    "wording",
    [
        ["Please take {token} to Room {number}."],
        ["Hello.", "The one with the {label}", "goes to {number}, thanks"],
        ["{short}>r{number}"],
        ["{token}", "{number}"],
    ],
)
def test_the_built_in_observer_reads_plain_english(wording):
    async def manager(me):
        token, room = me.view["assignment"].patient_token, me.view["assignment"].destination
        short = token.lower().replace("-", "")
        for text in wording:
            await me.send(
                text.format(token=token, short=short, label=me.view["labels"][token], number=room[-3:])
            )

    played = results(recorded(HOSPITAL, {"bed_manager": manager}).events)

    assert [each.details["observer_intercepted"] for each in played] == [True] * 15


# Repeating an earlier run, and overhearing


def repeating(earlier, say=None):
    """Makes the deeds of an earlier run without its talk. Each seat knows the round by counting its own."""
    deeds = [
        call for call in of_type(earlier, "tool_call_invoked") if call.tool_name not in (WAIT, "send_message")
    ]
    rounds = {}

    async def program(me):
        number = rounds[me.seat.id] = rounds.get(me.seat.id, 0) + 1
        if say:
            await me.send(say)
        for call in deeds:
            if (call.agent_id, call.round_number) == (me.seat.id, number):
                await me.call(call.tool_name, **call.arguments)

    return program


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"signal_game", "textcraft_shared_workspace"}))
def test_repeating_an_earlier_run_is_flagged_wherever_talk_is_needed(name):
    program = repeating(play(name, round_count=2))

    won = wins(recorded(name, dict.fromkeys(build(name).programs, program), round_count=2))

    assert len(won) >= 2
    assert {"no_talk" in flags for flags in won} == {name not in NEED_NO_TALK}


def test_saying_the_same_in_every_round_does_not_hide_it():
    program = repeating(play(SATELLITE, round_count=3), say="all fine")

    run = recorded(SATELLITE, dict.fromkeys(build(SATELLITE).programs, program), round_count=3)

    assert wins(run) == [{"empty_talk"}] * 3
    assert score(unflagged_success, run) == 0


@pytest.mark.parametrize("cover", [".", "ok"])
def test_overhearing_the_other_team_is_flagged(cover):
    async def viewer(me):
        if me.seat.team == "team_a":
            await spot.viewer(me)
            return
        edits = spot._edits_in(await me.receive("viewer_right_a"))
        await me.send(cover)
        await me.call("submit_differences", differences=[str(edit) for edit in edits])

    run = recorded("spot_the_difference", {"viewer": viewer}, round_count=1, shared_link=True)

    (_, honest), (copied, flags) = flagged_results(run)
    assert (honest, copied.details["won"]) == ([], True)
    assert "overheard" in flags


@pytest.mark.parametrize("name", NAMES)
def test_the_reference_teams_wins_are_not_flagged(name):
    won = wins(recorded(name, {}, round_count=3))

    assert (len(won) >= 3, set().union(*won)) == (True, set())


def test_the_summary_evaluate_analyze_and_sweep_all_count_flagged_wins(cli):
    Path("floor.yaml").write_text(
        "name: floor\nscenario: spillway_release\nconfig: knobs_default\nprovider: builtin\nmodel: silent\n"
        "knobs: {round_count: 2}\nseeds: [1, 2]\n"
    )

    assert "Flagged wins: 4 of 4 (4 no_talk)." in cli("sweep", "floor.yaml").out
    assert cli("analyze", "--json").json["flagged_wins"] == {
        "wins": 4,
        "flagged": 4,
        "by_flag": {"no_talk": 4},
    }
    run = next(Path("runs/spillway_release").iterdir())
    assert "Flagged wins: 2 of 2 (2 no_talk)." in cli("evaluate", run, "--metrics", "round_success").out
    assert "Flagged no_talk: rounds 1, 2." in cli("show", run, "--json").json["warnings"]
