"""A run's model calls and tool calls as OpenTelemetry spans, in the GenAI conventions."""

import atexit
import os
import threading
from collections.abc import Mapping
from datetime import datetime
from functools import cache

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from glossogen.models.event import (
    AgentRunCycleFailed,
    Billed,
    JudgeAsked,
    JudgeVerdictReceived,
    LlmResponseReceived,
    SimulationStarted,
    ToolCallInvoked,
    ToolResultReceived,
)
from glossogen.models.event_base import EventBase
from glossogen.models.values import MODEL_PROVIDERS
from glossogen.support.text import to_json

_PROVIDER_NAMES = {"google-gla": "gcp.gemini"}
_LONGEST_FLUSH_SECONDS = 2.0


@cache
def tracer_provider(settings: frozenset[tuple[str, str]]) -> TracerProvider:
    """One for the process. The SDK reads only `os.environ`, so settings from a `.env` file are put there."""
    os.environ.update(settings)
    named = {} if "OTEL_SERVICE_NAME" in os.environ else {"service.name": "glossogen"}
    provider = TracerProvider(resource=Resource.create(named), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    # The SDK's own shutdown waits half a minute for a collector that is down.
    asked, flushed = threading.Event(), threading.Event()

    def flush_when_asked() -> None:
        asked.wait()
        provider.shutdown()
        flushed.set()

    threading.Thread(target=flush_when_asked, daemon=True).start()
    atexit.register(flushed.wait, _LONGEST_FLUSH_SECONDS)
    atexit.register(asked.set)
    return provider


class RunSpans:
    def __init__(self, started: SimulationStarted, environment: Mapping[str, str]) -> None:
        settings = frozenset(item for item in environment.items() if item[0].startswith("OTEL_"))
        self._tracer = tracer_provider(settings).get_tracer("glossogen", started.package_version)
        self._with_text = (
            environment.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower() == "true"
        )
        self._run_id = started.run_id
        self._root = self._tracer.start_span(
            f"invoke_workflow {started.scenario_name}",
            attributes={"gen_ai.operation.name": "invoke_workflow", "session.id": started.run_id},
        )
        self._begun: dict[tuple[str, str] | None, datetime] = {}

    def observe(self, event: EventBase) -> None:
        if isinstance(event, ToolCallInvoked):
            self._begun[event.agent_id, event.call_id] = event.timestamp
        elif isinstance(event, JudgeAsked):
            self._begun[None] = event.timestamp
        elif isinstance(event, ToolResultReceived):
            self._tool_call(event)
        elif isinstance(event, Billed) and event.provider in MODEL_PROVIDERS:
            self._model_call(event)

    def close(self) -> None:
        self._root.end()

    def _tool_call(self, result: ToolResultReceived) -> None:
        attributes = {"gen_ai.tool.name": result.tool_name, "gen_ai.tool.call.id": result.call_id}
        if self._with_text:
            attributes["gen_ai.tool.call.arguments"] = to_json(result.arguments)
            attributes["gen_ai.tool.call.result"] = result.result
        begun = self._begun.pop((result.agent_id, result.call_id), result.timestamp)
        seconds = (result.timestamp - begun).total_seconds()
        error = "Refused" if result.is_error else ""
        self._export("execute_tool", result.tool_name, result, seconds, attributes, error)

    def _model_call(self, call: Billed) -> None:
        attributes: dict[str, str | float] = {
            "gen_ai.provider.name": _PROVIDER_NAMES.get(call.provider, call.provider),
            "gen_ai.request.model": call.model,
        }
        if call.usage:
            attributes |= {
                "gen_ai.usage.input_tokens": call.usage.input_tokens,
                "gen_ai.usage.output_tokens": call.usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": call.usage.cache_read_input_tokens,
                "gen_ai.usage.cache_creation.input_tokens": call.usage.cache_creation_input_tokens,
            }
        if call.cost_usd is not None:
            attributes["gen_ai.usage.cost"] = call.cost_usd
        if self._with_text and (text := getattr(call, "text", None)):
            attributes["gen_ai.output.messages"] = to_json(
                [{"role": "assistant", "parts": [{"type": "text", "content": text}]}]
            )
        seconds = call.latency_seconds if isinstance(call, LlmResponseReceived) else 0.0
        if isinstance(call, JudgeVerdictReceived):
            seconds = (call.timestamp - self._begun.pop(None, call.timestamp)).total_seconds()
        error = call.error_type if isinstance(call, AgentRunCycleFailed) else ""
        self._export("chat", call.model, call, seconds, attributes, error)

    def _export(
        self,
        operation: str,
        subject: str,
        event: EventBase,
        seconds: float,
        attributes: Mapping[str, str | float],
        error: str,
    ) -> None:
        ended = int(event.timestamp.timestamp() * 1e9)
        agent = getattr(event, "agent_id", None) or "judge"
        span = self._tracer.start_span(
            f"{operation} {subject}",
            context=trace.set_span_in_context(self._root),
            kind=trace.SpanKind.CLIENT if operation == "chat" else trace.SpanKind.INTERNAL,
            start_time=ended - int(max(seconds, 0) * 1e9),
            attributes={
                "gen_ai.operation.name": operation,
                "gen_ai.agent.name": agent,
                "gen_ai.conversation.id": f"{self._run_id}/{agent}",
                "glossogen.round": event.round_number,
                **attributes,
            },
        )
        if error:
            span.set_attribute("error.type", error)
            span.set_status(trace.StatusCode.ERROR)
        span.end(ended)
