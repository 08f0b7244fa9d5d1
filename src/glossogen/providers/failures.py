"""What a failed call means, judged the same way for every provider."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum

from glossogen.support.errors import NoVerdictError


class Fault(StrEnum):
    """The values are logged as `error_type`."""

    TRANSIENT = "TransientError"
    QUOTA = "QuotaExhaustedError"
    CREDENTIALS = "CredentialsError"
    UNKNOWN_MODEL = "UnknownModelError"
    CONTEXT_LENGTH = "ContextLengthError"
    CONTENT_FILTER = "ContentFilterError"
    REJECTED = "RequestRejectedError"
    UNUSABLE_REPLY = "UnusableReplyError"
    CANCELLED = "RequestCancelled"
    CAP = "CapReached"
    HALTED = "Halted"


OUTAGES = (Fault.QUOTA, Fault.CREDENTIALS, Fault.UNKNOWN_MODEL)
"""Every other request to that model would meet these too."""

REFUSALS = (*OUTAGES, Fault.CAP, Fault.HALTED)
"""After one of these, the gate sends that model nothing more."""


class CallFailed(NoVerdictError):
    """It is `throttled` if the server asked for fewer requests."""

    def __init__(
        self, fault: Fault, message: str, retry_after: float | None = None, *, throttled: bool = False
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.throttled = throttled


# Gemini words every 429 as an exceeded quota, so only a daily one counts as exhausted.
_QUOTA = re.compile(r"insufficient_quota|credit balance|billing_hard_limit|usage limits?|PerDay", re.I)
_QUOTA_WORDING = re.compile(r"exceeded your current quota|quota.{0,20}exhausted|exhausted.{0,20}quota", re.I)
_PASSING_QUOTA = re.compile(r"PerMinute|retryDelay|check quota")
_CONTEXT = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input token count|too many tokens"
    r"|maximum model length|request_too_large",
    re.I,
)
_FILTER = re.compile(r"content[ _](filter|policy|management)|invalid_prompt", re.I)
_BAD_KEY = re.compile(r"API[ _]key (not valid|expired)|API_KEY_INVALID", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown) model|model.{0,80}(not found|does not exist)", re.I
)
_RETRY_DELAY = re.compile(r"""retryDelay['"]: *['"](\d+(?:\.\d+)?)s""")


def http_failure(status: int, body: str, headers: Mapping[str, str]) -> CallFailed:
    message = f"HTTP {status}: {' '.join(body.split())[:400]}"
    return CallFailed(
        _fault_of(status, body), message, _retry_after(body, headers), throttled=status in (429, 529)
    )


def _fault_of(status: int, body: str) -> Fault:
    out_of_quota = _QUOTA.search(body) or (_QUOTA_WORDING.search(body) and not _PASSING_QUOTA.search(body))
    if status == 402 or (status < 500 and out_of_quota):
        return Fault.QUOTA
    if status in (401, 403) or _BAD_KEY.search(body):
        return Fault.CREDENTIALS
    if status in (408, 409, 425, 429):
        return Fault.TRANSIENT
    if status == 413 or _CONTEXT.search(body):
        return Fault.CONTEXT_LENGTH
    if status >= 500:
        return Fault.TRANSIENT
    if status == 404 or _NO_MODEL.search(body):
        return Fault.UNKNOWN_MODEL
    return Fault.CONTENT_FILTER if _FILTER.search(body) else Fault.REJECTED


def _retry_after(body: str, headers: Mapping[str, str]) -> float | None:
    value = next((value for name, value in headers.items() if name.lower() == "retry-after"), None)
    if value is None:
        return float(delay[1]) if (delay := _RETRY_DELAY.search(body)) else None
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
