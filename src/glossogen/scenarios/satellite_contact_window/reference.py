"""The engineer sends two characters for each step: its action and its wait.

With `strict_split` the operator first sends one for each reading, and the director three for the envelope.
The codebooks list words only: the operator's does not say what a reading means. The silent operator
has learnt the bank, as a team can in its discussions, and guesses the rest.
"""

from itertools import product

from glossogen.authoring import Player
from glossogen.authoring.codebook import decode, encode
from glossogen.scenarios.satellite_contact_window.cases import BANK, PAIR_OF

ACTIONS = sorted(PAIR_OF)
WAITS = range(1, 29)
READINGS = sorted(reading for pattern in BANK.patterns for reading in pattern.readings)
# One character holds the choices for five pairs at most, so the eleven take three.
PAIR_GROUPS = [list(product(*BANK.action_pairs[start : start + 5])) for start in (0, 5, 10)]


def most_characters(pattern_count: int, strict_split: bool) -> int:
    """The longest exchange that a round of this many patterns can take."""
    longest = sorted(BANK.patterns, key=lambda pattern: len(pattern.steps))[-pattern_count:]
    characters = sum(2 * len(pattern.steps) for pattern in longest)
    if strict_split:
        characters += sum(len(pattern.readings) for pattern in longest) + len(PAIR_GROUPS)
    return characters


async def telemetry_operator(me: Player) -> None:
    if me.silent:
        await me.call("send_command_sequence", commands=_guessed_commands(me))
        return
    if me.view["strict_split"]:
        await me.send(encode(me.view["readings"], READINGS))
    # Every pattern has at least two steps, so that many are guessed if fewer arrive.
    code = (await me.receive("subsystem_engineer")).ljust(4)[: most_characters(len(BANK.patterns), False)]
    actions = [decode(symbol, ACTIONS, me.rng) for symbol in code[0::2]]
    waits = [decode(symbol, WAITS, me.rng) for symbol in code[1::2]]
    if me.view["strict_split"]:
        choices = zip(
            (await me.receive("flight_director")).ljust(len(PAIR_GROUPS)), PAIR_GROUPS, strict=False
        )
        authorized = {
            PAIR_OF[each]: each for symbol, group in choices for each in decode(symbol, group, me.rng)
        }
        actions = [authorized[PAIR_OF[action]] for action in actions]
    commands = [
        {"action": action, "wait_seconds": wait} for action, wait in zip(actions, waits, strict=False)
    ]
    await me.call("send_command_sequence", commands=commands)


def _guessed_commands(me: Player) -> list[dict[str, object]]:
    """The steps that the readings call for, with the bank's waits. The round's offset is unknown."""
    active = [pattern for pattern in BANK.patterns if set(pattern.readings) <= set(me.view["readings"])]
    return [
        dict(step) for pattern in sorted(active, key=lambda each: each.priority) for step in pattern.steps
    ]


async def subsystem_engineer(me: Player) -> None:
    patterns = me.view["patterns"]
    if me.view["strict_split"]:
        heard = [decode(symbol, READINGS, me.rng) for symbol in await me.receive("telemetry_operator")]
        # Two readings of three settle a pattern, which survives one damaged character.
        matching = [each for each in patterns if sum(reading in heard for reading in each["readings"]) >= 2]
        patterns = matching or [me.rng.choice(patterns)]
    steps = [step for pattern in patterns for step in pattern["steps"]]
    await me.send("".join(encode(actions[:1], ACTIONS) + encode([wait], WAITS) for actions, wait in steps))


async def flight_director(me: Player) -> None:
    if me.view["strict_split"]:
        authorized = set(me.view["envelope"].authorized_actions)
        await me.send("".join(encode(filter(authorized.issuperset, group), group) for group in PAIR_GROUPS))


PROGRAMS = {each.__name__: each for each in (telemetry_operator, subsystem_engineer, flight_director)}
