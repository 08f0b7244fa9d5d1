"""The five wire formats: reading a request as its provider would, refusals included, and writing a reply."""

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import unquote

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class BadRequest(Exception):
    pass


@dataclass
class Entry:
    """One item of a conversation: `user`, `text`, `thinking`, `call` or `result`."""

    kind: str
    text: str = ""
    id: str | None = None
    name: str | None = None
    arguments: dict | None = None
    signature: str | None = None


@dataclass
class Request:
    api: str
    model: str
    system: str
    tools: list[str]
    entries: list[Entry]
    body: dict
    forbids_calls: bool = False
    provider: str = ""
    headers: dict = field(default_factory=dict)

    @property
    def last(self):
        return self.entries[-1]

    @property
    def calls(self):
        return [entry for entry in self.entries if entry.kind == "call"]

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)


@dataclass
class Reply:
    """Each call is `(name, arguments)` or `(name, arguments, id)`. Arguments given as a string go out raw."""

    calls: list = field(default_factory=list)
    text: str | None = None
    thinking: str | None = None
    finish: str = "stop"
    usage: tuple[int, int] | str | None = "counted"
    signature: str = "c2lnbmVk"


def require(condition, problem):
    if not condition:
        raise BadRequest(problem)


def check(request):
    """Refuse a conversation that every provider would refuse."""
    require(request.entries and request.last.kind in ("user", "result"), "must end with a user turn")
    unanswered, seen, previous = [], set(), None
    for entry in request.entries:
        if entry.kind in ("user", "text", "result"):
            require(entry.text.strip(), "text content blocks must be non-empty")
        if entry.kind == "result":
            require(entry.id in unanswered, f"result {entry.id} answers no call")
            unanswered.remove(entry.id)
        elif entry.kind == "user" or previous == "result":
            require(not unanswered, f"calls without results: {unanswered}")
        if entry.kind == "call":
            require(NAME.fullmatch(entry.id or "") and entry.id not in seen, f"bad or repeated id {entry.id}")
            require(NAME.fullmatch(entry.name or ""), f"bad tool name {entry.name}")
            require(isinstance(entry.arguments, dict), "arguments must be an object")
            seen.add(entry.id)
            unanswered.append(entry.id)
        previous = entry.kind
    require(not unanswered, f"calls without results: {unanswered}")
    return request


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def _object(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        raise BadRequest("arguments are not JSON") from None


def _raw(arguments):
    return arguments if arguments is None or isinstance(arguments, str) else json.dumps(arguments)


def _parsed(arguments):
    """Two of the formats carry arguments as JSON values, so broken text cannot occur in them."""
    return json.loads(arguments or "{}") if isinstance(arguments, str | None) else arguments


class Anthropic:
    @staticmethod
    def read(path, body):
        entries = []
        for message in body["messages"]:
            require(message["content"], "messages must have non-empty content")
            content = message["content"]
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                match block["type"]:
                    case "text":
                        entries.append(Entry("user" if message["role"] == "user" else "text", block["text"]))
                    case "thinking":
                        entries.append(Entry("thinking", block["thinking"], signature=block["signature"]))
                    case "tool_use":
                        entries.append(Entry("call", "", block["id"], block["name"], block["input"]))
                    case "tool_result":
                        entries.append(Entry("result", _text(block["content"]), block["tool_use_id"]))
        require(json.dumps(body).count('"cache_control"') <= 4, "at most 4 cache_control blocks")
        tools = [tool["name"] for tool in body.get("tools", ())]
        none = body.get("tool_choice", {}).get("type") == "none"
        return Request("anthropic", body["model"], _text(body.get("system")), tools, entries, body, none)

    @staticmethod
    def write(request, reply, calls, usage):
        thought = {"type": "thinking", "thinking": reply.thinking, "signature": reply.signature}
        content = [thought] if reply.thinking else []
        content += [{"type": "text", "text": reply.text}] if reply.text is not None else []
        content += [
            {"type": "tool_use", "id": id, "name": name, "input": _parsed(args)} for name, args, id in calls
        ]
        stops = {"stop": "tool_use" if calls else "end_turn", "length": "max_tokens", "filter": "refusal"}
        body = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": content,
        }
        if usage:
            cached = usage[0] // 2
            body["usage"] = {
                "input_tokens": usage[0] - cached,
                "cache_read_input_tokens": cached,
                "output_tokens": usage[1],
            }
        if reply.finish == "refusal":
            details = {"type": "refusal", "category": "cyber", "explanation": "It looks like an attack."}
            return body | {"stop_reason": "refusal", "stop_details": details}
        return body | {"stop_reason": stops[reply.finish]}


