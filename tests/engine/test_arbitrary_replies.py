"""Any replies in any order: no crash, no hang, one verdict a team and round, and no text astray."""

import re
from collections import Counter, defaultdict
from itertools import count
from random import Random

import pytest

from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.evaluation.audit import privacy_breaches
from glossogen.models.recording import Recording
from glossogen.models.values import Usage
from tests.support.game import WAIT, Game, build

LAYOUTS = [
    *((name, {}) for name in scenario_entry_points()),
    ("veyru", {"two_teams": True, "swap_round": 1}),
    ("veyru", {"intern_enabled": True, "intern_join_round": 2, "intern_takeover_round": 3}),
    ("container_yard_stacking", {"two_teams": True, "swap_round": 2, "postmortem_after_swap": False}),
    ("spot_the_difference", {"shared_link": True, "round_time_budget_seconds": 40}),
    ("textcraft_shared_workspace", {"craft_duration_s": 5}),
]
JUNK = [None, True, -1, 0, 3, 1e300, "", " ", "x", [], ["up"], [{}], {}, {"a": 1}]
MAX_TURNS = 12


def value_for(name, schema, rng, names, markers):
    if rng.random() < 0.05:
        return rng.choice(JUNK)
    if name in names:
        return names[name]()
    schema = rng.choice(schema["anyOf"]) if "anyOf" in schema else schema
    if "enum" in schema:
        return rng.choice(schema["enum"])
    return {
        "string": lambda: f"<{next(markers)}>" if name == "text" else rng.choice(["A1", "red circle", "act"]),
        "integer": lambda: rng.randint(0, 30),
        "number": lambda: rng.choice([0, 0.5, 7, 5000]),
        "boolean": lambda: rng.random() < 0.7,
        "array": lambda: [
            value_for("", schema["items"], rng, names, markers) for _ in range(rng.randint(0, 3))
        ],
    }.get(schema.get("type"), lambda: None)()


def play_at_random(game, rng):
    seats = {each.agent_id: each for each in game.of_type("agent_registered")}
    channels = [channel.id for channel in game.scenario.channels()] or ["link"]
    names = {"channel_id": lambda: rng.choice(channels), "to": lambda: rng.sample(list(seats), 1)}
    markers = count()
    for _ in range(len(seats) * (MAX_TURNS + 1) * 6 * 5):
        if game.engine.finished:
            return
        if game.engine.verdict_request and (not game.engine.turn_requests or rng.random() < 0.5):
            game.answer_by_rules()
            continue
        seat = seats[rng.choice(list(game.engine.turn_requests))]
        talking = [tool for tool in seat.tools if tool.name in (WAIT, "send_message")]
        calls = [
            (
                tool.name,
                {
                    name: value_for(name, schema, rng, names, markers)
                    for name, schema in tool.parameters["properties"].items()
                },
            )
            for tool in rng.choices(seat.tools + talking * 2, k=rng.randint(0, 3))
        ]
        game.reply(
            seat.agent_id,
            *calls,
            latency_seconds=rng.choice([0, 1, 20] * 10 + [9000]),
            usage=Usage(input_tokens=100, output_tokens=rng.randint(0, 200)),
            stop_reason=rng.choice(["tool_use"] * 20 + ["max_tokens"]),
        )
    pytest.fail("the run did not end within the turn cap")


@pytest.mark.parametrize(("name", "knobs"), LAYOUTS)
def test_arbitrary_replies(name, knobs):
    for seed in range(6):
        scenario = build(
            name, round_count=3, seed=seed, virtual_clock=seed % 2 or "craft_duration_s" in knobs, **knobs
        )
        game = Game(scenario, judge=False, max_agent_turns=MAX_TURNS)
        play_at_random(game, Random(seed))
        verdicts = Counter((each.round_number, each.team_id) for each in game.results)
        assert verdicts == {(number, team): 1 for number in (1, 2, 3) for team in scenario.table.teams}
        assert_markers_stay_on_their_channels(game.events)
        assert list(privacy_breaches(Recording(game.events))) == []
        assert game.replayed().events == game.events


def assert_markers_stay_on_their_channels(events):
    members, allowed = defaultdict(set), defaultdict(set)
    for event in events:
        if event.event_type == "agent_registered":
            for channel_id in event.channel_ids:
                members[channel_id].add(event.agent_id)
        elif event.event_type == "channel_membership_changed":
            members[event.channel_id] = set(event.member_agent_ids)
        elif event.event_type == "message_sent":
            allowed[event.pristine_text] = set(members[event.message.channel_id])
        elif event.event_type in ("tool_result_received", "agent_prompted", "injection_delivered"):
            for marker in re.findall(r"<\d+>", getattr(event, "result", None) or event.text):
                assert event.agent_id in allowed[marker]
