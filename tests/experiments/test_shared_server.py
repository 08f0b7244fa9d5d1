"""A sweep's own load on a server never passes for the agents' slowness."""

import threading

import pytest

from glossogen.providers.gate import Gate
from tests.support.brains import brisk_cooperator

SPEC = {
    "provider": "self-hosted",
    "model": "local-model",
    "knobs": {"round_count": 1, "max_round_duration_seconds": 4},
    "seeds": list(range(6)),
}


@pytest.fixture
def one_slot(server, monkeypatch):
    """A server that takes a second for each reply, one at a time. The first go waits for `crowd` requests."""
    now, slot = [0.0], threading.Lock()
    monkeypatch.setattr("glossogen.providers.request_clock.monotonic", lambda: now[0])
    monkeypatch.setattr("glossogen.providers.request_clock._STALL_SECONDS", 1000)

    def serve(crowd):
        arrived, last_read = threading.Barrier(crowd, timeout=60), threading.Semaphore()
        leave = Gate.leave
        monkeypatch.setattr(Gate, "leave", lambda *given: (leave(*given), last_read.release())[0])

        def brain(request):
            if len(server.requests) <= crowd and not now[0]:
                arrived.wait()
            with slot:
                last_read.acquire(timeout=60)
                now[0] += 1
                return brisk_cooperator(request)

        server.brain = brain

    return serve


def test_rounds_lost_in_a_servers_queue_are_flagged_and_left_out(sweep, one_slot):
    one_slot(crowd=12)
    analysis = sweep(**SPEC).json["analysis"]
    assert set(analysis["left_out"].values()) == {"flagged (server_queue)"}
    assert [each["value"] for each in analysis["cells"][0]["estimates"]] in ([1], [None])


def test_flagged_runs_are_played_again_only_when_asked(sweep, one_slot):
    one_slot(crowd=12)
    first = sweep(**SPEC).json
    flagged, gentler = set(first["analysis"]["left_out"]), SPEC | {"requests_in_flight": {"self-hosted": 1}}
    assert any("lower requests_in_flight" in note for note in first["analysis"]["notes"])
    assert sweep(**gentler).json["run_ids"] == first["run_ids"]

    again = sweep("--if-changed", "restart", **gentler).json
    assert set(first["run_ids"]) - set(again["run_ids"]) == flagged
    assert (again["analysis"]["runs"], again["analysis"]["left_out"]) == (6, {})


def test_our_own_queue_costs_no_time(sweep, one_slot):
    one_slot(crowd=1)
    analysis = sweep(**SPEC, requests_in_flight={"self-hosted": 1}).json["analysis"]
    assert (analysis["runs"], analysis["cells"][0]["estimates"][0]["value"]) == (6, 1)