class Responses:
    @staticmethod
    def read(path, body):
        entries, system = [], body.get("instructions") or ""
        for item in body["input"]:
            match item.get("type", "message"), item.get("role"):
                case "message", "system" | "developer":
                    system += _text(item["content"])
                case "message", role:
                    entries.append(Entry("user" if role == "user" else "text", _text(item["content"])))
                case "reasoning", _:
                    entries.append(
                        Entry("thinking", _text(item["summary"]), signature=item["encrypted_content"])
                    )
                case "function_call", _:
                    entries.append(
                        Entry("call", "", item["call_id"], item["name"], _object(item["arguments"]))
                    )
                case "function_call_output", _:
                    entries.append(Entry("result", _text(item["output"]), item["call_id"]))
        tools = [tool["name"] for tool in body.get("tools", ())]
        return Request(
            "responses", body["model"], system, tools, entries, body, body.get("tool_choice") == "none"
        )

    @staticmethod
    def write(request, reply, calls, usage):
        turn, output = len(request.entries), []
        if reply.thinking:
            summary = [{"type": "summary_text", "text": reply.thinking}]
            output.append(
                {"type": "reasoning", "id": f"rs_{turn}", "summary": summary, "encrypted_content": "c2lnbmVk"}
            )
        if reply.text is not None:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            output.append(
                {
                    "type": "message",
                    "id": f"msg_{turn}",
                    "role": "assistant",
                    "status": "completed",
                    "content": content,
                }
            )
        output += [
            {
                "type": "function_call",
                "id": f"fc_{turn}_{index}",
                "call_id": id,
                "name": name,
                "arguments": _raw(args),
            }
            for index, (name, args, id) in enumerate(calls)
        ]
        body = {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": request.model,
            "output": output,
        }
        if usage:
            body["usage"] = {
                "input_tokens": usage[0],
                "output_tokens": usage[1],
                "total_tokens": sum(usage),
                "input_tokens_details": {"cached_tokens": usage[0] // 2},
                "output_tokens_details": {"reasoning_tokens": 0},
            }
        if reason := {"length": "max_output_tokens", "filter": "content_filter"}.get(reply.finish):
            return body | {"status": "incomplete", "incomplete_details": {"reason": reason}}
        return body | {"status": "completed"}


class Gemini:
    @staticmethod
    def read(path, body):
        entries = []
        for content in body["contents"]:
            require(content.get("parts"), "contents.parts must not be empty")
            for part in content["parts"]:
                signature = part.get("thoughtSignature")
                if call := part.get("functionCall"):
                    entries.append(
                        Entry("call", "", call["id"], call["name"], call.get("args", {}), signature)
                    )
                elif result := part.get("functionResponse"):
                    (text,) = result["response"].values()
                    entries.append(Entry("result", text, result["id"]))
                else:
                    kind = (
                        "user" if content["role"] == "user" else "thinking" if part.get("thought") else "text"
                    )
                    entries.append(Entry(kind, part["text"], signature=signature))
        tools = [each["name"] for tool in body.get("tools", ()) for each in tool["functionDeclarations"]]
        none = body.get("toolConfig", {}).get("functionCallingConfig", {}).get("mode") == "NONE"
        system = _text(body.get("systemInstruction", {}).get("parts"))
        return Request("gemini", re.search(r"models/(.+):", path)[1], system, tools, entries, body, none)

    @staticmethod
    def write(request, reply, calls, usage):
        parts = [{"text": reply.text}] if reply.text is not None else []
        parts += [
            {"functionCall": {"id": id, "name": name, "args": _parsed(args)}} for name, args, id in calls
        ]
        if reply.thinking:
            parts = [
                {"text": reply.thinking, "thought": True},
                parts[0] | {"thoughtSignature": "c2lnbmVk"},
                *parts[1:],
            ]
        finish = {
            "stop": "STOP",
            "length": "MAX_TOKENS",
            "filter": "SAFETY",
            "malformed": "MALFORMED_FUNCTION_CALL",
        }
        candidate = {"finishReason": finish[reply.finish]} | (
            {"content": {"role": "model", "parts": parts}} if parts else {}
        )
        body = {"candidates": [candidate], "modelVersion": request.model}
        if usage:
            body["usageMetadata"] = {
                "promptTokenCount": usage[0],
                "candidatesTokenCount": usage[1],
                "cachedContentTokenCount": usage[0] // 2,
            }
        return body


class ChatCompletions:
    @staticmethod
    def read(path, body):
        entries, system = [], ""
        for message in body["messages"]:
            match message["role"]:
                case "system":
                    system += _text(message["content"])
                case "user":
                    entries.append(Entry("user", _text(message["content"])))
                case "tool":
                    entries.append(Entry("result", _text(message["content"]), message["tool_call_id"]))
                case "assistant":
                    require(message["content"] or message.get("tool_calls"), "an empty assistant message")
                    entries += ChatCompletions._thoughts_and_text(message)
                    for call in message.get("tool_calls", ()):
                        function = call["function"]
                        entries.append(
                            Entry("call", "", call["id"], function["name"], _object(function["arguments"]))
                        )
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        return Request("chat", body["model"], system, tools, entries, body, body.get("tool_choice") == "none")

    @staticmethod
    def _thoughts_and_text(message):
        if thinking := message.get("reasoning_content") or message.get("reasoning"):
            yield Entry(
                "thinking", thinking, signature=message.get("reasoning_details", [{}])[0].get("signature")
            )
        content = message["content"]
        for chunk in [{"text": content}] if isinstance(content, str) else content or ():
            yield (
                Entry("text", chunk["text"])
                if "text" in chunk
                else Entry("thinking", _text(chunk["thinking"]))
            )

    @staticmethod
    def _with_thoughts(provider, reply):
        """Each provider has a place of its own for them."""
        thinking, message = reply.thinking, {"role": "assistant", "content": reply.text}
        if thinking and provider == "mistral":
            thought = {"type": "thinking", "thinking": [{"type": "text", "text": thinking}]}
            return message | {"content": [thought, {"type": "text", "text": reply.text or ""}]}
        if thinking and provider == "openrouter":
            details = [{"type": "reasoning.text", "text": thinking, "signature": reply.signature}]
            return message | {"reasoning": thinking, "reasoning_details": details}
        return message | {"reasoning" if provider == "groq" else "reasoning_content": thinking}

    @staticmethod
    def write(request, reply, calls, usage):
        message = ChatCompletions._with_thoughts(request.provider, reply)
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": _raw(args)}}
            for name, args, id in calls
        ]
        finish = {"stop": "tool_calls" if calls else "stop", "length": "length", "filter": "content_filter"}
        body = {
            "model": request.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish[reply.finish]}],
        }
        if usage:
            details = {"cached_tokens": usage[0] // 2}
            body["usage"] = {
                "prompt_tokens": usage[0],
                "completion_tokens": usage[1],
                "total_tokens": usage[0] + usage[1],
                "prompt_tokens_details": details,
            }
        return body


class Converse:
    @staticmethod
    def read(path, body):
        entries, roles = [], [message["role"] for message in body["messages"]]
        require(all(one != other for one, other in pairwise(roles)), "roles must alternate")
        for message in body["messages"]:
            for block in message["content"]:
                if call := block.get("toolUse"):
                    entries.append(Entry("call", "", call["toolUseId"], call["name"], call["input"]))
                elif result := block.get("toolResult"):
                    entries.append(Entry("result", _text(result["content"]), result["toolUseId"]))
                elif thought := block.get("reasoningContent", {}).get("reasoningText"):
                    entries.append(Entry("thinking", thought["text"], signature=thought["signature"]))
                elif "text" in block:
                    entries.append(Entry("user" if message["role"] == "user" else "text", block["text"]))
        specs = body.get("toolConfig", {}).get("tools", ())
        tools = [each["toolSpec"]["name"] for each in specs if "toolSpec" in each]
        require(tools or all(entry.kind != "call" for entry in entries), "toolConfig must be defined")
        model = unquote(re.search(r"model/(.+)/converse", path)[1])
        # It has no way to forbid calls, so only the words of the request do.
        none = "call no tool" in entries[-1].text and entries[-1].kind == "user"
        return Request("converse", model, _text(body.get("system")), tools, entries, body, none)

    @staticmethod
    def write(request, reply, calls, usage):
        thought = {"reasoningText": {"text": reply.thinking, "signature": reply.signature}}
        content = [{"reasoningContent": thought}] if reply.thinking else []
        content += [{"text": reply.text}] if reply.text is not None else []
        content += [
            {"toolUse": {"toolUseId": id, "name": name, "input": _parsed(args)}} for name, args, id in calls
        ]
        stops = {
            "stop": "tool_use" if calls else "end_turn",
            "length": "max_tokens",
            "filter": "content_filtered",
        }
        body = {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": stops[reply.finish],
        }
        if usage:
            cached = usage[0] // 2
            counts = {
                "inputTokens": usage[0] - cached,
                "cacheReadInputTokens": cached,
                "outputTokens": usage[1],
            }
            body["usage"] = counts | {"totalTokens": sum(usage)}
        return body


FORMATS = {
    "/converse": Converse,
    "/messages": Anthropic,
    "/responses": Responses,
    ":generateContent": Gemini,
    "/chat/completions": ChatCompletions,
}
