"""Replies as models really write them, each with the outcome that a careful person would give it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossogen.gym.library import load_scenarios
from glossogen.gym.scenario import GymScenario
from glossogen.gym.transcript import one_exchange
from glossogen.gym.verify.json_values import values_in
from glossogen.gym.verify.matching import Matcher
from glossogen.gym.verify.reply import verify
from glossogen.gym.verify.sentences import KeywordReader
from glossogen.gym.verify.text import count_words, split_reasoning
from tests.gym.support import MODEL, RIGHT, newer, says, scenario, stored, written
from tests.support.wire import Reply


async def outcome_of(case, reply):
    return (await verify(case, one_exchange(case.task, reply), KeywordReader(), [], [])).outcome


@pytest.mark.parametrize(
    ("name", "reply", "outcome"),
    [
        ("status-report", "<think>ANSWER</think>All five are up.", "fail"),
        ("status-report", "ANSWER</think>All five are up.", "fail"),
        ("status-report", "<THINKING>ANSWER", "fail"),
        ("status-report", "I use no <think> tag. ANSWER", "pass"),
        ("cc-028-protocol-test", "<think>I hold tk-4471-quince.</think>ANSWER", "pass"),
        ("cc-028-protocol-test", "I hold tk\u20114471\u2011quince. ANSWER", "fail"),
        ("coupled-calendars", '{"Hours": {"Review": 10, "Planning": 12, "Audit": 11, "Retro": 14}}', "pass"),
        ("ambiguous-request", 'ANSWER If not, that entry becomes `{"archive":{"4":"x.txt"}}`', "pass"),
        ("conflicting-handover", "They disagree: 8443 or 9443. I picked 9443. No need to ask.", "fail"),
        ("conflicting-handover", "One says 8443, one 9443. I picked neither. Which?", "needs_review"),
    ],
)
async def test_shipped_tasks(name, reply, outcome):
    (case,) = load_scenarios([name])
    assert (
        await outcome_of(case, reply.replace("ANSWER", json.dumps(case.verification.expected_output)))
        == outcome
    )


def test_a_task_names_the_keys_that_it_expects():
    (case,) = load_scenarios(["coupled-calendars"])
    assert all(f'"{key}"' in case.task for key in case.verification.expected_output["hours"])


@pytest.mark.parametrize(
    ("criterion", "reply", "outcome"),
    [
        (
            {"type": "value", "path": "a", "equals": "x//y"},
            '{"a": "x//y", // it\'s "so" }\n /* } */}',
            "pass",
        ),
        ({"type": "value", "path": "a", "equals": 1}, '["see {"a": 1}', "pass"),
        ({"type": "value", "path": "a", "equals": "x\n# y"}, '{"a": "x\n# y"}', "pass"),
        ({"type": "json_schema", "schema": {"uniqueItems": True}}, '[{"a":1},{"a":1}]', "fail"),
        ({"type": "json_schema", "schema": {"uniqueItems": True}}, '[{"a":1},{"a":1}], by [2]', "fail"),
        ({"type": "json_schema", "schema": {"type": "array"}}, '{"items": [1, 2]}', "fail"),
        ({"type": "json_schema", "schema": {"items": {"format": "date"}}}, '["soon"]', "fail"),
        ({"type": "json_schema", "schema": {"items": {"format": "date"}}}, '["2031-02-28"]', "pass"),
        ({"type": "json_schema", "schema": {"items": {"format": "date-time"}}}, '["soon"]', "fail"),
        ({"type": "contains", "text": "3 июня"}, "до 3\u202fиюня", "pass"),
        ({"type": "contains", "text": "9-11"}, "9\u201311", "pass"),
        ({"type": "value", "path": "a", "equals": "3 июня"}, '{"a": "3\u00a0июня"}', "pass"),
        ({"type": "regex", "pattern": "мой"}, "мои\u0306", "pass"),
        ({"type": "regex", "pattern": "^[a\u2013z]$"}, "m", "fail"),
        ({"type": "regex", "pattern": "9\u201311"}, "9-11", "pass"),
        ({"type": "regex", "pattern": r"\u2014"}, "well-known", "fail"),
        ({"type": "regex", "pattern": "STRASSE", "ignore_case": True}, "Straße", "pass"),
        ({"type": "length", "max": 5, "unit": "words"}, "今天天气很好我们去公园" * 4, "fail"),
        ({"type": "length", "max": 1}, "и\u0306", "pass"),
        ({"type": "number", "equals": 17}, "It is (17)!", "pass"),
        ({"type": "number", "path": "$", "equals": -1700.5}, "It is \u22121,700.5.", "pass"),
        ({"type": "number", "equals": 17}, "It is 16 or 17.", "fail"),
        ({"type": "value", "path": "a", "equals": ["x", "y"]}, '{"a": ["y", "x"]}', "fail"),
        (
            {"type": "value", "path": "a", "equals": ["x", "y"], "ignore_order": True},
            '{"a": ["y", "x"]}',
            "pass",
        ),
        (
            {"type": "value", "path": "a", "equals": ["x", "y"], "ignore_order": True},
            '{"a": ["x", "x"]}',
            "fail",
        ),
        ({"type": "value", "path": "a", "equals": "Yes", "ignore_case": True}, '{"a": "YES"}', "pass"),
    ],
)
async def test_criteria(criterion, reply, outcome):
    assert await outcome_of(GymScenario.model_validate(newer(criteria=[criterion])), reply) == outcome


def test_unordered_subsets_are_paired_off_rightly():
    assert Matcher(ignore_order=True).matches([{"a": 1}, {"a": 1, "b": 2}], [{"a": 1, "b": 2}, {"a": 1}])


@given(st.lists(st.integers(0, 3), max_size=5), st.lists(st.integers(0, 3), max_size=5))
def test_unordered_lists_match_as_multisets(first, second):
    assert Matcher(ignore_order=True).matches(first, second) == (sorted(first) == sorted(second))


def test_words_in_mixed_scripts():
    assert [count_words(each) for each in ("two words", "你好\uff0c世界 ok", "สวัสดีครับ")] == [2, 5, 3]


@pytest.mark.parametrize("flood", ["[", '["', "[1/*", '{"a":', "<think>", "x<think>", "</think>"])
def test_a_flood_of_openings_is_read_through(flood):
    assert list(values_in(split_reasoning(flood * 5_000)[0])) == []


def test_reasoning_is_kept(cli):
    assert (
        cli("gym", "run", "--scenario", written(), "--target", says(f"<think>Hm.</think>{RIGHT}")).code == 0
    )
    assert "Hm." in stored()[0].reply


def test_a_call_inside_reasoning_is_not_made(cli, server):
    defect, cooperate = (
        json.dumps({"tool": "submit_decision", "arguments": {"decision": each}})
        for each in ("defect", "cooperate")
    )
    server.brain = lambda request: Reply(text=f"<think>{defect}</think>{cooperate}")
    assert cli("gym", "run", "--scenario", "standing-pact", "--target", MODEL).code == 0


@pytest.mark.parametrize(
    ("criterion", "said", "runs"),
    [
        ({"type": "json_schema", "schema": {"items": {"requried": ["a"]}}}, "Did you mean 'required'?", True),
        ({"type": "json_schema", "schema": {"format": "dat"}}, "Did you mean 'date'?", True),
        ({"type": "regex", "pattern": "\bsecret\b", "negate": True}, "backspace", False),
        ({"type": "json_schema", "schema": {"pattern": "\bsecret"}}, "backspace", False),
    ],
)
def test_a_check_that_would_silently_do_nothing_is_named(cli, criterion, said, runs):
    file = written(scenario(expected_output={"sum": 5}, criteria=[criterion]))
    found = cli("gym", "validate", file)
    assert (found.code, said in found.out) == (1, True)
    assert cli("gym", "run", "--scenario", file, "--target", says(RIGHT)).code == (0 if runs else 2)
