"""What every provider's requests have in common."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from ssl import SSLContext

from glossogen.providers.failures import CallFailed, Fault, http_failure

CONNECT_SECONDS = 20.0
# Google's and Boto's, by name, so that neither has to be imported.
_LOGIN_ERRORS = ("DefaultCredentialsError", "RefreshError", "NoCredentialsError", "TokenRetrievalError")

_ESCAPE = re.compile(
    rb"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)


_received: ContextVar[list[str] | None] = ContextVar("received", default=None)


@cache
def tls_context() -> SSLContext:
    import httpx2  # It is slow to load, and a run on a local server never needs it.

    return httpx2.create_ssl_context()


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


def as_failure(error: BaseException) -> CallFailed:
    """Unwraps the `CallFailed` from an SDK's exception. An error of no known kind counts as transient."""
    import httpx2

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
