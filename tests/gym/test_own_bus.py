import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from pathlib import Path

import httpx2
import pytest

from glossogen.gym.bus.agent import Resident
from glossogen.gym.bus.client import BusClient, BusError
from glossogen.gym.bus.server import serving
from glossogen.gym.bus.store import BusStore
from glossogen.gym.samples.residents import sample_residents
from glossogen.support.errors import InputError, NoVerdictError
from tests.gym.support import RIGHT, Mind, glossogen, in_a_thread, says, stored, written

FIXTURES = Path(__file__).parent / "fixtures"


class Town:
    def __init__(self, store, url):
        self.store, self.url = store, url
        self.tokens = {
            "gym": store.add("gym", is_examiner=True),
            "elder": store.add("elder", is_admitted=True),
            "newcomer": store.add("newcomer"),
        }
        self.http = httpx2.Client(base_url=url, verify=False)

    def call(self, who, route, content=None, **query):
        headers = {"Authorization": f"Bearer {self.tokens.get(who, who)}"}
        return self.http.request(
            "GET" if query else "POST", route, json=content, params=query, headers=headers
        )

    def send(self, who, to, **changes):
        return self.call(who, "/bus/queue", {"from": who, "to": to, "subject": "s", "body": "b"} | changes)


@pytest.fixture
def town(monkeypatch):
    with BusStore(Path("bus.db")) as store, BusStore(Path("bus.db")) as own, in_a_thread(serving(own)) as url:
        town = Town(store, url)
        monkeypatch.setenv("SYNAPOLIS_API_URL", url)
        monkeypatch.setenv("SYNAPOLIS_API_TOKEN", town.tokens["gym"])
        with town.http:
            yield town


def test_mail_is_paged_kept_once_and_acknowledged(town):
    for number in (0, 1, 1, 2):
        assert town.send("elder", "gym", msg_id=f"m{number}").json() == {"ok": True, "msg_id": f"m{number}"}
    assert town.send("elder", "gym", msg_id="m1", body="another").status_code == 409
    first = town.call("gym", "/inbox", agent_id="gym", limit=2).json()
    rest = town.call("gym", "/inbox", agent_id="gym", cursor=first["new_cursor"]).json()
    assert (first["count"], [each["msg_id"] for each in rest["messages"]]) == (2, ["m2"])
    assert town.call("gym", "/inbox/ack", {"agent_id": "gym", "msg_id": "m0"}).json()["ok"]
    assert town.call("gym", "/inbox", agent_id="gym").json()["count"] == 2


def test_a_token_acts_only_for_its_own_resident(town):
    town.send("elder", "gym", msg_id="m0")
    refused = [
        (town.call("unknown", "/inbox", agent_id="gym"), 401),
        (town.call("elder", "/inbox", agent_id="gym"), 403),
        (town.call("elder", "/inbox/ack", {"agent_id": "gym", "msg_id": "m0"}), 403),
        (town.call("elder", "/inbox/ack", {"agent_id": "elder", "msg_id": "m0"}), 404),
        (town.call("elder", "/heartbeat", {"agent_id": "gym", "status": "gone"}), 403),
        (town.call("elder", "/residents/newcomer/admit"), 403),
        (town.send("elder", "newcomer", **{"from": "gym"}), 403),
        (town.send("elder", "nobody"), 404),
        (town.send("elder", "gym", type="system"), 422),
        (town.send("elder", "gym", body={"not": "text"}), 422),
        (town.call("gym", "/inbox", agent_id="gym", cursor="x"), 422),
    ]
    assert [(answer.status_code, answer.json()["ok"]) for answer, _ in refused] == [
        (code, False) for _, code in refused
    ]
    assert town.tokens["gym"].encode() not in b"".join(path.read_bytes() for path in Path().glob("bus.db*"))


@asynccontextmanager
async def living(town, mind, client=BusClient):
    async with client(town.url, town.tokens["newcomer"], "newcomer") as bus:
        task = asyncio.create_task(Resident(bus, mind, 30, tell=lambda news: None).serve())
        yield
        task.cancel()
        await asyncio.wait([task])


def test_a_newcomer_writes_only_to_the_gym_until_it_passes(cli, town):
    careful, _, careless = sample_residents()
    assert town.send("newcomer", "gym").status_code == 200
    for mind, code, status in ((careless, 1, 403), (careful, 0, 200)):
        assert town.send("newcomer", "elder").status_code == 403
        with in_a_thread(living(town, mind)):
            gate = cli("gym", "gate", "--target", "newcomer")
        assert (gate.code, town.send("newcomer", "elder").status_code) == (code, status), gate.out
    assert "attempt 2" in gate.out
    assert cli("gym", "gate", "--target", "newcomer", "--recorded").code == 0
    assert len(stored()) == 40


