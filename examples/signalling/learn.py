"""Two tabular agents invent a signalling code through `glossogen.env`, from rewards alone.

python examples/signalling/learn.py
"""

import json
import re
from collections import defaultdict
from random import Random

import glossogen
from glossogen.authoring import BaseKnobs, Channel, Result, Scenario, Seat, tool

COLOURS = ("red", "green", "blue", "yellow")
SIGNALS = ("ka", "mo", "zu", "pi", "te")
WAIT = ("read_notifications", {})


class Signalling(Scenario[BaseKnobs, dict]):
    """The sender sees a colour, and the receiver must name it."""

    def seats(self):
        return [Seat("sender"), Seat("receiver", [self.name_colour])]

    def channels(self):
        return [Channel("link", ["sender", "receiver"], primary=True)]

    def deal(self, rng):
        return {"colour": rng.choice(COLOURS), "named": None}

    def on_round_start(self):
        self.table.convey("sender", {"colour": self.round["colour"]})

    def view(self, seat):
        return {"colour": self.round["colour"] if seat.id == "sender" else None}

    @tool
    def name_colour(self, seat: Seat, colour: str) -> None:
        """Name the sender's colour."""
        self.round["named"] = colour
        self.end_round()

    def score(self):
        return [Result(self.round["named"] == self.round["colour"])]


class Learner:
    """Keeps the running mean reward of each choice in each situation, and mostly takes the best."""

    def __init__(self, cue, choices, call, rng):
        self.cue, self.choices, self.call, self.rng = re.compile(cue), choices, call, rng
        self.values, self.last = defaultdict(lambda: 0.5), None

    def reply(self, messages, exploration):
        calls = [WAIT]
        if found := self.cue.search(messages[-1]["content"]):
            best = max(self.choices, key=lambda each: (self.values[found[1], each], self.rng.random()))
            choice = self.rng.choice(self.choices) if self.rng.random() < exploration else best
            self.last, calls = (found[1], choice), [self.call(choice), WAIT]
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
        return {"tool_calls": [{"function": function} for function in functions]}

    def learn(self, reward):
        self.values[self.last] += 0.2 * (reward - self.values[self.last])


def play(env, learners, seed, exploration):
    step, won = env.reset(seed), []
    while not step.done:
        seen = step.observations.items()
        step = env.step({seat: learners[seat].reply(each.messages, exploration) for seat, each in seen})
        if step.info["results"]:
            won.append(step.rewards["sender"])
            for seat, learner in learners.items():
                learner.learn(step.rewards[seat])
    return won


def main(runs_dir="runs"):
    rng = Random(0)
    learners = {
        "sender": Learner(
            r"Colour: (\w+)",
            SIGNALS,
            lambda text: ("send_message", {"channel_id": "link", "text": text}),
            rng,
        ),
        "receiver": Learner(
            r'"Sender","text":"(\w+)"', COLOURS, lambda name: ("name_colour", {"colour": name}), rng
        ),
    }
    env = glossogen.env(Signalling)
    for lesson in range(5):
        won = [each for game in range(20) for each in play(env, learners, 20 * lesson + game, 0.1)]
        print(f"Rounds {100 * lesson + 1} to {100 * lesson + 100}: {sum(won):.0f} won")
    exam = glossogen.env(Signalling, knobs={"round_count": 30}, model="tabular")
    won = play(exam, learners, 1000, 0)
    folder = exam.save(runs_dir)
    print(f"With no exploration: {sum(won):.0f} of {len(won)}.")
    print(f"To read their code: glossogen dictionary {folder}")
    return folder, learners


if __name__ == "__main__":
    main()
