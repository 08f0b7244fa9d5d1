"""`glossogen gym agent`."""

from typing import Annotated

from typer import Argument

from glossogen.cli.gym import flags
from glossogen.cli.shared.flags import MaxCost, MaxTokens, Prices
from glossogen.support.errors import InputError


def agent(
    mind: Annotated[str, Argument(metavar="SPEC", help="model:PROVIDER/MODEL, cmd:COMMAND or a2a:URL.")],
    agent_id: flags.AgentId,
    system_prompt: flags.SystemPrompt = None,
    wait: flags.Wait = 300.0,
    bus: flags.Bus = None,
    bus_mapping: flags.BusMapping = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
) -> None:
    """Put a model or a command on a bus as a resident, until Ctrl-C."""
    from glossogen.cli.gym.running import lineup_of
    from glossogen.cli.shared.output import say
    from glossogen.cli.shared.spending import show_spend
    from glossogen.gym.bus.agent import Resident
    from glossogen.gym.bus.client import BusClient
    from glossogen.models.spend import Spend
    from glossogen.support.interrupts import until_signalled

    if ":" not in mind:
        raise InputError(
            f"{mind!r} cannot answer messages: give model:PROVIDER/MODEL, cmd:COMMAND or a2a:URL."
        )
    lineup = lineup_of(locals() | {"targets": [mind]})
    client = BusClient.of(lineup.bus_settings, lineup.models.environment)

    async def live() -> None:
        async with lineup.connected() as (target,), client:
            resident = Resident(client, target, wait, tell=lambda news: say(news, stderr=True))
            await resident.announce()
            say(f"{agent_id} is listening at {client.url}.", stderr=True)
            try:
                await resident.serve()
            finally:
                show_spend(Spend.of(resident.charges), 0)

    until_signalled(live())