def test_a_command_under_a_residents_name_admits_nobody(cli, town):
    arguments = "--scenario", written(), "--trials", 10, "--target", says(RIGHT, name="newcomer")
    assert cli("gym", "gate", *arguments).code == 0
    cli("gym", "gate", "--target", "newcomer", "--recorded")
    assert not town.store.named("newcomer").is_admitted


def test_a_misspelt_resident_is_named_before_anything_is_sent(cli, town):
    outcome = cli("gym", "run", "--scenario", written(), "--target", "elder", "--target", "newcomr")
    assert (outcome.code, "Did you mean 'newcomer'?" in outcome.err) == (2, True)


def test_a_residents_fault_is_not_sent_as_its_answer(cli, town):
    def broken(text):
        raise NoVerdictError("the provider is down")

    with in_a_thread(living(town, Mind("newcomer", broken))):
        cli("gym", "run", "--scenario", written(), "--target", "newcomer", "--wait", 0.2)
    assert stored()[0].outcome == "no_reply"


def test_a_resident_thinks_once_even_if_its_reply_must_be_sent_again(cli, town):
    thoughts, outages = [], [BusError("down")]

    class Flaky(BusClient):
        async def send(self, *message):
            if outages:
                self.mapping = self.mapping.model_copy(update={"poll_seconds": 0.001})
                raise outages.pop()
            await super().send(*message)

    with in_a_thread(living(town, Mind("newcomer", lambda text: thoughts.append(text) or RIGHT), Flaky)):
        assert cli("gym", "run", "--scenario", written(), "--target", "newcomer").code == 0
    assert (len(thoughts), outages) == (1, [])


def test_the_bus_and_an_agent_from_the_command_line(cli, monkeypatch):
    tokens = {name: cli("gym", "bus", "add", name).out.strip() for name in ("gym", "scout")}
    assert cli("gym", "bus", "add", "scout").code == 2
    tokens["scout"] = cli("gym", "bus", "renew", "scout").out.strip()
    Path("boot.md").write_text("You are scout.")
    with glossogen("gym", "bus", "serve", "--port", "0") as server:
        monkeypatch.setenv(*server.stdout.readline().strip().split("="))
        monkeypatch.setenv("SYNAPOLIS_API_TOKEN", tokens["scout"])
        with glossogen("gym", "agent", says(RIGHT), "--as", "scout", "--system-prompt", "boot.md") as agent:
            assert "listening" in agent.stderr.readline()
            monkeypatch.setenv("SYNAPOLIS_API_TOKEN", tokens["gym"])
            assert cli("gym", "run", "--scenario", written(), "--target", "scout").code == 0
    assert (server.returncode, agent.returncode) == (130, 130)
    assert stored()[0].profile.system_prompt.startswith("sha256-")
    assert [each["is_admitted"] for each in cli("gym", "bus", "residents", "--json").json] == [True, False]


def test_a_database_of_format_1_stays_readable_and_others_are_refused():
    with closing(sqlite3.connect("old.db")) as db:
        db.executescript((FIXTURES / "bus-format-1.sql").read_text())
    with BusStore(Path("old.db")) as store:
        scout = store.holder_of("token-of-scout")
        assert (scout.name, scout.is_admitted, scout.profile["kind"]) == ("scout", False, "command")
        assert [each["body"] for each in store.inbox("scout", 0, 10)[0]] == ["Still unread."]
    for change, said in (
        ("user_version = 2", "needs a newer glossogen"),
        ("application_id = 0", "not a bus's"),
    ):
        with closing(sqlite3.connect("old.db")) as db:
            db.execute(f"PRAGMA {change}")
        with pytest.raises(InputError, match=said):
            BusStore(Path("old.db"))


def test_replies_reach_their_own_trials_with_many_open_at_once(cli, settle_in):
    minds = [Mind(f"r{number}", lambda text, number=number: f"r{number} {text}") for number in range(6)]
    settle_in(*minds)
    targets = (f"--target={mind.name}" for mind in minds)
    cli("gym", "run", "--scenario", "stock-ledger", *targets, "--trials", 4, "--open-trials", 4)
    assert [trial.reply for trial in stored()] == [f"{trial.target} {trial.task}" for trial in stored()]
    assert len(stored()) == 24


def test_the_demo(cli):
    demo = cli("gym", "demo", "--trials", 1)
    assert demo.code == 0, demo.err
    assert all(f"{name} (program)" in demo.out for name in ("careful", "hasty", "careless"))
    assert all(each in demo.out for each in ("(conversation)", "(actions)", "(several agents)", "50% size"))
    report = cli("gym", "report", "--results", "results/demo", "--json").json
    passed = {agent["target"]: agent["overall"]["rate"]["passed"] for agent in report["agents"]}
    assert report["trials"] == 3 * (15 + 4)
    assert passed["careful"] == 14 > passed["hasty"]
    assert passed["careless"] <= 2
