"""Looking at dealt cases and played rounds."""

from tests.support.game import results


def dealt(scenario, rounds):
    """The first rounds' states, without playing them."""
    for scenario.round_number in range(1, rounds + 1):
        yield scenario.deal(scenario.rng("case"))


def briefing(game, seat):
    return [each.text for each in game.of_type("injection_delivered") if each.agent_id == seat][-1]


def success_rate(events):
    outcomes = [result.success for result in results(events)]
    return sum(outcomes) / len(outcomes)


def with_message_replaced(scenario, role, text):
    """Make one role always send `text`. Unlike silence, that still lets the others go on and guess."""
    program = scenario.programs[role]

    async def garbled(me):
        send = me.send
        me.send = lambda _: send(text)
        await program(me)

    scenario.programs = {**scenario.programs, role: garbled}
    return scenario
