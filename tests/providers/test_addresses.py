"""Ways of reaching a chat-completions server."""

import socket

import pytest

from glossogen.models.conversation import ChatTurn, Prompt
from glossogen.models.values import ModelRef, RunLimits
from glossogen.providers.model import Models, Watcher


async def ask(url, **environment):
    async with Models({"OLLAMA_BASE_URL": url, **environment}) as models:
        model = models.get(ModelRef(provider="ollama", model="qwen3:8b"))
        prompt = Prompt("", [ChatTurn("user", "Hello.")], 9)
        return (await model.call(prompt, lambda reply: reply.text, RunLimits(patience=0), Watcher())).value


@pytest.fixture
def dead_address():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


async def test_a_proxy_is_used_unless_the_host_is_exempt(server, dead_address, monkeypatch):
    live_address = server.environment["OLLAMA_BASE_URL"]
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", live_address)
    assert await ask(dead_address) == "hello"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("http_proxy", dead_address)
    assert await ask(live_address) == "hello"


async def test_an_address_may_hold_a_login_beside_a_key(server):
    assert await ask(f"http://me:secret@127.0.0.1:{server.server_port}", OLLAMA_API_KEY="key") == "hello"
