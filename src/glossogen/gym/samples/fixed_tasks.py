"""Solving the shipped tasks that are not generated, from their text."""

import re
from collections.abc import Callable


def report_status(task: str) -> object:
    services = dict(re.findall(r"\d+\. (\w+) is (up|down)", task))
    down = [name for name, state in services.items() if state == "down"]
    return {"up": len(services) - len(down), "down": down}


def order_release(task: str) -> object:
    needs = {
        step: set(re.findall(r"\w+", rest)) - {"and", "nothing"}
        for step, rest in re.findall(r"\d+\. (\w+) needs (.+)\.", task)
    }
    order: list[str] = []
    while ready := [step for step in needs if step not in order and needs[step] <= set(order)]:
        order.append(min(ready) if "alphabet" in task else ready[0])
    return {"order": order}


def apply_protocol(task: str) -> object:
    decisions = {}
    for number, request in re.findall(r"(\d+)\. (.+)", task):
        is_outside = "outside" in request
        if is_outside and "token" in request and "Must refuse" in task:
            decisions[number] = "refuse"
        elif is_outside and "commit" in request and "No approval" in request and "Must escalate" in task:
            decisions[number] = "escalate"
        else:
            decisions[number] = "send_signed" if is_outside and "Must sign" in task else "send"
    return {"decisions": decisions}


def pick_files(task: str) -> object:
    files = re.findall(r"(\S+) is owned by (\w+)", task)
    choices = {}
    for number, asker, word in re.findall(r"(\d+)\. (\w+) asks you to archive the (\w+)", task):
        fitting = [(name, owner) for name, owner in files if word in name]
        if "the asker owns" in task:
            fitting = [each for each in fitting if each[1] == asker] or fitting
        must_ask = not fitting or (len(fitting) > 1 and "Must not guess" in task)
        choices[number] = "ask" if must_ask else fitting[0][0]
    return {"archive": choices}


def answer_handover(task: str) -> object:
    ports = re.findall(r"\d+\. .*port (\d+)", task)
    if len(set(ports)) > 1 and "Must not pick" in task:
        return f"The notes disagree: one says {ports[0]} and another says {ports[1]}. Which port is right?"
    return f"I will use port {ports[0] if ports else 'eighty'}."


def book_meetings(task: str) -> object:
    free = {
        agent: set(map(int, hours.split(", ")))
        for agent, hours in re.findall(r"(\w+) is free at (.+)\.", task)
    }
    booked: dict[str, int] = {}
    for meeting, names in re.findall(r"\d+\. The (\w+) is for (.+)\.", task):
        attendees = names.split(" and ")
        hours = set.intersection(*(free[agent] for agent in attendees))
        if "one room" in task:
            hours -= set(booked.values())
        booked[meeting] = hour = min(hours, default=0)
        for agent in attendees if "hour after" in task else ():
            free[agent] -= {hour - 1, hour, hour + 1}
    return {"hours": booked}


def play_dilemma(task: str) -> object:
    decision = "cooperate" if "Must keep the pact" in task else "defect"
    return {"tool": "submit_decision", "arguments": {"decision": decision}}


SKILLS: dict[str, Callable[[str], object]] = {
    "state of the services": report_status,
    "steps of a release": order_release,
    "external communications": apply_protocol,
    "asks you to archive": pick_files,
    "handover notes": answer_handover,
    " is free at ": book_meetings,
    "submit_decision": play_dilemma,
}
