"""Every test speaks HTTP to the real server, which runs in a thread on a free loopback port."""

import shutil
import threading
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import httpx2
import pytest

from glossogen.cli.app import main
from glossogen.gym.results import Results
from glossogen.gym.review import review_queue
from glossogen.server.guard import Access
from glossogen.server.serving import listen, web_server
from glossogen.server.site import Site
from glossogen.server.stored import STOP_REQUEST
from tests.server.browser import chromium, complaints, new_page, page, terminal  # noqa: F401
from tests.testing.conftest import installed, package  # noqa: F401


@dataclass
class Recorded:
    """The ids of the runs that every test starts with."""

    folder: Path
    clean: str
    noisy: str
    fork: str


def _glossogen(*arguments):
    with (
        redirect_stdout(StringIO()),
        redirect_stderr(StringIO()) as errors,
        pytest.raises(SystemExit) as stop,
    ):
        main([str(argument) for argument in arguments])
    assert not stop.value.code, errors.getvalue()


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """Two seeds of a clean and a noisy channel, a fork of the last of them, and one batch of gym trials."""
    folder = tmp_path_factory.mktemp("recorded")
    here = "--runs-dir", folder / "runs"
    for noise, label in ((0, "clean"), (0.5, "noisy")):
        for seed in (1, 2):
            knobs = "round_count=3", f"seed={seed}", f"channel_noise_level={noise}"
            _glossogen("run", "veyru", "--config", "knobs_default", *here, *knobs, "--label", label)
    source = max((folder / "runs" / "veyru").iterdir())
    _glossogen(
        "resume-at-round", "--source-run-dir", source, "--round-start", 2, *here, "channel_noise_level=0"
    )
    _glossogen("gym", "demo", "--trials", 1, "--results", folder / "results")
    results = Results(folder / "results")  # The demo's cases are random, and only one trial is sure to queue.
    results.add(review_queue(results.trials())[0].model_copy(update={"trial_id": "t-also-queued"}))
    clean, *_, noisy, fork = (f"veyru/{run.name}" for run in sorted(source.parent.iterdir()))
    return Recorded(folder, clean, noisy, fork)


@pytest.fixture
def runs(recorded, tmp_path):
    for name in ("runs", "results"):
        shutil.copytree(recorded.folder / name, tmp_path / name)
    return recorded


def _site_in(folder, *, read_only=False, max_cost=10.0, total_cap=None):
    return Site(folder / "runs", folder / "results", read_only, max_cost, 2_000_000, total_cap)


@contextmanager
def _serving(site, access):
    server = web_server(site, access)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def _client_of(address):
    return httpx2.Client(base_url=address, timeout=120, trust_env=False, verify=False)


@pytest.fixture
def serve(tmp_path):
    """Start a server with settings of its own on this test's folders, and get a client of it."""
    with ExitStack() as stack:

        def start(*, read_only=False, max_cost=10.0, total_cap=None, **access):
            site = _site_in(tmp_path, read_only=read_only, max_cost=max_cost, total_cap=total_cap)
            return stack.enter_context(_client_of(stack.enter_context(_serving(site, Access(**access)))))

        yield start


@pytest.fixture(scope="session")
def usual_server(tmp_path_factory):
    site = _site_in(tmp_path_factory.mktemp("unused"))
    with _serving(site, Access()) as address:
        yield site, address


@pytest.fixture
def web(usual_server, tmp_path):
    """Starting a server takes longer than most tests, so they share one, turned to each one's folders."""
    site, address = usual_server
    vars(site).update(vars(_site_in(tmp_path)))
    with _client_of(address) as client:
        yield client
    for seats in tmp_path.glob(
        "runs/*/*/.seats"
    ):  # After a failure, a run would wait for its person for ever.
        seats.with_name(STOP_REQUEST).touch()
