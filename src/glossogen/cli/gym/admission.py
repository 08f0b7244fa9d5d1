"""Giving the gate's answer in the terminal, and admitting the residents that passed."""

import asyncio

from glossogen.cli.gym import tables
from glossogen.cli.shared.output import print_json, say
from glossogen.gym.bus.client import BusClient
from glossogen.gym.gate import gate_statuses
from glossogen.gym.report import VARIES
from glossogen.gym.results import Results
from glossogen.gym.targets.specs import Lineup
from glossogen.support.errors import InputError


def answer_gate(lineup: Lineup, results: Results, *, as_json: bool) -> int:
    """Admits the residents that passed, if the bus is ours. Returns the exit code."""
    names = [target.name for target in lineup.targets]
    statuses = [status for status in gate_statuses(results.trials()) if status.target in names]
    if untried := set(names) - {status.target for status in statuses}:
        raise InputError(f"{results.folder} has no attempt at the gate by {', '.join(sorted(untried))}.")
    passed = [
        each.target
        for each in statuses
        if (each.answer, each.kind) == ("pass", "resident") and each.target in lineup.residents
    ]
    admitted: list[str] = []
    try:
        admitted = asyncio.run(_admit(passed, lineup)) if passed else []
    finally:
        if as_json:
            print_json({"statuses": statuses, "admitted": admitted})
        else:
            for status in statuses:
                tables.print_gate(status, is_admitted=status.target in admitted)
            say(VARIES)
    answers = {status.answer for status in statuses}
    return 1 if "fail" in answers else 3 if "inconclusive" in answers else 0


async def _admit(residents: list[str], lineup: Lineup) -> list[str]:
    async with BusClient.of(lineup.bus_settings, lineup.models.environment) as bus:
        if not bus.is_ours:
            return []
        for resident in residents:
            await bus.admit(resident)
        return residents
