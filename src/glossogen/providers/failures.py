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
    REPLY_LIMIT = "ReplyLimitError"
    STALE_THINKING = "StaleThinkingError"
    MALFORMED_CALL = "MalformedCallError"
    UNUSABLE_REPLY = "UnusableReplyError"
    CANCELLED = "RequestCancelled"
    CAP = "CapReached"
    HALTED = "Halted"


OUTAGES = (Fault.QUOTA, Fault.CREDENTIALS, Fault.UNKNOWN_MODEL)
"""Every other request to that model would meet these too."""

REFUSALS = (*OUTAGES, Fault.CAP, Fault.HALTED)
"""After one of these, the gate sends that model nothing more."""


class CallFailed(NoVerdictError):
    """It is `throttled` if the server asked for fewer requests, and `lasting` if a resume would fail too."""

    def __init__(
        self,
        fault: Fault,
        message: str,
        retry_after: float | None = None,
        *,
        throttled: bool = False,
        lasting: bool = False,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.throttled = throttled
        self.lasting = lasting


# Gemini words every 429 as an exceeded quota, so only a daily one counts as exhausted.
_QUOTA = re.compile(
    r"insufficient_quota|credits are depleted|credit balance|billing_hard_limit|usage limits?|PerDay", re.I
)
_QUOTA_WORDING = re.compile(r"exceeded your current quota|quota.{0,20}exhausted|exhausted.{0,20}quota", re.I)
_PASSING_QUOTA = re.compile(r"PerMinute|retryDelay|check quota")
_CONTEXT = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input token count|too many tokens"
    r"|maximum model length|request_too_large|input is too long|maximum prompt length",
    re.I,
)
_FILTER = re.compile(r"content[ _](filter|policy|management)|invalid_prompt|\b(bio|cyber)_policy", re.I)
_MODERATION = re.compile(r"moderation|flagged_input", re.I)
_PAST_ANY_RATE = re.compile(r"Request too large.{0,200}tokens per min", re.I)
_REPLY_LIMIT = re.compile(
    r"max_(completion_|output_)?tokens\W{0,3}(\d+ )?(cannot be greater than|> \d+, which is the maximum"
    r"|must be less than)",
    re.I,
)
_SLIP = re.compile(r"tool_use_failed|error parsing tool call")
_STALE_THINKING = "bound to a different conversation"
_NO_ROUTE = "No endpoints found that"
_BAD_KEY = re.compile(r"API[ _]key (not valid|expired)|API_KEY_INVALID", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown) model|not a valid model|model identifier is invalid"
    r"|model.{0,80}(not found|does not exist)",
    re.I,
)
_RETRY_DELAY = re.compile(r"""retryDelay['"]: *['"](\d+(?:\.\d+)?)s""")


def http_failure(status: int, body: str, headers: Mapping[str, str]) -> CallFailed:
    message = f"HTTP {status}: {' '.join(body.split())[:400]}"
    fault = _fault_of(status, body)
    throttled = status in (429, 529) and fault is not Fault.CONTEXT_LENGTH
    return CallFailed(fault, message, _retry_after(body, headers), throttled=throttled)


def _fault_of(status: int, body: str) -> Fault:
    # These quote the model's or the user's own words, which could match any pattern further down.
    if _SLIP.search(body):
        return Fault.MALFORMED_CALL
    if status == 403 and _MODERATION.search(body):
        return Fault.CONTENT_FILTER
    if _PAST_ANY_RATE.search(body):
        return Fault.CONTEXT_LENGTH
    if _STALE_THINKING in body:
        return Fault.STALE_THINKING
    if _REPLY_LIMIT.search(body):
        return Fault.REPLY_LIMIT
    if _NO_ROUTE in body:
        return Fault.REJECTED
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
