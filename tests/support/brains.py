"""Functions that write a fake model's replies. Each decides from the request alone, as a model does."""

import json
import threading

from tests.support.wire import Reply

WAIT = ("read_notifications", {})
COOPERATE = ("submit_decision", {"decision": "cooperate"})


def say(text, channel="link", force=False):
    return "send_message", {"channel_id": channel, "text": text, "force": force}


def this_round(request):
    """The entries since the latest briefing of the prisoner's dilemma."""
    starts = [index for index, entry in enumerate(request.entries) if "make your move with" in entry.text]
    return request.entries[starts[-1] :]


def cooperator(request):
    """Sends, decides and waits, one call a reply; it sends again if its message was held."""
    if request.forbids_calls:
        return Reply(text="We agreed to cooperate.")
    results = [entry.text for entry in this_round(request) if entry.kind == "result"]
    if any(text.startswith(("Your move is locked", "Player A", "You have already")) for text in results):
        return Reply([WAIT])
    if any('"status":"sent"' in text for text in results):
        return Reply([COOPERATE])
    return Reply([say("I will cooperate.")])


def brisk_cooperator(request):
    return Reply([say("Deal?", force=True), COOPERATE, WAIT] if len(this_round(request)) == 1 else [WAIT])


def after(answers, brain=cooperator, when=lambda request: "You are Player A" in request.system):
    """Give `answers` to the first requests that match; then leave it to `brain`."""
    remaining, lock = list(answers), threading.Lock()

    def odd_brain(request):
        with lock:
            if remaining and when(request):
                return remaining.pop(0)
        return brain(request)

    return odd_brain


def is_judge(request):
    return not request.tools


def verdict(match, explanation="Compared."):
    return Reply(text=json.dumps({"explanation": explanation, "match": match}))
