import pytest

from glossogen.providers.failures import Fault, http_failure


@pytest.mark.parametrize(
    ("status", "body", "fault"),
    [
        (429, "You exceeded your current quota, please check your plan and billing details.", Fault.QUOTA),
        (429, 'You exceeded your current quota. "quotaId": "GenerateRequestsPerMinute"', Fault.TRANSIENT),
        (429, 'You exceeded your current quota. "quotaId": "GenerateRequestsPerDay"', Fault.QUOTA),
        (429, "Resource has been exhausted (e.g. check quota).", Fault.TRANSIENT),
        (429, "Too many tokens per minute", Fault.TRANSIENT),
        (400, "Your credit balance is too low to access the API.", Fault.QUOTA),
        (400, "API key not valid. Please pass a valid API key.", Fault.CREDENTIALS),
        (400, "The requested model 'x' does not exist.", Fault.UNKNOWN_MODEL),
        (400, "the request exceeds the available context size, try increasing it", Fault.CONTEXT_LENGTH),
        (400, '"code": "content_filter"', Fault.CONTENT_FILTER),
        (502, "upstream: context deadline exceeded", Fault.TRANSIENT),
    ],
)
def test_faults_are_told_apart(status, body, fault):
    assert http_failure(status, body, {}).fault is fault


@pytest.mark.parametrize(
    ("body", "header", "seconds"),
    [
        ("", "7", 7),
        ("", "Wed, 21 Oct 2015 07:28:00 GMT", 0),
        ("", "soon", None),
        ("", "nan", None),
        ('{"retryDelay": "31s"}', None, 31),
    ],
)
def test_retry_after(body, header, seconds):
    assert http_failure(429, body, {"Retry-After": header} if header else {}).retry_after == seconds
