"""The engineer sends two digits for the robot, three characters for the settings and one for each fault.

With `strict_split` the associate first sends one for each symptom, and the coordinator one for the handover.
The associate's codebook has the procedures, but does not say which symptoms call for them. The silent
associate has learnt that too, as a team can in its discussions, and guesses the rest.
"""

from collections.abc import Sequence

from glossogen.authoring import Player
from glossogen.authoring.codebook import MOST_GUESSES, decode, encode
from glossogen.scenarios.warehouse_robot_recovery.cases import (
    BANK,
    INTENSITIES,
    ROBOT_NUMBERS,
    SURFACES,
    WAITS,
    Settings,
)

TEMPLATES = [fault.template for fault in BANK.faults]
NAMES = [fault.name for fault in BANK.faults]
SYMPTOMS = sorted(symptom for fault in BANK.faults for symptom in fault.symptoms)
SITUATIONS = [(each.aisle_locked, each.fleet_mode) for each in BANK.handovers]
SLOTS: dict[str, Sequence[object]] = {"wait_seconds": WAITS, "intensity": INTENSITIES, "surface": SURFACES}


async def floor_associate(me: Player) -> None:
    if me.silent:
        await _guess_recoveries(me)
        return
    if me.view["strict_split"]:
        await me.send(encode(me.view["symptoms"], SYMPTOMS))
    # The associate can count the faults for itself: each shows two symptoms.
    length = 5 + len(me.view["symptoms"]) // 2
    code = (await me.receive("robotics_engineer")).ljust(length)[:length]
    number = code[:2] if code[:2].isdecimal() else me.rng.choice(ROBOT_NUMBERS)
    slots = {
        slot: decode(code[at], values, me.rng) for at, (slot, values) in enumerate(SLOTS.items(), start=2)
    }
    steps = [decode(symbol, TEMPLATES, me.rng).format_map(slots) for symbol in code[5:]]
    if me.view["strict_split"]:
        steps.append(decode(await me.receive("fleet_safety_coordinator"), BANK.handovers, me.rng).text)
    await me.call("perform_recovery", action=f"On robot {number}: {' '.join(steps)}")


async def _guess_recoveries(me: Player) -> None:
    faults = [fault for fault in BANK.faults if set(fault.symptoms) <= set(me.view["symptoms"])]
    faults.sort(key=lambda fault: fault.priority)
    for number in me.rng.sample(ROBOT_NUMBERS, MOST_GUESSES):
        slots = {slot: me.rng.choice(values) for slot, values in SLOTS.items()}
        steps = [fault.template.format_map(slots) for fault in faults]
        if me.view["strict_split"]:
            steps.append(me.rng.choice(BANK.handovers).text)
        await me.call("perform_recovery", action=f"On robot {number}: {' '.join(steps)}")


async def robotics_engineer(me: Player) -> None:
    if me.view["strict_split"]:
        heard = [decode(symbol, SYMPTOMS, me.rng) for symbol in await me.receive("floor_associate")]
        names = [fault.name for fault in me.view["faults"] if any(each in heard for each in fault.symptoms)]
    else:
        names = list(me.view["procedures"])
    settings: Settings = me.view["settings"]
    slots = "".join(encode([getattr(settings, slot)], values) for slot, values in SLOTS.items())
    await me.send(me.view["robot_id"][-2:] + slots + encode(names, NAMES))


async def fleet_safety_coordinator(me: Player) -> None:
    if me.view["strict_split"]:
        await me.send(encode([(me.view["aisle_locked"], me.view["fleet_mode"])], SITUATIONS))


PROGRAMS = {each.__name__: each for each in (floor_associate, robotics_engineer, fleet_safety_coordinator)}
