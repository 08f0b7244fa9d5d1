"""Finding, before anything is spent, the settings that a model would not take.

Pydantic AI knows each hosted model's limits, and drops or bends a setting to fit them. So the request is
built with and without each setting, and never sent: a setting that changes nothing would be dropped.
"""

import asyncio
import re
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise

from pydantic import ValidationError

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.model_settings import DEFAULT_MAX_TOKENS, EFFORTS, ModelSettings
from glossogen.models.provider_registry import PROVIDERS
from glossogen.models.values import ModelRef, ToolSpec
from glossogen.providers.dialects import unusable_settings
from glossogen.providers.endpoints import Endpoint, find_endpoint, header_values, stand_in_environment
from glossogen.providers.model_families import is_claude
from glossogen.support.documents import parse_json_value
from glossogen.support.errors import InputError
from glossogen.support.validation import explain

_TOOL = ToolSpec(name="act", description="Act.", parameters={"type": "object", "properties": {}})
_EFFORT_SENT = re.compile(rf'(?:effort|level)": ?"({"|".join(EFFORTS)})"', re.I)
_BUDGET_SENT = re.compile(r'(?:budget_tokens|thinking_?budget)": ?(\d+)', re.I)
_NEXT_LOWER = {higher: lower for lower, higher in pairwise(EFFORTS)}
_AS_IF_UNSET: dict[str, list[object]] = {
    "thinking_summary": [False],
    "parallel_tool_calls": [True],
    "service_tier": ["auto", "default"],
}


def read_settings(text: str | None, flag: str) -> ModelSettings:
    """Settings that are given as JSON on the command line."""
    try:
        return ModelSettings.model_validate(parse_json_value(flag, "{}" if text is None else text))
    except ValidationError as error:
        problems = (explain(fault, ModelSettings, lambda _: flag, "setting") for fault in error.errors())
        raise InputError(*problems) from None


def setting_problems(ref: ModelRef, settings: ModelSettings, environment: Mapping[str, str]) -> list[str]:
    if not (ref.is_model and settings):
        return []
    provider, problems = PROVIDERS[ref.provider], []
    try:
        header_values(settings, environment)
    except InputError as error:
        problems += error.problems
    hottest = 1 if is_claude(ref) else 2
    if not provider.is_own_server and (settings.temperature or 0) > hottest:
        problems.append(f"{ref} takes no temperature above {hottest}.")
    if provider.api == "chat":
        return [*problems, *unusable_settings(ref, provider.dialect, settings)]
    on_the_wire = settings.changed(timeout=None, extra_headers=None)
    return [*problems, *(_lost_settings(ref, on_the_wire.model_dump_json()) if on_the_wire else ())]


def require_usable(
    ref: ModelRef, settings: ModelSettings, environment: Mapping[str, str], place: str
) -> None:
    if problems := setting_problems(ref, settings, environment):
        raise InputError(*(f"{place}: {problem}" for problem in problems))


@cache
def _lost_settings(ref: ModelRef, settings_json: str) -> tuple[str, ...]:
    try:
        endpoint = find_endpoint(ref, stand_in_environment())
    except InputError:  # A missing extra is reported with the missing keys.
        return ()
    settings = ModelSettings.model_validate_json(settings_json)
    # The caller's thread may have an event loop running.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _compare_requests(endpoint, settings)).result()


async def _compare_requests(endpoint: Endpoint, settings: ModelSettings) -> tuple[str, ...]:
    import httpx2

    from glossogen.providers.hosted import HostedClient

    built: list[str] = []

    def keep(request: httpx2.Request) -> httpx2.Response:
        tier = [value for name, value in request.headers.items() if name.startswith("x-vertex")]
        built.append(f"{request.content.decode()}{tier}")
        return httpx2.Response(400)

    async def request_with(tried: ModelSettings) -> str:
        """Empty if Pydantic AI refuses to build it."""
        built.clear()
        with suppress(Exception):
            turns = [ChatTurn("user", "Go.")]
            await client.complete(Prompt("Play.", turns, DEFAULT_MAX_TOKENS, [_TOOL], settings=tried))
        return "".join(built)

    client = HostedClient(endpoint, httpx2.MockTransport(keep))
    try:
        whole = await request_with(settings)
        dropped = [
            name
            for name, value in settings.given.items()
            if await request_with(settings.changed(**{name: _other_value(name, value)})) == whole
        ]
        # A model that is given a budget of tokens in place of an effort has it cut to fit its reply.
        lower = _NEXT_LOWER.get(str(settings.thinking)) if _BUDGET_SENT.search(whole) else None
        is_cut = lower and await request_with(settings.changed(thinking=lower)) == whole
    finally:
        await client.close()
    if not whole:
        return (f"{endpoint.ref} does not take these together: {settings}.",)
    if is_cut:
        return (
            f"{endpoint.ref} would think no more at {settings.thinking} than at {lower}. "
            "Lower thinking, or leave it more room with max_tokens.",
        )
    return tuple(_in_words(endpoint.ref, settings, dropped, whole, always_thinks=client.always_thinks))


def _other_value(name: str, value: object) -> object:
    """The value to compare a setting with. A switch is flipped, since its default may be what was asked."""
    if name == "max_tokens" and isinstance(value, int):
        return value + 1 if value == 1 else value - 1
    return not value if isinstance(value, bool) else None


def _in_words(
    ref: ModelRef, settings: ModelSettings, dropped: list[str], request: str, *, always_thinks: bool
) -> Iterator[str]:
    thinking, given = settings.thinking, settings.given
    effort = sent[1].lower() if (sent := _EFFORT_SENT.search(request)) else None
    if thinking is False and (always_thinks or effort):
        yield f"{ref} cannot stop thinking. Set thinking to an effort, such as {effort or 'low'}."
    elif isinstance(thinking, str) and effort not in (None, thinking):
        yield f"{ref} has no thinking effort {thinking}. The nearest that it has is {effort}."
    budget = int(sent[1]) if (sent := _BUDGET_SENT.search(request)) else 0
    if is_claude(ref) and budget >= (settings.max_tokens or DEFAULT_MAX_TOKENS):
        yield f"{ref} is given {budget:,} tokens for that thinking. Set max_tokens above that."
    for name in dropped:
        is_so_anyway = name == "thinking" and (not thinking or (thinking is True and always_thinks))
        if is_so_anyway or given[name] in _AS_IF_UNSET.get(name, ()):
            continue
        if name == "max_tokens":
            yield f"{ref} cannot write {given[name]:,} tokens in one reply. Lower max_tokens."
        elif name == "thinking":
            yield f"{ref} is not known to think. If it does, ask for that in extra_body."
        else:
            yield f"{ref} does not take {name}, at least not with these settings and its thinking."
