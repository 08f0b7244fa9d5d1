"""Solving the generated tasks from their text. No code is shared with the families: each checks the other."""

import re
from collections.abc import Callable


def keep_stock(task: str) -> object:
    stock = {depot: int(crates) for depot, crates in re.findall(r"(\w+ \w+) opens with (\d+)", task)}
    entries = re.findall(r"\d+\. (\w+)( \w+)? (receives|ships) (\d+)", task)
    low = re.search(r"fewer than (\d+) crates", task)
    last_kind: dict[str, str] = {}
    for side, kind, verb, crates in entries if "every entry" in task else entries[:1]:
        if kind:
            last_kind[side] = kind
        elif "last named in full" not in task or side not in last_kind:
            continue
        depot = side + last_kind[side]
        if verb == "receives":
            stock[depot] += int(crates)
        elif int(crates) <= stock[depot] or "is cancelled" not in task:
            stock[depot] -= int(crates)
            if low and stock[depot] < int(low[1]):
                other = next(name for name in stock if name.startswith(side) and name != depot)
                stock[depot], stock[other] = (
                    stock[depot] + stock[other] // 2,
                    stock[other] - stock[other] // 2,
                )
    return {"stock": stock}


def route_messages(task: str) -> object:
    roster = re.findall(r"Roster: (.+)\.", task)[0].split(", ")
    owner = {topic: agent for agent, topic in re.findall(r"(\w+) owns (\w+)", task)}
    deputy = dict(re.findall(r"(\w+) forwards to (\w+)", task)) if "Follow forwarding" in task else {}
    limit = re.search(r"holds more than (\d+)", task)
    routes: dict[str, str] = {}
    for number, urgent, topics in re.findall(r"(\d+)\. An? (urgent )?message about (.+)\.", task):
        candidates = [owner[topic] for topic in topics.split(" or perhaps ")]
        agent = next(each for each in roster if each in candidates) if "in doubt" in task else candidates[0]
        while agent in deputy and not (urgent and "never forwarded" in task):
            agent = deputy[agent]
        if limit:
            onward = (roster * 2)[roster.index(agent) :]
            agent = next(each for each in onward if list(routes.values()).count(each) < int(limit[1]))
        routes[number] = agent
    return {"routes": routes}


def count_votes(task: str) -> object:
    shares = {voter: int(held) for voter, held in re.findall(r"(\w+) holds (\d+) shares", task)}
    ballots = re.findall(r"At (\d+):00 (\w+) votes (?:with )?(\w+)", task)
    if closing := re.search(r"cast after (\d+):00", task):
        ballots = [ballot for ballot in ballots if int(ballot[0]) <= int(closing[1])]
    cast = {voter: choice for _, voter, choice in (sorted(ballots) if "cast latest" in task else ballots)}

    def side_of(voter: str) -> str:
        choice: str = cast.get(voter, "")
        return side_of(choice) if choice in shares and "Whoever votes with" in task else choice

    for first, second in re.findall(r"(\w+) and (\w+) are partners", task):
        if "opposite sides" in task and {side_of(first), side_of(second)} == {"yes", "no"}:
            shares[first] = shares[second] = 0
    return {
        side: sum(held for voter, held in shares.items() if side_of(voter) == side) for side in ("yes", "no")
    }


SKILLS: dict[str, Callable[[str], object]] = {
    " opens with ": keep_stock,
    "Roster: ": route_messages,
    "Add up the shares": count_votes,
}
