"""What every provider's requests have in common."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import httpx2

from glossogen.providers.failures import CallFailed, Fault, http_failure

# Our own limit on a request is the one that counts. The SDKs only need theirs to be longer.
_SDK_TIMEOUT = 86_400.0
CONNECT_SECONDS = 20.0
# Google's and Boto's, by name, so that neither has to be imported.
_LOGIN_ERRORS = ("DefaultCredentialsError", "RefreshError", "NoCredentialsError", "TokenRetrievalError")

_ESCAPE = re.compile(
    rb"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)


_received: ContextVar[list[str] | None] = ContextVar("received", default=None)

tls_context = cache(httpx2.create_ssl_context)


def new_http_client(transport: httpx2.AsyncBaseTransport | None = None) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        transport=transport,
        verify=tls_context(),
        timeout=httpx2.Timeout(_SDK_TIMEOUT, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        event_hooks={"response": [_vet_for_an_sdk]},
    )


@contextmanager
def bodies_received() -> Iterator[list[str]]:
    """Collects the good responses within the block. One that no client can read must still be billed."""
    bodies: list[str] = []
    token = _received.set(bodies)
    try:
        yield bodies
    finally:
        _received.reset(token)


def vetted(status: int, content: bytes, headers: Mapping[str, str]) -> bytes:
    """The body of a good response, as valid UTF-8. Raises `CallFailed` for any other."""
    body = content.decode(errors="replace")
    if not 200 <= status < 300:
        raise http_failure(status, body, headers)
    if not body.lstrip().startswith("{"):
        raise CallFailed(Fault.TRANSIENT, f"the answer was not JSON: {' '.join(body.split())[:80]!r}")
    if (bodies := _received.get()) is not None:
        bodies.append(body)
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], body.encode())


async def _vet_for_an_sdk(response: httpx2.Response) -> None:
    """Judge a response before an SDK can: each would fail in its own way on the same faults."""
    body = vetted(response.status_code, await response.aread(), response.headers)
    if response.url.path.endswith("/responses") and (error := json.loads(body).get("error")):
        failure = http_failure(400, json.dumps(error), response.headers)  # It came with status 200.
        reason = f"the response failed: {json.dumps(error)[:400]}"
        raise CallFailed(Fault.TRANSIENT if failure.fault is Fault.REJECTED else failure.fault, reason)
    if response.url.path.endswith("/converse") and not (answer := json.loads(body)).get("usage"):
        body = json.dumps(
            answer | {"usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}}
        ).encode()
    if response.url.path.endswith("/messages") and not (answer := json.loads(body)).get("usage"):
        # Anthropic's SDK cannot do without it. Zero tokens are read as "unknown" further on.
        body = json.dumps(answer | {"usage": {"input_tokens": 0, "output_tokens": 0}}).encode()
    response._content = body


def as_failure(error: BaseException) -> CallFailed:
    """Find `vetted`'s judgement under whatever an SDK wrapped it in. Anything else is worth another try."""
    cause: BaseException | None = error
    described = error
    while cause:
        if isinstance(cause, CallFailed):
            return cause
        if type(cause).__name__ in _LOGIN_ERRORS:
            return CallFailed(Fault.CREDENTIALS, str(cause)[:400])
        described = cause if isinstance(cause, httpx2.HTTPError) else described
        cause = cause.__cause__
    return CallFailed(Fault.TRANSIENT, f"{type(described).__name__}: {described}"[:400].rstrip(": "))
