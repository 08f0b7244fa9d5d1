"""A bus that is not ours: none of our extensions, a cursor that is an offset, and other people's mail."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.gym.support import EXAMPLES, RIGHT, WRONG, stored, written

TOKEN = "token-of-the-gym"
MAPPING = Path(__file__).parents[2] / "examples" / "gym" / "bus-mapping.json"


class ForeignBus(ThreadingHTTPServer):
    """`react(message)` gives the mail that a queued message brings about."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.inbox, self.queued, self.acknowledged, self.faults = [], [], [], []
        self.inbox_route, self.body_field, self.inbox_is_down = "/inbox", "body", False
        self.react = lambda message: [reply_to(message, RIGHT)]
        self.lock = threading.Lock()

    def handle_error(self, request, client_address):
        """The gym hangs up on its last poll."""

    def deliver(self, letters):
        for letter in letters:
            self.inbox.append({"msg_id": f"m{len(self.inbox)}"} | letter)

    def answer(self, route, query, content):
        if route == self.inbox_route and not (self.inbox_is_down and self.queued):
            assert query.keys() <= {"agent_id", "limit", "cursor"}
            start = int(query.get("cursor", 0))
            waiting = [letter for letter in self.inbox if letter["msg_id"] not in self.acknowledged]
            page = waiting[start : start + int(query["limit"])]
            page = [letter | {"body": None, self.body_field: letter["body"]} for letter in page]
            return 200, {
                "agent_id": "gym",
                "count": len(page),
                "messages": page,
                "new_cursor": start + len(page),
            }
        if route == "/bus/queue":
            self.queued.append(content)
            if self.faults:
                return self.faults.pop()
            self.deliver(self.react(content))
            return 200, {"ok": True, "msg_id": content["msg_id"]}
        if route == "/inbox/ack":
            self.acknowledged.append(content["msg_id"])
            return 200, {"ok": True}
        return 503, {"error": "not now"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        url = urlsplit(self.path)
        content = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        with self.server.lock:
            if self.headers["Authorization"] == f"Bearer {TOKEN}":
                status, answer = self.server.answer(url.path, dict(parse_qsl(url.query)), content)
            else:
                status, answer = 401, {"error": f"bad token {self.headers['Authorization']}"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST


def reply_to(message, body, **changes):
    return {
        "from": message["to"],
        "type": "reply",
        "subject": f"Re: {message['subject']}",
        "body": body,
    } | changes


@pytest.fixture
def bus(monkeypatch):
    with ForeignBus() as bus:
        threading.Thread(target=bus.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("SYNAPOLIS_API_URL", f"http://127.0.0.1:{bus.server_port}")
        monkeypatch.setenv("SYNAPOLIS_API_TOKEN", TOKEN)
        yield bus
        bus.shutdown()


def run(cli, *more, mapping=None):
    mapping = mapping or written({"poll_seconds": 0.01}, "mapping.json")
    return cli("gym", "run", "--scenario", written(), "--target", "scout", "--bus-mapping", mapping, *more)


def test_what_goes_on_the_wire(cli, bus):
    assert run(cli, "--as", "examiner").code == 0
    (sent,) = bus.queued
    assert sent.keys() == {"msg_id", "from", "to", "type", "subject", "body", "created_at", "priority"}
    assert (sent["from"], sent["to"], sent["type"], sent["priority"]) == (
        "examiner",
        "scout",
        "direct",
        "normal",
    )
    assert sent["subject"].split("[")[1].rstrip("]") in sent["body"]
    assert "sum" not in sent["body"].replace("A small sum", "")
    assert "System prompt: unknown. Context: unknown." in cli("gym", "report").out


def test_only_the_residents_own_reply_counts_and_only_it_is_acknowledged(cli, bus):
    bus.deliver(
        {"from": "scout", "type": "reply", "subject": "Re: [gym-0123456789ab]", "body": WRONG}
        for _ in range(120)
    )
    bus.react = lambda message: [
        reply_to(message, WRONG, **{"from": "impostor"}),
        *(reply_to(message, WRONG, type=kind) for kind in ("system", "cc_phase_change", "cc_announcement")),
        reply_to(message, WRONG, subject="Hello"),
        reply_to(message, "I am on it.", type="direct", subject=f"Started {message['subject']}"),
        reply_to(message, RIGHT),
    ]
    assert run(cli).code == 0
    assert bus.acknowledged == [bus.inbox[-1]["msg_id"]]


def test_a_nonce_in_the_body_is_enough_and_is_not_part_of_the_reply(cli, bus):
    bus.react = lambda message: [
        reply_to(message, f"{RIGHT}\n{message['body'].splitlines()[-1]}", subject="Done")
    ]
    assert run(cli).code == 0
    assert stored()[0].reply == RIGHT


def test_a_direct_message_counts_if_its_subject_is_that_of_a_reply(cli, bus):
    bus.react = lambda message: [reply_to(message, RIGHT, type="direct")]
    assert run(cli).code == 0


def test_a_late_answer_is_not_taken_for_the_next_trials(cli, bus):
    bus.react = lambda message: (
        [reply_to(bus.queued[0], WRONG), reply_to(message, RIGHT)] * (len(bus.queued) - 1)
    )
    assert run(cli, "--trials", 2, "--wait", 0.1).code == 3
    assert [trial.outcome for trial in stored()] == ["no_reply", "pass"]


def test_a_cursor_that_acknowledging_shifts_loses_no_reply(cli, bus):
    assert run(cli, "--trials", 4, "--wait", 0.2).code == 0


@pytest.mark.parametrize(("more", "most_open"), [((), 1), (("--open-trials", 2), 2)])
def test_one_trial_is_open_for_each_resident_by_default(cli, bus, more, most_open):
    finished_at_each_send = []
    bus.react = lambda message: finished_at_each_send.append(len(stored())) or []
    run(cli, "--trials", 2, "--wait", 0.3, *more)
    assert finished_at_each_send.count(0) == most_open


def test_a_passing_fault_is_retried_under_the_same_id(cli, bus):
    bus.faults = [(502, {})]
    assert run(cli).code == 0
    assert bus.queued[0] == bus.queued[1]


def test_a_broken_bus_is_an_error_and_not_silence(cli, bus):
    bus.faults = [(200, {"ok": False, "error": "mailbox full"})]
    run(cli)
    bus.queued.clear()
    bus.inbox_is_down = True
    run(cli, "--wait", 0.05)
    assert [(trial.outcome, trial.reason.split(": ")[-1]) for trial in stored()] == [
        ("error", "mailbox full"),
        ("error", "not now"),
    ]


def test_a_refused_token_starts_nothing_and_is_not_printed(cli, bus, monkeypatch):
    monkeypatch.setenv("SYNAPOLIS_API_TOKEN", "stale-secret")
    outcome = run(cli)
    assert (outcome.code, bus.queued) == (2, [])
    assert "SYNAPOLIS_API_TOKEN" in outcome.err
    assert "stale-secret" not in outcome.err


def test_routes_and_fields_can_be_renamed(cli, bus):
    bus.inbox_route, bus.body_field = "/bus/inbox", "text"
    assert run(cli, mapping=MAPPING).code == 0
    assert "Add two and three." in bus.queued[0]["text"]
    assert run(cli, mapping=written({"fields": {"bodie": "text"}}, "typo.json")).code == 2


def test_a_check_of_sent_mail_is_refused_before_any_trial(cli, bus):
    refused = cli("gym", "run", "--scenario", EXAMPLES / "scenarios/pass-it-on.yaml", "--target", "scout")
    assert (refused.code, "cannot show what a resident has sent" in refused.err, bus.queued) == (2, True, [])
