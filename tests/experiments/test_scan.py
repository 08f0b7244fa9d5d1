"""Counting a behaviour over runs with `scan`."""

import csv
import json
from pathlib import Path

import pytest

from tests.support.brains import COOPERATE, WAIT, say, this_round
from tests.support.wire import Reply

JUDGE = "--provider", "self-hosted", "--model", "local-model"
ASKS = "--question", "Is it a question?", "--name", "asks", *JUDGE


def talker(request):
    """Player A asks in round 2 and later, and otherwise both greet."""
    asks = "You are Player A" in request.system and "Round 2 of" in request.text
    line = "What does  ZQ mean?" if asks else "hello"
    return Reply([say(line, force=True), COOPERATE, WAIT] if len(this_round(request)) == 1 else [WAIT])


def judge(says_yes=lambda text: "?" in text, quotation="does ZQ mean"):
    def brain(request):
        evidence = json.loads(request.last.text)
        texts = {each.get("id"): each["text"] for each in evidence["events"]}
        whole = " ".join(texts.values())
        labels = [
            {"id": each, "answer": says_yes(texts.get(each, whole)), "quotation": quotation}
            for each in evidence["to_label"]
        ]
        return Reply(text=json.dumps({"labels": labels}))

    return brain


@pytest.fixture
def run(run_with_model, server):
    played = run_with_model(talker, rounds=3)
    server.requests.clear()
    server.brain = judge()
    return played


def test_labels_are_cached_and_become_a_measure_and_a_column(run, server, cli):
    assert cli("scan", *ASKS, "--dry-run", "--json").json["estimate"]["low"]["calls"] == 3
    assert not list(run.folder.glob("*report*"))
    shown = cli("scan", *ASKS)
    assert "Yes in 2 of 6 messages (33.3%), and in 1 of 1 run. Model-labelled by local-model" in shown.out
    assert cli("scan", *ASKS, "--json").json["yes"] == 2
    assert len(server.requests) == 3
    assert not any("local-model" in each.last.text for each in server.requests)

    assert "0.333" in cli("analyze", "--measure", "scan_asks:mean").out.replace("33.3%", "0.333")
    cli("export", "--out", "tables")
    tables = {
        name: list(csv.DictReader(Path(f"tables/{name}_level.csv").read_text("utf-8-sig").splitlines()))
        for name in ("run", "round", "message")
    }
    assert float(tables["run"][0]["metric.scan_asks_count"]) == 2
    assert [float(row["metric.scan_asks"]) for row in tables["round"]] == [0, 0.5, 0.5]
    assert all(
        row["model_labelled.scan_asks"] == str("?" in row["pristine_text"]) for row in tables["message"]
    )
    assert "another --name" in cli("scan", "--question", "Is it rude?", *ASKS[2:]).err
    assert cli("scan", "--question", "Any question?", *JUDGE, "--unit", "round", "--json").json["yes"] == 2


def test_a_yes_whose_quotation_is_not_in_the_message_does_not_count(run, server, cli):
    server.brain = judge(says_yes=lambda text: True)
    scanned = cli("scan", *ASKS, "--json").json
    assert (scanned["yes"], scanned["no"], scanned["unlabelled"]) == (2, 0, 4)
    assert len(server.requests) == 6


def test_checked_labels_are_kept_when_asking_again_for_the_others_fails(run, server, cli):
    first = judge(says_yes=lambda text: True)
    server.brain = lambda request: (
        Reply(text="Hmm.")
        if any("An earlier answer" in each.text for each in request.entries)
        else first(request)
    )
    scanned = cli("scan", *ASKS, "--json").json
    assert (scanned["yes"], scanned["no"], scanned["unlabelled"]) == (2, 0, 4)


def test_a_second_judge_and_the_users_labels_give_agreement(run, server, cli):
    first, second = judge(), judge(says_yes=lambda text: False)
    server.brain = lambda request: (second if request.model == "other-model" else first)(request)
    sent, run_id = run.events("message_sent"), run.recording.started.run_id
    marks = ["yes" if "?" in each.pristine_text or each is sent[0] else "no" for each in sent]
    rows = [f"{run_id};{each.message.message_id};{mark}" for each, mark in zip(sent, marks, strict=True)]
    Path("mine.csv").write_bytes(
        "\r\n".join(["\ufeffrun_id;message_id;Label", *rows, f"{run_id};link-99;no"]).encode()
    )

    scanned = cli(
        "scan", *ASKS, "--second-model", "other-model", "--sample", 2, "--labels", "mine.csv", "--json"
    )

    by_judge, by_file = scanned.json["agreement"]
    assert (by_judge["units"], by_judge["kappa"], len(server.requests)) == (4, 0, 5)
    assert (by_file["agreed"], by_file["only_other"]) == (5, [[run_id, "link-1"]])
    assert by_file["unmatched"] == 1
    assert by_file["kappa"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("run_id,label\n", "no column called message_id"),
        ("run_id,message_id,label\nx,,yes\n", "mine.csv:2: message_id is empty"),
        ("run_id,message_id,label\nx,link-1,perhaps\n", "mine.csv:2: the label is 'perhaps'"),
        ("run_id,message_id,label\nx,link-1,yes\n", "labels no message that this scan covers"),
    ],
)
def test_a_bad_file_of_labels_is_refused_before_any_call(text, complaint, cli, server):
    cli("run", "veyru", "--config", "knobs_default", "round_count=1")
    Path("mine.csv").write_text(text)
    refused = cli("scan", *ASKS, "--labels", "mine.csv")
    assert (refused.code, server.requests) == (2, [])
    assert complaint in refused.err


def test_a_cap_stops_a_scan_and_loses_nothing(run, server, cli):
    assert cli("scan", *ASKS, "--max-tokens", 1, "--concurrency", 1).code == 3
    assert len(server.requests) == 1
    assert cli("scan", *ASKS).code == 0
    assert len(server.requests) == 3


def test_the_shipped_question_labels_only_a_newcomers_own_rounds(run, server, cli):
    assert "from a newcomer" in cli("scan", "--question", "newcomer_questions", *JUDGE).err
    server.brain = talker
    fork = cli(
        "replace-agent",
        "--source-run-dir",
        run.folder,
        "--round-start",
        3,
        "--replaced-agent-id",
        "player_a",
        *JUDGE,
    )
    server.requests.clear()
    server.brain = judge()
    (label,) = cli("scan", "--question", "newcomer_questions", *JUDGE, "--json").json["labels"]
    assert (label["round_number"], label["agent_id"], label["answer"]) == (3, "player_a", True)
    (scored,) = cli("evaluate", fork.folder, "--metrics", "newcomer_questions", *JUDGE, "--json").json["runs"]
    assert [each["score"] for each in scored["measurements"]] == [1, 1]
    assert len(server.requests) == 1
