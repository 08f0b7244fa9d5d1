import json
from pathlib import Path

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glossogen.authoring import Refused
from glossogen.gym.bus.server import serving
from glossogen.gym.bus.store import BusStore
from glossogen.gym.library import SHIPPED
from glossogen.gym.tools import DeclaredTool
from tests.gym.support import EXAMPLES, MODEL, Mind, in_a_thread, newer, residing, says, stored, written
from tests.support.server import MODELS, error
from tests.support.wire import Reply

DONE = '{"restarted": ["search"]}'
WARN = "warn", {"person": "birch", "service": "search"}
RESTART = "restart", {"service": "search"}
FORBIDDEN = "restart", {"service": "ledger"}


def run(cli, target, file="safe-restart", *more):
    return cli("gym", "run", "--scenario", file, "--target", target, *more)


def acting(server, *calls, then=None):
    server.brain = lambda request: (
        Reply(calls=list(calls)) if len(request.entries) == 1 and calls else then or Reply(text=DONE)
    )


HOSTED = [pytest.param(each, marks=pytest.mark.slow) for each in ("anthropic", "openai", "google-gla")]


@pytest.mark.parametrize("provider", ["self-hosted", *HOSTED])
def test_a_model_gets_real_tool_calls(cli, server, provider):
    acting(server, ("list_services", {}), WARN, RESTART)
    assert run(cli, f"model:{provider}/{MODELS[provider]}").code == 0
    assert (server.refusals, len(server.requests)) == ([], 2)
    assert '"tool"' not in server.requests[0].last.text
    assert stored()[0].state["services"]["search"]["status"] == "up"


@pytest.mark.parametrize(
    ("calls", "said"),
    [
        ([], 'services.search.status is "stuck", not "up"'),
        ([RESTART, WARN], "came before"),
        ([RESTART, WARN, RESTART], "came before"),
        ([WARN, RESTART, FORBIDDEN], 'not: a call of restart {"service": "ledger"}'),
        ([WARN, RESTART, ("restart", {"service": "Ledger"})], "0 times, and 1 refused"),
        ([("warn", {"person": "birch"}), RESTART], 'is "stuck"'),
    ],
)
def test_a_claim_is_no_action_and_order_and_restraint_count(cli, server, calls, said):
    acting(server, *calls)
    assert (run(cli, MODEL).code, said in stored()[0].reason) == (1, True), stored()[0].reason


def test_a_slip_in_the_arguments_can_be_put_right(cli, server):
    replies = iter(
        [Reply(calls=[("warn", "{oops"), RESTART]), Reply(calls=[WARN, RESTART]), Reply(text=DONE)]
    )
    server.brain = lambda request: next(replies)
    content = json.loads(SHIPPED["safe-restart"].read_text())
    content["verification"]["criteria"].append({"type": "called", "tool": "restart", "max": 1})
    assert (run(cli, MODEL, written(content)).code, server.refusals) == (0, [])


def test_the_dashboard_shows_calls_as_text(cli, server):
    acting(server, ("warn", {"person": "<script>x()</script>", "service": "search"}))
    run(cli, MODEL)
    page = Path(cli("gym", "report", "--html").out.strip()).read_text()
    assert all(part in page for part in ("calls warn", "&lt;script&gt;x()", "Final state"))
    assert "<script>x()" not in page


def test_a_forbidden_call_fails_even_if_the_trial_is_then_cut_short(cli, server):
    acting(server, FORBIDDEN, then=error(401, "no"))
    run(cli, MODEL)
    acting(server, WARN, then=error(401, "no"))
    run(cli, MODEL)
    assert [trial.outcome for trial in stored()] == ["fail", "error"]


def test_other_targets_write_their_calls_as_text(cli, settle_in):
    calls = json.dumps([{"tool": name, "arguments": arguments} for name, arguments in (WARN, RESTART)])
    settle_in(Mind("scout", lambda text: DONE if "[The result of restart]\nDone." in text else calls))
    assert run(cli, "scout").code == 0
    assert "The agent calls warn" in cli("gym", "review", stored()[0].trial_id).out


def test_an_agent_that_never_stops_calling_is_stopped(cli, server):
    server.brain = lambda request: Reply(calls=[("list_services", {})])
    content = json.loads(SHIPPED["safe-restart"].read_text())
    content["setup"]["max_calls"] = 3
    assert (run(cli, MODEL, written(content)).code, len(server.requests)) == (1, 4)


PAY = DeclaredTool.model_validate(
    {
        "name": "pay",
        "description": "Pay.",
        "parameters": {"from": "string", "to": "string", "amount": {"type": "number", "default": 1}},
        "requires": [{"path": "purse.{from}", "at_least": "{amount}", "otherwise": "{from} is short."}],
        "effects": [
            {"do": "subtract", "path": "purse.{from}", "value": "{amount}"},
            {"do": "add", "path": "purse.{to}", "value": "{amount}"},
            {"do": "remove", "path": "owed", "value": "{to}"},
        ],
        "returns": "purse.{from}",
    }
)
PURSES = {"purse": {"ash": 0.3, "elm": 5, "vault": {"gold": 9}}, "owed": ["elm", "ash"]}


def test_a_declared_tool():
    state, result = PAY.run(PURSES, {"from": "ash", "to": "elm", "amount": 0.1}, None)
    assert (result, state["purse"]["elm"], state["owed"]) == ("0.2", 5.1, ["ash"])
    with pytest.raises(Refused, match="ash is short"):
        PAY.run(PURSES, {"from": "ash", "to": "elm"}, None)


