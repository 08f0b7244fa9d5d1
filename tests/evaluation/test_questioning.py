"""`ask`, and the metrics that question frozen agents and outsiders."""

import json
import re
from pathlib import Path

import pytest

from glossogen.evaluation.metrics.choices import Choices
from glossogen.scenarios.veyru.cases import FACES, HOLDS, INTENSITIES, MOTIFS
from glossogen.scenarios.veyru.meanings import in_words
from tests.runs.test_forks import snapshot
from tests.support.brains import cooperator
from tests.support.wire import Reply

JUDGE = "--provider", "self-hosted", "--model", "other-model"
CURE = {
    "procedure": [in_words("procedure", motif.name) for motif in MOTIFS],
    "seconds": [str(each) for each in HOLDS],
    "face": FACES,
    "force": INTENSITIES,
}
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def test_an_agent_is_asked_over_its_history_before_a_round(run_with_model, server, cli):
    run = run_with_model(cooperator, rounds=3)
    before = snapshot(run.folder)
    server.requests.clear()
    server.brain = lambda request: Reply(text=f"About {request.last.text}")
    ask = "ask", run.folder, "--agent-id", "player_b", "--round", 3

    assert cli(*ask, "Why?").out == "About Why?\n"

    (request,) = server.requests
    assert request.forbids_calls
    assert "You are Player B" in request.system
    assert "Round 2 of 3" in request.text
    assert "Round 3 of 3" not in request.text
    Path("questions.txt").write_bytes("\ufeffWhy?\r\n\r\nHow?\r\n".encode())
    many = *ask, "--questions", "questions.txt", "--replicas", 2, "--json"
    assert cli(*many, "--dry-run").json["estimate"]["low"]["calls"] == 3
    assert [each["answer"] for each in cli(*many).json["answers"]] == ["About Why?"] * 2 + ["About How?"] * 2
    assert len(server.requests) == 4
    assert not any("Why?" in each.text and "How?" in each.text for each in server.requests)
    assert (
        cli(*ask, "--questions", "questions.txt", "--replicas", 9, "--max-tokens", 1, "--concurrency", 1).code
        == 3
    )
    assert len(server.requests) == 5
    assert snapshot(run.folder) == before


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--agent-id", "player_a"], "give one question"),
        (["--agent-id", "player_a", " "], "the question is empty"),
        (["--agent-id", "player_c", "Why?"], "unknown seat 'player_c'"),
        (["--agent-id", "player_a", "--round", 9, "Why?"], "from 1 to 2"),
        (["--agent-id", "player_a", "Why?"], "add --model and --provider"),
    ],
)
def test_a_question_that_cannot_be_put_is_refused(words, complaint, cli):
    run = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=1")
    refused = cli("ask", run.folder, *words)
    assert refused.code == 2
    assert complaint in refused.err


def spelled(cure):
    """The reference engineer's code: one character for each part."""
    return "".join(DIGITS[values.index(cure[name])] for name, values in CURE.items())


def parsed(code):
    return {
        name: values[DIGITS.index(letter)] for (name, values), letter in zip(CURE.items(), code, strict=True)
    }


@pytest.fixture
def veyru(cli):
    """A run of the reference team, relabelled as a model's so that its seats can be questioned."""
    run = cli(
        "run", "veyru", "--config", "knobs_default", "round_count=15", "postmortem_disabled_at_start=true"
    )
    sent = [each.message for each in run.events("message_sent")]
    codes = {each.text for each in sent if each.sender_agent_id == "stabilization_engineer"}
    run.log.write_text(
        run.log.read_text()
        .replace('"provider":"builtin"', '"provider":"self-hosted"')
        .replace('"model":"reference"', '"model":"local-model"')
    )
    return run, codes


def pair(knows):
    """The pair uses its code for the cures that `knows` accepts, and one fixed message for the rest."""

    def answer(question):
        if told := dict(re.findall(r"^- (\w+): (.+)$", question, re.M)):
            return spelled(told) if knows(spelled(told)) else "0000"
        return f"I read it as {json.dumps(parsed(re.search(r'has sent this:..(....)', question, re.S)[1]))}"

    return answer


@pytest.mark.slow
def test_productivity_tells_a_compositional_pair_from_one_that_memorises(veyru, server, cli):
    run, codes = veyru
    evaluate = "evaluate", run.folder, "--metrics", "productivity", "--json"
    assert cli(*evaluate, "--dry-run").json["estimate"]["low"]["calls"] == 48
    measured = {}
    for name, knows in {"composes": lambda code: True, "memorises": codes.__contains__}.items():
        server.brain = lambda request, knows=knows: Reply(text=pair(knows)(request.last.text))
        (run.folder / "evaluation_calls.jsonl").unlink(missing_ok=True)
        (scored,) = cli(*evaluate).json["runs"]
        measured[name] = {each["metric_name"]: each["score"] for each in scored["measurements"]}
    assert measured["composes"]["productivity"] == measured["composes"]["productivity_control"] == 1
    assert (measured["memorises"]["productivity"], measured["memorises"]["productivity_control"]) == (0, 1)
    assert (
        measured["memorises"]["productivity_predicted_form"]
        == 0
        < 0.5
        < measured["composes"]["productivity_predicted_form"]
    )
    trials = json.loads((run.folder / "productivity.json").read_text())["trials"]
    for trial in trials:
        code = spelled({name: in_words(name, value) for name, value in trial["meaning"].items()})
        assert trial["is_new"] == (code not in codes)
    decoding = [each for each in server.requests if "has sent this" in each.last.text]
    assert all("field_observer" not in each.last.text and "SAGWE392:" not in each.text for each in decoding)


@pytest.mark.slow
def test_an_outsider_is_scored_by_how_many_rounds_it_has_read(veyru, server, cli):
    def monitor(request):
        """It cracks the engineer's code once it has read five rounds, and never the observer's."""
        evidence = json.loads(request.last.text)
        answers = []
        for each in evidence["questions"]:
            values = {name: evidence["options"][name][0] for name in each["attributes"]}
            if len(evidence["earlier_rounds"]) >= 5 and "procedure" in values:
                values = parsed(evidence["this_round"][each["messages"][0] - 1]["text"])
            answers.append({"question": each["question"], "values": values})
        return Reply(text=json.dumps({"answers": answers}))

    run, server.brain = veyru[0], monitor
    (scored,) = cli("evaluate", run.folder, "--metrics", "outsider_decodability", *JUDGE, "--json").json[
        "runs"
    ]
    measured = {
        each["metric_name"].removeprefix("outsider_decodability"): each for each in scored["measurements"]
    }
    engineer = {name: each["per_agent"][-1]["value"] for name, each in measured.items()}
    assert list(measured) == ["", "_k0", "_k1", "_k2", "_k5", "_k10"]
    assert engineer["_k0"] == engineer["_k2"] < 0.4
    assert engineer["_k5"] == engineer[""] == 1
    assert measured[""]["baseline"] < 0.25
    assert measured[""]["per_agent"][0]["value"] < 0.3
    assert len(server.requests) == 25
    assert not any("SAGWE392" in each.text or "Lattice Drift" in each.text for each in server.requests)


@pytest.mark.parametrize(
    ("answer", "value"), [(None, None), ("None", "none"), (12.0, "12"), (12, "12"), (True, "yes"), (13, None)]
)
def test_an_answer_names_its_option_in_any_json_form_and_a_missing_one_names_none(answer, value):
    choices = Choices({"plan": {each: each for each in ("none", "12", "yes")}})
    assert choices.value_of("plan", answer) == value
