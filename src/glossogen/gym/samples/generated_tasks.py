"""Solving the generated tasks from their text. No code is shared with the families: each checks the other."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import cycle


def keep_stock(task: str) -> object:
    stock = {depot: int(crates) for depot, crates in re.findall(r"(\w+ \w+) opens with (\d+)", task)}
    entries = re.findall(r"^(\d+)\. (.+)", task, re.MULTILINE)
    low = re.search(r"fewer than (\d+) crates", task)
    struck = set()
    for number, entry in reversed(entries) if "is skipped from the start" in task else ():
        if entry.startswith("Strike") and number not in struck:
            struck.add(entry.split()[-1].rstrip("."))
    last_kind: dict[str, str] = {}
    left: dict[str, int] = {}

    def hand_over(giver: str, taker: str, parts: int) -> None:
        crates = stock[giver] // parts
        stock[giver] -= crates
        stock[taker] += crates

    knows_short_names, looks_back = "last named in full" in task, "What an entry left" in task
    cancels, levels = "is cancelled" in task, "To level the depots" in task
    for number, entry in entries if "every entry" in task else entries[:1]:
        if entry.startswith("Level") and levels and number not in struck:
            hand_over(min(stock, key=lambda each: -stock[each]), min(stock, key=lambda each: stock[each]), 3)
        if not (move := re.match(r"(\w+)( \w+)? (receives|ships) (half of what entry )?(\d+)", entry)):
            continue
        side, kind, verb, refers, figure = move.groups()
        if kind:
            last_kind[side] = kind
        elif not knows_short_names or side not in last_kind:
            continue
        depot = side + last_kind[side]
        crates = left.get(figure, 0) // 2 if refers and looks_back else int(figure)
        if number not in struck and verb == "receives":
            stock[depot] += crates
        elif number not in struck and (crates <= stock[depot] or not cancels):
            stock[depot] -= crates
            if low and stock[depot] < int(low[1]):
                hand_over(next(name for name in stock if name.startswith(side) and name != depot), depot, 2)
        left[number] = stock[depot]
    return {"stock": stock}


def route_messages(task: str) -> object:
    roster = re.findall(r"Roster: (.+)\.", task)[0].split(", ")
    facts, _, rules = task.partition("\nConstraints:\n")
    owner = {topic: agent for agent, topic in re.findall(r"(\w+) owns (\w+)", facts)}
    deputies = {
        agent: cycle(names.split(" and ")[: 2 if "in turn" in rules else 1])
        for agent, names in re.findall(r"(\w+) forwards to (.+)\.", facts)
        if "Follow forwarding" in rules
    }
    limit = re.search(r"holds more than (\d+)", rules)
    routes: dict[str, str] = {}
    held = Counter[str]()
    messages = re.findall(r"(\d+)\. An? (urgent )?(\w+) about ([\w ]+)(?:, following up (\d+))?\.", facts)
    for number, urgent, kind, topics, earlier in messages:
        candidates = [owner[topic] for topic in topics.split(" or perhaps ")]
        agent = next(each for each in roster if each in candidates) if "in doubt" in rules else candidates[0]
        agent = routes.get(earlier, agent) if "follows up" in rules else agent
        while agent in deputies and not (urgent and "never forwarded" in rules):
            agent = next(deputies[agent])
        if limit:
            agent = next(each for each in (roster * 2)[roster.index(agent) :] if held[each] < int(limit[1]))
        routes[number] = agent
        held[agent] += 1
        if kind == "handover" and "then owns its topic" in rules:
            owner[topics] = agent
    return {"routes": routes}


def count_votes(task: str) -> object:
    facts, _, rules = task.partition("\nConstraints:\n")
    shares = {voter: int(held) for voter, held in re.findall(r"(\w+) holds (\d+) shares", facts)}
    for giver, taker in re.findall(r"(\w+) makes a gift to (\w+)", facts) if "Gifts come" in rules else ():
        shares[giver], shares[taker] = (shares[giver] + 1) // 2, shares[taker] + shares[giver] // 2
    ballots = re.findall(r"At ([\d:]+) (\w+) votes (\w+) ?(?:the panel of )?(.*)\.", facts)
    if closing := re.search(r"cast after (\d+:00)", rules):
        ballots = [ballot for ballot in ballots if ballot[0] <= closing[1]]
    in_order = sorted(ballots) if "cast latest" in rules else ballots
    cast = {voter: (word, others.split(", ")) for _, voter, word, others in in_order}

    @cache
    def lean(voter: str) -> int:
        """1 for yes, -1 for no, and 0 for no side."""
        word, others = cast.get(voter, ("", []))
        if word not in ("with", "against") or "Whoever votes with" not in rules:
            return {"yes": 1, "no": -1}.get(word, 0)
        balance = sum(lean(each) * shares[each] for each in others[: 3 if "A panel is" in rules else 1])
        sign = (balance > 0) - (balance < 0)
        return -sign if word == "against" and "Whoever votes against" in rules else sign

    pairs = re.findall(r"(\w+) and (\w+) are partners", facts) if "opposite sides" in rules else []
    lost = {voter for pair in pairs if lean(pair[0]) * lean(pair[1]) == -1 for voter in pair}
    return {
        side: sum(held for voter, held in shares.items() if lean(voter) == sign and voter not in lost)
        for side, sign in (("yes", 1), ("no", -1))
    }


SKILLS: dict[str, Callable[[str], object]] = {
    " opens with ": keep_stock,
    "Roster: ": route_messages,
    "Add up the shares": count_votes,
}
