"""The engineer sends one character for the round's variant. The officer sends three for each stage: the
fault, the hold and the setting. The astronaut adds what the panel shows."""

from itertools import product

from glossogen.authoring import Player
from glossogen.authoring.codebook import MOST_GUESSES, decode, encode
from glossogen.scenarios.orbital_anomaly.cases import (
    CONFIGS,
    FAULTS,
    HOLDS,
    SETTINGS,
    SUBSYSTEMS,
    UNITS,
    VARIANTS,
)

PANELS = {
    subsystem.panel.format(unit=unit, config=config): (subsystem, unit, config)
    for subsystem, unit, config in product(SUBSYSTEMS, UNITS, CONFIGS)
}
READOUT_CODES = {
    fault.readout(hold, setting): encode([fault], subsystem.faults)
    + encode([hold], HOLDS)
    + encode([setting], SETTINGS)
    for subsystem, hold, setting in product(SUBSYSTEMS, HOLDS, SETTINGS)
    for fault in subsystem.faults
}


async def astronaut(me: Player) -> None:
    if me.silent:
        await _guess_remedies(me)
        return
    variant = decode(await me.receive("systems_engineer"), VARIANTS, me.rng)
    seen = me.view
    while seen:
        subsystem, unit, config = PANELS[seen["panel"]]
        code = (await me.receive("telemetry_officer")).ljust(3)
        template = decode(code[0], subsystem.faults, me.rng).variants[variant]
        hold, setting = decode(code[1], HOLDS, me.rng), decode(code[2], SETTINGS, me.rng)
        action = template.format(unit=unit, config=config, hold_seconds=hold, setting=setting)
        answer = await me.call("actuate_panel", action=action)
        seen = {} if answer.refused else answer.data.get("next", {})


async def _guess_remedies(me: Player) -> None:
    """The first remedy that works gives away the round's variant."""
    seen, variants = me.view, list(VARIANTS if me.view["cipher_enabled"] else VARIANTS[:1])
    while seen:
        subsystem, unit, config = PANELS[seen["panel"]]
        remedies = {
            fault.variants[variant].format(
                unit=unit, config=config, hold_seconds=hold, setting=setting
            ): variant
            for fault, variant, hold, setting in product(subsystem.faults, variants, HOLDS, SETTINGS)
        }
        seen = {}
        for action in me.rng.sample(list(remedies), MOST_GUESSES):
            answer = await me.call("actuate_panel", action=action)
            if answer.refused:
                return
            if answer.data["accepted"]:
                seen, variants = answer.data.get("next", {}), [remedies[action]]
                break


async def telemetry_officer(me: Player) -> None:
    while True:
        readout = me.view["readout"]
        await me.send(READOUT_CODES[readout])
        while me.view["readout"] == readout:
            await me.wait()


async def systems_engineer(me: Player) -> None:
    fault = FAULTS[0]
    await me.send(encode([me.view["procedures"][fault.name]], fault.variants))


PROGRAMS = {each.__name__: each for each in (astronaut, telemetry_officer, systems_engineer)}
