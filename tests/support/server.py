"""A loopback server that stands in for every provider. Only the model is fake: `brain` writes its replies."""

import json
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from glossogen.models.provider_registry import PROVIDERS
from glossogen.providers.checkup import TRIAL_INSTRUCTIONS
from tests.support.house_rules import BINDS_THINKING, enforce, signature
from tests.support.wire import FORMATS, BadRequest, Reply, check

KEY = "sk-loopback-secret"
MODELS = {
    "anthropic": "claude-sonnet-4-6",
    "openai": "gpt-6.1-sol",
    "google-gla": "gemini-3.5-flash-lite",
    "ollama": "qwen3:8b",
    "self-hosted": "local-model",
}
EVERY_PROVIDER = MODELS | {
    "anthropic": "claude-opus-5-5",
    "openrouter": "anthropic/claude-opus-5-5",
    "deepseek": "deepseek-reasoner",
    "groq": "openai/gpt-oss-120b",
    "mistral": "mistral-medium-latest",
    "xai": "grok-4",
    "azure": "gpt-5.4",
    "bedrock": "us.anthropic.claude-opus-5-5",
    "google-vertex": "gemini-3.5-flash-lite",
}
"""A model of each provider. The Claude models here bind their thinking to its conversation."""

RESET, CUT_SHORT, HANG = "reset", "cut short", "hang"


@dataclass
class Http:
    """A raw answer in place of a reply."""

    status: int
    body: str | dict = "failure"
    headers: dict = field(default_factory=dict)


def error(status, message, **headers):
    return Http(status, {"error": {"message": message, "code": status}}, headers)


class ModelServer(ThreadingHTTPServer):
    """`brain(request)` returns a Reply, an Http, or RESET, CUT_SHORT or HANG.

    A judge's trial verdict goes to `trial_brain` and `trials` instead.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.brain = lambda request: Reply(text="hello")
        self.requests = []
        self.refusals = []
        self.trial_brain = lambda request: Reply(text='{"match": true}')
        self.trials = []
        self.closing = threading.Event()
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def environment(self):
        url = f"http://127.0.0.1:{self.server_port}"
        # The path tells the server whose rules to keep.
        others = [PROVIDERS[name] for name in EVERY_PROVIDER.keys() - MODELS.keys()]
        return {
            **{each.url_variable: f"{url}/{each.name}" for each in others},
            **{each.key_variables[0]: KEY for each in others},
            "AWS_REGION": "us-east-1",
            "ANTHROPIC_BASE_URL": url,
            "OPENAI_BASE_URL": f"{url}/v1",
            "GOOGLE_GEMINI_BASE_URL": url,
            "OLLAMA_BASE_URL": url,
            "SELF_HOSTED_BASE_URLS": json.dumps(dict.fromkeys(["local-model", "other-model"], f"{url}/v1")),
        } | dict.fromkeys(
            ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY", "SELF_HOSTED_API_KEY"], KEY
        )

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of several tests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            answer = self._answer(raw)
        except Exception as problem:
            self.server.refusals.append(repr(problem))
            answer = error(400, str(problem))
        if answer == HANG:
            self.server.closing.wait()
        if answer == RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif answer == CUT_SHORT:
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"id": "')
        elif answer != HANG:
            with suppress(OSError):
                self._send(answer)
            return
        self.close_connection = True

    def _answer(self, raw):
        path = self.path.split("?")[0]
        if path.endswith("/count_tokens"):  # Inspect AI asks this about each block of thinking.
            return Http(200, json.dumps({"input_tokens": len(raw) // 4}))
        wire = next(wire for suffix, wire in FORMATS.items() if path.endswith(suffix))
        request = check(wire.read(path, json.loads(raw)))
        request.provider, request.headers = path.split("/")[1], self.headers
        enforce(request.provider, request)
        if not request.model.startswith("qwen") and KEY not in str(self.headers):
            raise BadRequest("no key was sent")
        is_trial = request.system.startswith(TRIAL_INSTRUCTIONS)
        with self.server.lock:
            (self.server.trials if is_trial else self.server.requests).append(request)
        reply = (self.server.trial_brain if is_trial else self.server.brain)(request)
        if not isinstance(reply, Reply):
            return reply
        turn = len(self.server.requests)
        calls = [
            (*call, f"call_{turn}_{len(request.entries)}_{index}")[:3]
            for index, call in enumerate(reply.calls)
        ]
        if BINDS_THINKING in request.model:
            own_calls = [call[:2] for call in calls]
            reply = replace(reply, signature=signature(request, request.entries, own_calls))
        usage = (len(raw) // 4, 20) if reply.usage == "counted" else reply.usage
        return Http(200, wire.write(request, reply, calls, usage))

    def _send(self, answer):
        is_json = isinstance(answer.body, dict)
        body = (json.dumps(answer.body) if is_json else answer.body).encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", "application/json" if is_json else "text/html")
        self.send_header("Content-Length", str(len(body)))
        for name, value in answer.headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)
