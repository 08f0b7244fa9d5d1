import inspect
import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glossogen.authoring import reading
from glossogen.authoring.reading import SECONDS, Vocabulary

WORDS = Vocabulary(
    {
        "open": "open, unlatch, swing wide",
        "close": "close, shut",
        "tap": "tap",
        "dry": "dry",
        "left": "left",
        "right": "right",
        "idiom": "right away",
    },
    units={"seconds": SECONDS, "bolts": "bolt"},
    labels={"door": "door"},
)
VERBS = ["open", "close", "tap", "dry"]


def test_the_example_in_the_docstring_holds():
    exec(textwrap.dedent(inspect.getdoc(reading).split("\n\n")[1]), dict(vars(reading)))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("UNLATCHED it, tapping as it dries", {"open", "tap", "dry"}),
        ("swinging wide, **closing**", {"open", "close"}),
        ("op, cl, the tape", set()),
        ("Don\u2019t open it; tap it", {"tap"}),
        ("tap instead of opening", {"tap"}),
        ("do not open, close, or dry it. Tap it", {"tap"}),
        ("do not open it, and tap it", {"tap"}),
        ("never do these: open, close and dry. Tap.", {"tap"}),
        ("tap it, since opening is forbidden", {"tap"}),
        ("tap it, but opening must not be tried", {"tap"}),
        ("tap without opening, then close", {"tap", "close"}),
        ("tap the door that is not wet", {"tap"}),
    ],
)
def test_synonyms_inflections_and_negations(text, said):
    assert WORDS.read(text).among(VERBS) == said


def test_a_meaning_can_be_both_said_and_denied():
    said = WORDS.read("Open it. Do not open it. Tap.")
    assert (said.says("open"), said.denies("open"), said.denies("tap")) == (True, True, False)


def test_the_longest_phrase_wins():
    assert WORDS.read("the left one, right away").among(["left", "right"]) == {"left"}


@pytest.mark.parametrize(
    ("text", "meaning", "values"),
    [
        ("for 10s", "seconds", "10"),
        ("a forty-five-second wait", "seconds", "45"),
        ("twenty full seconds", "seconds", "20"),
        ("seconds: 8", "seconds", "8"),
        ("10.5 sec", "seconds", "10.5"),
        ("10 minutes, h10", "seconds", ""),
        ("5, 8 or 10 seconds", "seconds", "5 8 10"),
        ("10-15 s", "seconds", "10 15"),
        ("10 seconds, not 15 seconds", "seconds", "10"),
        ("less than 10 seconds", "seconds", ""),
        ("hold without moving for 10 seconds", "seconds", "10"),
        ("door 3, 10 seconds", "seconds", "10"),
        ("door 3, 10 seconds", "door", "3"),
        ("Step 1 loosen bolts, all six long bolts", "bolts", "6"),
        ("door-2, door #2, door no. 2, door number two", "door", "2"),
        ("doors 1/2", "door", "1 2"),
        ("door b, I think", "door", "B"),
        ("door a for now", "door", "A"),
        ("give the door a tap", "door", ""),
    ],
)
def test_values_are_bound_to_units_and_labels(text, meaning, values):
    assert WORDS.read(text).values(meaning) == set(values.split())


@pytest.mark.parametrize(
    "template",
    [
        "{0}, then {1}",
        "{0} before you {1}",
        "{1} after you {0}",
        "After you {0}, {1}",
        "Before you {1}, {0}",
        "{1}, but first {0}",
        "{1}. Before that, {0}",
        "{0}. After that, {1}",
        "{0} and after 5 seconds {1}",
        "1. {0}\n2. {1}",
    ],
)
def test_order_is_that_of_events(template):
    said = WORDS.read(template.format("open", "close"))
    assert said.in_order(["open", "close"])
    assert not said.in_order(["close", "open"])


@pytest.mark.parametrize(
    ("text", "hedged"),
    [
        ("open or close it", True),
        ("Open it. Or try something else", True),
        ("maybe open it", True),
        ("open it?", True),
        ("Open it. If that fails, tap.", True),
        ("Open it. Actually, don't do that.", True),
        ("do not open or close it", False),
        ("tap for 10 seconds or so", False),
        ("open it and look around for dust or dents", False),
    ],
)
def test_hedges(text, hedged):
    assert WORDS.read(text).hedged is hedged


@settings(max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(
            ["after", "before", "but", "first", ",", ".", "or", "not", "1", "a", "door", "s", "open", ":"]
        )
        | st.text()
    )
)
def test_any_text_can_be_read(pieces):
    WORDS.read(" ".join(pieces))


REPEATED_PIECES = ["1,", "door 1, ", "1 s, ", "not, ", "x after ", "9", "open or "]


@pytest.mark.parametrize("piece", REPEATED_PIECES)
def test_long_texts_are_read_to_their_end(piece):
    assert WORDS.read(piece * (32_000 // len(piece)) + ". Close it.").says("close")


@pytest.mark.parametrize(
    ("action", "fault"),
    [
        ("For five seconds, unlatch the left of door 2. Tap it and shut it.", None),
        ("Shut it, then open door 2 on the left for 5 s.", "step 2 lacks, in its place: close"),
        ("Open door 2 on the left, then close it for 5 s.", "step 2 lacks, in its place: close"),
        ("Open door 2 left and right for 5 s, then close it.", "right is not called for"),
        ("Open door 2 on the left for 5 s, then close door 3.", "it has a wrong value for door"),
        ("Open door 2 on the left for 5 s, then close it. Never close it.", "it negates close"),
        ("Maybe open door 2 on the left for 5 s, then close it.", "it does not commit to one procedure"),
    ],
)
def test_departures_from_an_expected_procedure(tmp_path, action, fault):
    words = {"open": "open, unlatch", "close": "close, shut", "tap": "tap"}
    path = tmp_path / "vocabulary.json"
    path.write_text(json.dumps({"words": words, "units": {"seconds": SECONDS}, "labels": {"door": "door"}}))
    vocabulary = Vocabulary.load(path, names=["left", "right"])
    faults = vocabulary.departures("Open door 2 on the left for 5 seconds, then close it.", action)
    assert list(faults) == ([fault] if fault else [])
