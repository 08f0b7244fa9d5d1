"""The client for the APIs of Anthropic, OpenAI, Google and Bedrock, through Pydantic AI."""

import warnings
from typing import Any

import httpx2
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ContentFilterError, UserError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from glossogen.models.conversation import ChatTurn, Completion, Prompt, Reported
from glossogen.models.values import MALFORMED_CALL, ProviderBlock, Usage
from glossogen.providers.arguments import read_call
from glossogen.providers.endpoints import Endpoint, header_values
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model_families import blocks_to_return, settings_for
from glossogen.providers.sdk_http import new_http_client
from glossogen.providers.sdk_models import sdk_model

_REQUESTS_A_POOL = 8

_SAMPLING_AT_ANTHROPIC = {"temperature", "top_p", "top_k"}
_NO_PARALLEL_SWITCH = ("gemini", "vertex", "bedrock")

# Judges prefer temperature 0. Reasoning models take none, and Pydantic AI drops it with this warning.
# A user's own setting never gets this far: `setting_checks` refuses it.
warnings.filterwarnings("ignore", message="Sampling parameters", category=UserWarning)


class HostedClient:
    """HTTPX goes through all of a pool's connections for every request, so this keeps many small pools."""

    def __init__(self, endpoint: Endpoint, transport: httpx2.AsyncBaseTransport | None = None) -> None:
        self._ref = endpoint.ref
        self._endpoint = endpoint
        self._transport = transport
        self._pools: list[httpx2.AsyncClient] = []
        self._free: list[Model] = []
        self._open_a_pool()
        self._provider_name = self._free[0].system
        self.always_thinks = self._free[0].profile.get("thinking_always_enabled", False)

    async def close(self) -> None:
        for pool in self._pools:
            await pool.aclose()

    def _open_a_pool(self) -> None:
        self._pools.append(new_http_client(self._transport))
        self._free += [sdk_model(self._endpoint, self._pools[-1])] * _REQUESTS_A_POOL

    async def complete(self, prompt: Prompt) -> Completion:
        tools = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=tool.parameters,
                strict=False,
            )
            for tool in prompt.tools
        ]
        if not self._free:
            self._open_a_pool()
        model = self._free.pop()
        try:
            response = await model_request(
                model,
                self._messages(prompt),
                model_settings=_settings(self._endpoint, prompt),
                model_request_parameters=ModelRequestParameters(function_tools=tools),
            )
        except ContentFilterError as error:
            raise CallFailed(Fault.CONTENT_FILTER, error.message) from error
        except UserError as error:
            raise CallFailed(Fault.REJECTED, error.message) from error
        finally:
            self._free.append(model)
        return _completion(response, is_gemini=self._endpoint.provider.api in ("gemini", "vertex"))

    def _messages(self, prompt: Prompt) -> list[ai.ModelMessage]:
        messages: list[ai.ModelMessage] = []
        parts: list[ai.ModelRequestPart] = []
        none: list[ai.ModelRequestPart | ai.ModelResponse] = []
        for turn in prompt.fold(str(self._ref), none, lambda done, new: [*done, *map(self._encode, new)]):
            if isinstance(turn, ai.ModelResponse):
                messages += [ai.ModelRequest(parts), turn]
                parts = []
            else:
                parts.append(turn)
        return [*messages, ai.ModelRequest(parts, instructions=prompt.system or None)]

    def _encode(self, turn: ChatTurn) -> ai.ModelRequestPart | ai.ModelResponse:
        if turn.call:
            return ai.ToolReturnPart(turn.call.tool_name, turn.text, turn.call.call_id)
        if turn.role == "user":
            return ai.UserPromptPart(turn.text)
        blocks = blocks_to_return(turn, self._ref)
        if turn.text and not any(block.kind == "text" and block.content.strip() for block in blocks):
            blocks.insert(
                sum(block.kind == "thinking" for block in blocks),
                ProviderBlock(kind="text", content=turn.text),
            )
        missing = len(turn.calls) - sum(block.kind == "tool_call" for block in blocks)
        calls = iter(turn.calls)
        parts: list[ai.ModelResponsePart] = []
        for block in blocks + [ProviderBlock(kind="tool_call")] * missing:
            own: dict[str, Any] = {
                "id": block.id,
                "provider_name": block.provider_name,
                "provider_details": block.details,
            }
            if block.kind == "thinking":
                parts.append(ai.ThinkingPart(block.content, signature=block.signature, **own))
            elif block.kind == "tool_call":
                call = next(calls)
                parts.append(ai.ToolCallPart(call.tool_name, call.arguments, call.call_id, **own))
            elif block.content.strip():
                parts.append(ai.TextPart(block.content, **own))
        return ai.ModelResponse(parts, model_name=self._ref.model, provider_name=self._provider_name)


