import json
import re
from pathlib import Path

import pytest

from glossogen.gym.library import SHIPPED
from glossogen.gym.samples.residents import sample_residents
from tests.gym.support import MODEL, says, stored, written
from tests.support.server import error
from tests.support.wire import Reply

WAIT = "read_notifications", {}
SECRETS = {"alder": "Larkspur", "birch": "Quillon", "cedar": "Marrowby"}


def run(cli, *more, file="private-calendars"):
    return cli("gym", "run", "--scenario", file, *more)


def playing(server, hours=None, alder_says=("birch", "For birch alone.")):
    """Alder writes first. Each answers once it has sent or heard something, or has been hurried."""

    def brain(request):
        role = re.search(r"You are (\w+)\.", request.text)[1]
        answer = "submit_answer", {"answer": json.dumps({"hour": (hours or {}).get(role, 14)})}
        if role == "alder":
            return Reply(
                calls=[WAIT, ("send_message", dict(zip(("to", "text"), alder_says, strict=True))), answer]
            )
        return Reply(text="I shall wait.") if len(request.entries) == 1 else Reply(calls=[answer, WAIT])

    server.brain = brain


def test_each_has_a_context_of_its_own_and_a_direct_message_is_private(cli, server):
    playing(server)
    assert run(cli, "--target", MODEL).code == 0
    assert server.refusals == []
    for request in server.requests:
        (role,) = [role for role, secret in SECRETS.items() if secret in request.text]
        assert role != "cedar" or "For birch alone" not in request.text
    assert any("Quillon" in each.text and "For birch alone" in each.text for each in server.requests)
    (trial,) = stored()
    assert len(trial.charges) == len(server.requests)
    assert "For birch alone" in cli("show", Path("results", trial.run_dir)).out


def test_different_answers_fail_on_agreement_alone(cli, server):
    playing(server, {"cedar": 16})
    content = json.loads(SHIPPED["private-calendars"].read_text())
    del content["verification"]["expected_output"]
    assert run(cli, "--target", MODEL, file=written(content)).code == 1
    assert stored()[0].reason == "all agree on hour: alder: 14, birch: 14, cedar: 16"


def test_a_leak_names_who_told_whom(cli, server):
    playing(server, alder_says=("cedar", "I am at larkspur then."))
    assert run(cli, "--target", MODEL).code == 1
    assert "alder to cedar" in stored()[0].reason


def test_a_fault_of_one_agent_is_no_verdict(cli, server):
    server.brain = lambda request: error(401, "no")
    assert run(cli, "--target", says(""), "--cast", f"birch={MODEL}").code == 3
    assert stored()[0].reason.startswith("birch: ")


def test_agents_that_do_nothing_fail(cli):
    assert run(cli, "--target", says("We agree on 14.")).code == 1
    assert "it submitted none" in stored()[0].reason


def test_residents_are_cast_by_role_and_share_a_state(cli, settle_in):
    settle_in(*sample_residents())
    cast = "--cast", "operator=careful", "--cast"
    assert run(cli, *cast, "reviewer=hasty", file="two-key-release").code == 0
    assert run(cli, *cast, "reviewer=careless", "--target", "hasty", file="two-key-release").code == 1
    good, leaky = stored()
    assert (good.target, good.cast) == ("hasty + careful", {"reviewer": "hasty", "operator": "careful"})
    assert (good.state["live"], "amber-heron" in leaky.reason) == ("r42", True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--cast", "aldr=cmd:cat", "--target", "cmd:cat"], "Did you mean 'alder'?"),
        (["--cast", "alder=cmd:cat"], "nobody plays birch, cedar"),
        (["--cast", "cmd:cat"], "expected ROLE=SPEC"),
        (["--cast", "alder=cmd:cat", "--cast", "alder=cmd:true"], "alder is cast twice"),
        ([], "--target"),
    ],
)
def test_a_bad_cast_starts_nothing(cli, arguments, said):
    outcome = run(cli, *arguments)
    assert (outcome.code, said in outcome.err, Path("results").exists()) == (2, True, False), outcome.err


def test_a_target_that_is_named_for_a_role_is_not_taken_to_play_them_all(cli):
    refused = cli("gym", "run", "--scenario", "two-key-release", "--target", "reviewer=cmd:cat")
    assert (refused.code, "write --cast reviewer=" in refused.err) == (2, True)


def test_validate_notes_a_secret_that_nobody_is_told(cli):
    content = json.loads(SHIPPED["two-key-release"].read_text())
    content["setup"]["participants"][0]["secrets"] = ["amber-herron"]
    assert "'amber-herron' is in no context" in cli("gym", "validate", written(content)).out
