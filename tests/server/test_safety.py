import shutil
import socket
from pathlib import Path

import pytest

from tests.server.support import API, MARKUP, tags_in
from tests.support.brains import COOPERATE, WAIT, say, this_round
from tests.support.wire import Reply

TOKEN = "a-token-for-these-tests"


def test_a_foreign_host_or_origin_is_refused_and_deletes_nothing(runs, web):
    run = f"{API}/runs/{runs.clean}"
    for headers in (
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "["},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "cors"},
    ):
        answers = (
            web.delete(run, headers=headers),
            web.get(run, headers=headers),
            web.post("/mcp", headers=headers),
        )
        assert [each.status_code for each in answers] == [403] * 3, headers
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert web.get(f"/runs/{runs.clean}", headers=link).status_code == 200
    assert web.post(f"{run}/stop", headers=link).status_code == 403
    assert web.delete(run, headers={"Origin": str(web.base_url).rstrip("/")}).status_code == 204


def test_a_token_is_asked_of_everything_but_health(serve):
    web = serve(token=TOKEN, names=["Lab.example"])
    assert web.get("/api/health").status_code == 200
    for path in ("/", "/?token=wrong", f"{API}/runs", "/mcp", "/openapi.json"):
        assert web.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert (
        web.get("/", headers={"Authorization": f"Bearer {TOKEN}", "Host": "lab.example"}).status_code == 200
    )
    assert web.get("/", headers={"Accept": "text/html"}).text.startswith("This server needs its token")
    signed_in = web.get(f"/gym?token={TOKEN}")
    assert TOKEN not in signed_in.headers["location"] + signed_in.headers["set-cookie"]
    assert "HttpOnly" in signed_in.headers["set-cookie"]
    assert web.get(f"{API}/runs").status_code == 200


def test_a_token_is_read_from_a_dotenv_file_and_may_hold_a_plus(cli, serve, monkeypatch):
    Path(".env").write_text("GLOSSOGEN_TOKEN=short")
    monkeypatch.setattr("glossogen.server.serving.listen", lambda *address: pytest.fail("it was bound"))
    assert "16 or more" in cli("serve").err
    assert serve(token=f"{TOKEN}+/=").get(f"/?token={TOKEN}+/=").status_code == 303


def test_read_only_refuses_every_route_that_writes(runs, serve):
    web = serve(read_only=True)
    scenario, name = runs.clean.split("/")
    statuses = {
        (method, path): web.request(
            method,
            path.format(group_slug="local", scenario=scenario, run_dir_name=name, trial_id="t"),
            json={},
        ).status_code
        for path, methods in web.get("/openapi.json").json()["paths"].items()
        for method in methods
        if method != "get"
    }
    assert len(statuses) > 8
    assert statuses == {route: 200 if "/analysis/" in route[1] else 403 for route in statuses}
    for page in (f"/runs/{runs.clean}", "/gym", "/scenarios/veyru"):
        assert not any(
            each in web.get(page).text
            for each in ("<button data-", "Start the run", 'id="annotations"', "/new-fork", "/review")
        )


def test_no_name_or_link_leads_out_of_the_runs_folder(runs, web, tmp_path):
    outside = tmp_path / "outside" / "1"
    shutil.copytree(Path("runs", runs.clean), outside)
    Path("runs/veyru/linked").symlink_to(outside)
    Path("runs/elsewhere").symlink_to(outside.parent)
    Path("runs/veyru/hollow").mkdir()
    Path("runs/veyru/hollow/veyru.jsonl").symlink_to(outside / "veyru.jsonl")
    for run_id in (
        "veyru/linked",
        "elsewhere/1",
        "veyru/hollow",
        "%2e%2e/outside",
        "veyru/%2e%2e",
        "veyru/%00",
    ):
        assert web.get(f"{API}/runs/{run_id}").status_code == 404, run_id
        assert web.delete(f"{API}/runs/{run_id}").status_code == 404, run_id
    assert (outside / "veyru.jsonl").exists()
    listed = web.get(f"{API}/runs").json()
    assert listed["total"] == 5
    assert set(listed["unreadable"]) == {"veyru/linked", "veyru/hollow", "elsewhere"}
    (outside / "private.txt").write_text("private words")
    Path("runs", runs.clean, "note.md").symlink_to(outside / "private.txt")
    assert web.get(f"{API}/runs/{runs.clean}/note").json() == {"content": ""}
    assert b"note.md" not in web.get(f"{API}/runs/{runs.clean}/export/zip").content


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--host", "0.0.0.0"], "--token"),
        (["--allow-host", "lab.example"], "--read-only"),
        (["--token", "short"], "16 or more"),
        (["--max-cost", "nan"], "finite number"),
    ],
)
def test_an_unsafe_server_is_not_started(cli, monkeypatch, arguments, words):
    monkeypatch.setattr("glossogen.server.serving.listen", lambda *address: pytest.fail("it was bound"))
    refused = cli("serve", *arguments)
    assert (refused.code, refused.out) == (2, "")
    assert words in refused.err


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cli("serve", "--port", taken.getsockname()[1])
    assert refused.code == 2
    assert "Try another --port" in refused.err


def test_what_an_agent_wrote_is_text_on_every_page(server, web, cli):
    def hostile(request):
        calls = [say(MARKUP, force=True), say("x", channel=MARKUP), ("submit_decision", {MARKUP: MARKUP})]
        is_first = len(this_round(request)) == 1
        return Reply([*calls, COOPERATE, WAIT] if is_first else [WAIT], text=MARKUP, thinking=MARKUP)

    server.brain = hostile
    model = "--provider", "self-hosted", "--model", "local-model"
    source = cli("run", "prisoners_dilemma", "--config", "knobs_default", *model, "round_count=2")
    fork = cli(
        "edit-message", source.folder, "--message-id", "link-1", "--text", f"'{MARKUP}", "--label", MARKUP
    )
    server.brain = lambda request: Reply(text=MARKUP, thinking=MARKUP)
    cli("gym", "run", "--scenario", "status-report", "--target", "model:self-hosted/local-model")
    run = f"/runs/prisoners_dilemma/{fork.folder.name}"
    parts = "", "?seat=player_a", "?seat=player_b", "/fork", "/report", "/new-fork?message=link-3"
    for path in ("/", "/compare", "/gym", "/gym/report", *(run + part for part in parts)):
        page = web.get(path).text
        assert "&lt;img src=x" in page, path
        assert "<script>console" not in page, path
        assert not any(name == "img" or "onerror" in each for name, each in tags_in(page)), path