def _settings(endpoint: Endpoint, prompt: Prompt) -> Any:
    api = endpoint.provider.api
    settings: dict[str, Any] = {
        "max_tokens": prompt.max_tokens,
        "framing_announcement": "never",  # Else words of its own go in front of the logged system prompt.
        "cache": bool(prompt.tools),  # A judge's prompt is never sent again, and cache writes cost extra.
        "openai_store": False,  # A resumed run must need nothing but its log.
    }
    if api != "bedrock":  # Boto's retries are set on its client.
        settings["max_retries"] = 0
    if api not in ("openai", "azure"):  # There, a summary can need a verified organisation.
        settings["thinking_summary"] = True
    settings |= settings_for(prompt, endpoint.ref).changed(timeout=None).given
    # Later versions of Anthropic's API take no sampling settings.
    is_sampled = api == "anthropic" and settings.keys() & _SAMPLING_AT_ANTHROPIC
    headers = {"anthropic-version": "2023-06-01"} if is_sampled else {}
    if headers := headers | header_values(prompt.settings, endpoint.environment):
        settings["extra_headers"] = headers
    if prompt.calls_allowed == "one" and api not in _NO_PARALLEL_SWITCH:
        settings["parallel_tool_calls"] = False
    elif prompt.calls_allowed == "none":
        settings["tool_choice"] = "none"
    return settings


def _finish_reason(response: ai.ModelResponse, *, is_gemini: bool) -> str | None:
    """A call that the server could not parse is the model's slip. Any other error is the server's."""
    raw = str((response.provider_details or {}).get("finish_reason"))
    is_empty = not (response.tool_calls or (response.text or "").strip())
    slipped = "CALL" in raw or raw == "malformed_tool_use" or (is_gemini and raw == "STOP" and is_empty)
    if slipped:
        return MALFORMED_CALL if not response.tool_calls else None
    if raw == "model_context_window_exceeded":
        return raw
    gave_up = response.finish_reason == "error" or raw in ("MALFORMED_RESPONSE", "OTHER")
    if gave_up or not (response.finish_reason or response.parts):
        raise CallFailed(Fault.TRANSIENT, f"the server gave up on the reply: {raw}")
    return response.finish_reason


def _completion(response: ai.ModelResponse, *, is_gemini: bool) -> Completion:
    finish, details = _finish_reason(response, is_gemini=is_gemini), response.provider_details or {}
    refusal = ": ".join(details[name] for name in ("refusal_category", "refusal") if details.get(name))
    kinds: dict[type, Any] = {ai.TextPart: "text", ai.ThinkingPart: "thinking", ai.ToolCallPart: "tool_call"}
    blocks = [
        ProviderBlock(
            kind=kinds[type(part)],
            content=getattr(part, "content", ""),
            id=part.id,
            signature=getattr(part, "signature", None),
            provider_name=part.provider_name,
            details=to_jsonable_python(part.provider_details),
        )
        for part in response.parts
        if isinstance(part, ai.TextPart | ai.ThinkingPart | ai.ToolCallPart)
    ]
    return Completion.of(
        text=response.text,
        thinking=response.thinking,
        calls=[read_call(call.tool_call_id, call.tool_name, call.args) for call in response.tool_calls],
        blocks=blocks,
        finish_reason=finish,
        usage=Usage(
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cache_read_input_tokens=response.usage.cache_read_tokens,
            cache_creation_input_tokens=response.usage.cache_write_tokens,
            reasoning_tokens=getattr(response.usage, "output_reasoning_tokens", 0) or 0,
        ),
        reported=Reported(response.model_name, details.get("system_fingerprint"), refusal=refusal or None),
    )
