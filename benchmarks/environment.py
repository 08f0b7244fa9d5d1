"""Steps a second of `glossogen.env` on `prisoners_dilemma`, by CPU time, early and late in a long game."""

import json
from statistics import median, quantiles
from time import process_time

import glossogen

SAY = ("send_message", {"channel_id": "link", "text": "Deal?", "force": True})
DECIDE = ("submit_decision", {"decision": "cooperate"})
WAIT = ("read_notifications", {})


def message(*calls):
    return {
        "tool_calls": [{"function": {"name": name, "arguments": json.dumps(given)}} for name, given in calls]
    }


def step_times(rounds, seats, *, reads_messages=False):
    """Each step is one call of one seat. It sends, decides, and then waits until the round is over."""
    env = glossogen.env("prisoners_dilemma", knobs={"round_count": rounds}, seats=seats)
    step, times, to_come = env.reset(seed=1), [], {}
    while not step.done:
        seat_id, seen = next(iter(step.observations.items()))
        reply = message(next(to_come.setdefault(seat_id, iter([SAY, DECIDE])), WAIT))
        began = process_time()
        if reads_messages:
            assert seen.messages
        step = env.step({seat_id: reply})
        times.append(process_time() - began)
        if any(step.rewards.values()):
            to_come = {}
    return times


if __name__ == "__main__":
    for seats in (None, ["player_a"]):
        for reads_messages in (False, True):
            games = [step_times(10, seats, reads_messages=reads_messages) for _ in range(1000)]
            rates = [len(times) / sum(times) for times in games]
            # A virtual core that shares its hardware runs at about half speed for seconds at a time.
            print(
                f"10 rounds, {seats=}, {reads_messages=}: {median(rates):,.0f} steps a second in the median "
                f"game, and {quantiles(rates, n=10)[-1]:,.0f} or more in the fastest tenth"
            )
    for rounds in (200, 2000, 10_000):
        times = step_times(rounds, None)
        tenth = len(times) // 10
        # One of Python's full garbage collections can outweigh the rest of a tenth, so these are medians.
        early, late = (median(part) * 1e6 for part in (times[:tenth], times[-tenth:]))
        print(
            f"{rounds:,} rounds: {len(times) / sum(times):,.0f} steps a second; the median step takes "
            f"{early:.0f} µs in the first tenth and {late:.0f} in the last; the longest, {max(times):.2f} s"
        )
