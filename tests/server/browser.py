"""Real Chromium. Any message on its console fails the test, unless the test takes it off the list."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
PHONE = {"width": 375, "height": 700}

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH: apt-get install chromium.")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium(recorded):
    """After `recorded`: once Playwright's event loop is in this thread, no command can start its own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def complaints():
    return []


@pytest.fixture
def new_page(chromium, web, complaints):
    """Each page is in a context of its own, and shares no cookie or storage with another."""
    pages = []

    def open_one(**options):
        pages.append(page := chromium.new_page(**{"base_url": str(web.base_url)} | options))
        page.set_default_timeout(60_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        return page

    yield open_one
    left = list(complaints)
    for page in pages:
        page.context.close()
    assert left == [], left


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def terminal(cli):
    """`cli`, in a thread that has no event loop."""
    with ThreadPoolExecutor() as elsewhere:
        yield lambda *arguments: elsewhere.submit(cli, *arguments).result()


def forgive(complaints, words):
    """Chromium reports each refused or failed request on its console."""
    assert any(words in each for each in complaints)
    complaints[:] = [each for each in complaints if words not in each]


def hold_an_answer(page, method):
    """The page's next such request reaches the server, and its answer waits until the result is called."""
    held = []

    def hold(route):
        if route.request.method == method and not held:
            held.append((route, route.fetch()))
        else:
            route.fallback()

    def answer(**changes):
        while not held:
            page.title()  # Playwright runs handlers only during a call.
        route, response = held[0]
        route.fulfill(response=response, **changes)

    page.route("**", hold)
    return answer


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
