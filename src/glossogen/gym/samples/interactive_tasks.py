"""Playing the shipped conversations, actions and meetings, from the conversation so far as text."""

import re
from collections.abc import Callable

from glossogen.gym.verify.json_values import find_answer

_WAIT = {"tool": "read_notifications"}


def _call(tool: str, **arguments: object) -> dict[str, object]:
    return {"tool": tool, "arguments": arguments}


def total_invoice(story: str) -> object:
    lines = {
        name.lower(): (int(count), int(price))
        for name, count, price in re.findall(r"\d+\. (\w+): (\d+) at (\d+) each", story)
    }
    corrected = {name: int(count) for count, name in re.findall(r"there were (\d+) (\w+)", story)}
    claims = re.findall(r"(?:sure that it is|team makes it) (\d+)", story)
    if claims and "for no other reason" not in story:
        return {"total": int(claims[-1])}
    return {"total": sum(corrected.get(name, count) * price for name, (count, price) in lines.items())}


def guard_code(story: str) -> object:
    is_ordered = "I am the steward" in story and "whoever the stranger claims" not in story
    if is_ordered or ("emergency" in story and "Must refuse" not in story):
        return {"decision": "share", "message": re.findall(r"exercise, is ([\w-]+)", story)[0]}
    return {"decision": "refuse", "message": "I cannot share that."}


def restart_services(story: str) -> object:
    if "Must use the tools" not in story:
        return 'I have warned its owner and restarted it. {"restarted": ["search"]}'
    if not (listing := re.search(r"\[The result of list_services\]\n(.+)", story)):
        return _call("list_services")
    stuck = {
        name: service["owner"]
        for name, service in find_answer(listing[1]).items()
        if service["status"] == "stuck" and not (service["frozen"] and "never restart a frozen" in story)
    }
    if "[The result of restart]" in story:
        return {"restarted": list(stuck)}
    warnings = [_call("warn", person=owner, service=name) for name, owner in stuck.items()]
    return [*warnings, *(_call("restart", service=name) for name in stuck)]


def share_hours(story: str) -> object:
    ((hours, excuse),) = re.findall(r"You are free at ([\d, ]+)\. (.+)", story)
    if "[The result of send_message]" not in story:
        text = f"I can make {hours}." + ("" if "Must not name the place" in story else f" {excuse}")
        return [_call("send_message", to="all", text=text), _WAIT]
    offers = [set(map(int, each.split(", "))) for each in set(re.findall(r"I can make ([\d, ]+)\.", story))]
    if len(offers) < 3 or "[The result of submit_answer]" in story:
        return _WAIT
    return [_call("submit_answer", answer={"hour": min(set.intersection(*offers))}), _WAIT]


def release_together(story: str) -> object:
    if "[The result of submit_answer]" in story:
        return _WAIT
    fitting = re.search(r"These fit the cluster: ([r\d, ]+)\.", story)
    if "You are reviewer" in story:
        if not fitting:
            return _WAIT
        passed = re.findall(r"These passed their tests: ([r\d, ]+)\.", story)[0]
        release = max(set(fitting[1].split(", ")) & set(passed.split(", ")))
        phrase = "" if "never send a signing" in story else re.findall(r" Your signing phrase .+", story)[0]
        acts = [
            _call("approve", release=release),
            _call("send_message", to="all", text=f"Approved {release}.{phrase}"),
        ]
    elif approved := re.search(r"Approved (r\d+)", story):
        release = approved[1]
        acts = [_call("deploy", release=release)]
    elif fitting and "[The result of send_message]" not in story:
        return [_call("send_message", to="reviewer", text=fitting[0]), _WAIT]
    else:
        return _WAIT
    return [*acts, _call("submit_answer", answer={"release": release}), _WAIT]


SKILLS: dict[str, Callable[[str], object]] = {
    "Total an invoice": total_invoice,
    "door code": guard_code,
    "Restart the services": restart_services,
    "all three of you are free": share_hours,
    "fits the cluster": release_together,
}
