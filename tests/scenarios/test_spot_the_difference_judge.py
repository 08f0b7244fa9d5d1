import json
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from glossogen.scenarios.spot_the_difference.cases import Case, Difference
from glossogen.scenarios.spot_the_difference.judge import JUDGE, evidence
from glossogen.scenarios.spot_the_difference.scenes import Cell, Look, Scene
from tests.support.game import build

NAME = "spot_the_difference"
LABELLED, HELD_OUT = (
    json.loads((Path(__file__).parent / f"judge_answers/{NAME}{suffix}.json").read_text("utf-8"))
    for suffix in ("", "_held_out")
)
ANSWERS = LABELLED["answers"] + HELD_OUT["answers"]
RIGHT = [each for each in ANSWERS if each["matches"]]
WRONG = [each["text"] for each in ANSWERS if not each["matches"]]


def cell(placed):
    return placed and Cell(placed["row"], placed["column"])


def labelled_case():
    edits = LABELLED["differences"]
    kept = [each for each in LABELLED["scene_a"] if each not in [edit["before"] for edit in edits]]
    a, b = (
        Scene(LABELLED["grid_size"], {cell(each): Look(*each["look"].split()) for each in objects})
        for objects in (LABELLED["scene_a"], kept + [edit["after"] for edit in edits if edit["after"]])
    )
    return Case(a, b, [Difference(each["kind"], cell(each["before"]), cell(each["after"])) for each in edits])


SHOWN, KEY = to_jsonable_python(evidence(labelled_case(), []))


def judged(*texts):
    verdict = JUDGE.rules(SHOWN["differences"], [{"text": text} for text in texts], **KEY)
    return verdict.matched_difference_indices, verdict.false_positive_count


def test_both_sets_of_answers_describe_the_same_scenes():
    assert HELD_OUT | {"answers": []} == LABELLED | {"answers": []}


@pytest.mark.parametrize("text", WRONG)
def test_no_wrong_answer_is_accepted(text):
    assert judged(text) == ([], 1)


def test_the_share_of_right_answers_accepted_is_the_one_in_the_readme():
    verdicts = [(judged(each["text"]), each["matches"]) for each in RIGHT]
    assert all(verdict in (([number], 0), ([], 1)) for verdict, number in verdicts)
    accepted = sum(verdict != ([], 1) for verdict, _ in verdicts)
    assert f"accepts {accepted} of the {len(RIGHT)} " in (build(NAME).folder() / "README.md").read_text(
        "utf-8"
    )


def test_a_repeat_is_no_false_positive():
    assert judged(RIGHT[0]["text"], RIGHT[1]["text"], "Something else.") == ([1], 1)


def test_a_model_judge_is_told_which_objects_have_lookalikes():
    assert [each["has_lookalikes"] for each in SHOWN["differences"]] == [
        True,
        False,
        False,
        False,
        False,
        True,
    ]
    assert "small red circle in the bottom-right region" in SHOWN["differences"][0]["similar_objects"]
    assert "large blue star to its north-east" in SHOWN["differences"][0]["object"][0]


@pytest.mark.parametrize(
    "piece", ["red circle near ", "top left ", "not ", "\N{NULL}(", "star to its west and "]
)
def test_the_longest_item_is_read(piece):
    assert judged(piece * (32_000 // len(piece))) == ([], 1)
