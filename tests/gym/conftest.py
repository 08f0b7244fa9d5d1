from contextlib import ExitStack

import pytest

from glossogen.gym.demo import community
from tests.gym.support import in_a_thread


@pytest.fixture(autouse=True)
def no_real_bus_or_nli_model(monkeypatch):
    for name in ("SYNAPOLIS_API_URL", "SYNAPOLIS_API_TOKEN", "GYM_A2A_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("glossogen.gym.verify.sentences.find_spec", lambda name: None)


@pytest.fixture
def settle_in(monkeypatch):
    """Start our bus with these residents on it, and point the gym at it."""
    with ExitStack() as stack:

        def start(*minds):
            for name, value in stack.enter_context(in_a_thread(community(minds))).items():
                monkeypatch.setenv(name, value)

        yield start