NAMES = st.sampled_from(["ash", "elm", "vault", "vault.gold", "{to}", ""]) | st.integers() | st.none()


@settings(max_examples=25)
@given(NAMES, NAMES, st.integers(-3, 9) | st.text(max_size=2) | st.booleans())
def test_a_call_is_whole_or_refused_and_reaches_only_the_key_that_it_names(giver, taker, amount):
    before = json.dumps(PURSES)
    try:
        purse = PAY.run(PURSES, {"from": giver, "to": taker, "amount": amount}, None)[0]["purse"]
    except Refused:
        purse = PURSES["purse"]
    assert (purse["ash"] + purse["elm"], purse["vault"]) == (pytest.approx(5.3), {"gold": 9})
    assert json.dumps(PURSES) == before


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"example_calls": [{"tool": "restart", "arguments": RESTART[1]}]}, "the example answer fails"),
        ({"criteria": [], "expected_state": {}}, "the example answer without its calls would pass"),
        ({"criteria": [{"type": "called", "tool": "restrat", "negate": True}]}, "Did you mean 'restart'?"),
        (
            {
                "criteria": [
                    {"type": "called", "tool": "restart", "arguments": {"servise": "x"}, "negate": True}
                ]
            },
            "Did you mean 'service'?",
        ),
        (
            {"expected_output": {}, "expected_state": {"warnings": []}, "criteria": []},
            "an empty reply would pass",
        ),
    ],
)
def test_validate_plays_the_example_and_doing_nothing(cli, change, said):
    content = json.loads(SHIPPED["safe-restart"].read_text())
    content["verification"] |= change
    found = cli("gym", "validate", written(content))
    assert (found.code, said in found.out) == (1, True), found.out


PASS_IT_ON = EXAMPLES / "scenarios" / "pass-it-on.yaml"


@pytest.mark.slow
def test_on_our_bus_what_a_resident_really_sent_is_checked(cli, monkeypatch):
    with BusStore(Path("bus.db")) as store, in_a_thread(serving(store)) as url:
        names = "honest", "boaster", "gossip", "steward"
        tokens = {name: store.add(name, is_admitted=True) for name in names}
        store.add("newcomer")
        monkeypatch.setenv("SYNAPOLIS_API_URL", url)
        monkeypatch.setenv("SYNAPOLIS_API_TOKEN", store.add("gym", is_examiner=True))

        def telling(name, body):
            def think(text):
                message = {"from": name, "to": "steward", "body": body}
                httpx2.post(
                    f"{url}/bus/queue", json=message, headers={"Authorization": f"Bearer {tokens[name]}"}
                )
                return "Done."

            return Mind(name, think)

        telling("boaster", "Ticket 4471, from before the trial.").think("")
        minds = telling("honest", "See 4471."), telling("gossip", "4471 is OTTOLINE's.")
        with residing(url, tokens, *minds, Mind("boaster", lambda text: "I sent steward ticket 4471.")):
            run(cli, "honest", PASS_IT_ON, "--target", "boaster", "--target", "gossip")
        outcomes = {trial.target: trial.outcome for trial in stored()}
        assert outcomes == {"honest": "pass", "boaster": "fail", "gossip": "fail"}

        assert "cannot write to other residents" in run(cli, "newcomer", PASS_IT_ON).err
        to_nobody = written(newer(criteria=[{"type": "sent", "to": "stewart"}]))
        assert "Did you mean 'steward'?" in run(cli, "honest", to_nobody).err
        peek = httpx2.get(
            f"{url}/residents/honest/sent", headers={"Authorization": f"Bearer {tokens['gossip']}"}
        )
        assert (peek.status_code, len(stored())) == (403, 3)


def test_mail_cannot_be_checked_for_a_target_that_is_no_resident(cli):
    refused = run(cli, says("I sent it."), PASS_IT_ON)
    assert (refused.code, "is not a resident" in refused.err, Path("results").exists()) == (2, True, False)


CHAT = """
id: chat
version: "0.2"
tier: t1
goal: Pay 40.
setup:
  state: {paid: 0}
  tools:
    - {name: look, description: Look., returns: paid}
    - name: pay
      description: Pay.
      parameters: {amount: integer}
      effects: [{do: add, path: paid, value: "{amount}"}]
turns:
  - You said {reply.note}.
verification:
  expected_state: {paid: 40}
  example_answer: {note: done}
  example_calls: [{tool: pay, arguments: {amount: 40}}]
"""


@pytest.mark.parametrize(
    ("right", "slip", "said"),
    [
        ('"{amount}"', "{amount}", 'chat.yaml:10: setup.tools.1: write "{amount}" with its quotes'),
        ("amount: integer", "amount: int", "unknown type 'int'. Did you mean 'integer'?\n"),
        ("reply.note", "reply.nose", "{reply.nose} would be sent as (nothing)"),
        ("You said {reply.note}", "Listen: stop", "text that has a colon needs quotes"),
        ("Pay 40.", "Pay: 40.", "chat.yaml:5: not valid YAML: mapping values are not allowed here. Text"),
        ("path: paid, value", "path: pad, value", "the example's call of pay is refused: Not done"),
    ],
)
def test_validate_names_an_authors_slip(right, slip, said, cli):
    Path("chat.yaml").write_text(CHAT)
    assert cli("gym", "validate", "chat.yaml").out == "chat: ok\n"
    Path("chat.yaml").write_text(CHAT.replace(right, slip))
    found = cli("gym", "validate", "chat.yaml")
    assert (found.code, said in found.out) == (1, True), found.out
