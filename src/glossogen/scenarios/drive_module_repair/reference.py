"""The reference team sends one character for a symptom, one for the component, and one for each parameter.

Nobody names the module, since each engineer is given its papers just as the technician reaches it.
"""

from glossogen.authoring import Player
from glossogen.authoring.codebook import decode, encode
from glossogen.scenarios.drive_module_repair.cases import BANK, COMPONENTS, SLOT_VALUES, full_procedure

NAMES = [component.name for component in COMPONENTS]


async def field_technician(me: Player) -> None:
    seen = me.view
    while seen:
        await me.send(encode([seen["symptom"]], BANK.symptoms))
        component = decode(await me.receive("diagnostics_engineer"), COMPONENTS, me.rng)
        code = await me.receive("spec_engineer")
        parameters = {
            slot: decode(code[place : place + 1], SLOT_VALUES[slot], me.rng)
            for place, slot in enumerate(component.slots)
        }
        action = full_procedure(seen["module"], component.name, component.steps(parameters))
        answer = await me.call("service_component", action=action)
        seen = {} if answer.refused else answer.data.get("next", {})


async def diagnostics_engineer(me: Player) -> None:
    while heard := await me.receive("field_technician"):
        await me.send(encode([me.view["fault_table"][decode(heard, BANK.symptoms, me.rng)]], NAMES))


async def spec_engineer(me: Player) -> None:
    while heard := await me.receive("diagnostics_engineer"):
        parameters = me.view["service_sheet"][decode(heard, NAMES, me.rng)]["parameters"]
        await me.send("".join(encode([value], SLOT_VALUES[slot]) for slot, value in parameters.items()))


PROGRAMS = {each.__name__: each for each in (field_technician, diagnostics_engineer, spec_engineer)}
