"""The HTTP client that is handed to the providers' SDKs."""

import json

import httpx2

from glossogen.providers.failures import CallFailed, Fault, http_failure
from glossogen.providers.transport import CONNECT_SECONDS, tls_context, vetted

# Our own limit on a request is the one that counts. The SDKs only need theirs to be longer.
_SDK_TIMEOUT = 86_400.0


def new_http_client(transport: httpx2.AsyncBaseTransport | None = None) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        transport=transport,
        verify=tls_context(),
        timeout=httpx2.Timeout(_SDK_TIMEOUT, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        event_hooks={"response": [_vet_for_an_sdk]},
    )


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
