import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from glossogen.journal.reader import read_run
from tests.support.brains import after, cooperator
from tests.support.game import of_type
from tests.support.wire import Reply

RUN = "run prisoners_dilemma --config knobs_default --provider self-hosted --model local-model round_count=1"


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            batch = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            server.spans += [
                span for each in batch.resource_spans for scope in each.scope_spans for span in scope.spans
            ]
            self.send_response(server.status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def traced_run(collector):
    settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
    subprocess.run(
        [sys.executable, "-m", "glossogen", *RUN.split()],
        env=os.environ | settings,
        check=True,
        capture_output=True,
    )
    return read_run(next(Path("runs/prisoners_dilemma").iterdir()))


def test_one_span_for_each_model_call_and_tool_call(server, collector):
    server.brain = after([Reply(finish="filter")])
    events = traced_run(collector).events
    chats = [span for span in collector.spans if span.name == "chat local-model"]
    tools = [span for span in collector.spans if span.name.startswith("execute_tool ")]
    assert (len(chats), len(tools)) == (len(server.requests), len(of_type(events, "tool_result_received")))
    assert {
        each.value.int_value
        for span in chats
        for each in span.attributes
        if each.key == "gen_ai.usage.output_tokens"
    } == {20}
    assert sum(span.status.code == span.status.STATUS_CODE_ERROR for span in chats) == 1
    assert len({span.trace_id for span in collector.spans}) == 1
    assert "I will cooperate" not in str(collector.spans)


def test_a_failing_collector_does_not_stop_a_run(server, collector):
    server.brain, collector.status = cooperator, 400
    assert traced_run(collector).status == "scenario_complete"
    assert collector.spans


def test_without_the_extra_the_run_goes_on_and_says_how_to_install_it(run_with_model, monkeypatch, caplog):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:9")
    monkeypatch.setitem(sys.modules, "glossogen.runs.spans", None)
    assert run_with_model(cooperator).verdicts == [True]
    assert "pip install '.[otel]'" in caplog.text
