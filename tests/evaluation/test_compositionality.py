import json
from itertools import combinations, product
from math import log2
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from scipy.stats import spearmanr

from glossogen.evaluation.compositionality import bosdis, posdis, topsim
from glossogen.evaluation.metrics import structure
from glossogen.evaluation.metrics.speech import utterances
from glossogen.models.recording import Recording
from tests.evaluation.logs import by_round, means, recording, said, saved, scores
from tests.support.game import play

GRID = list(product(range(5), repeat=2))
CODE = ["abcde"[row] + "vwxyz"[column] for row, column in GRID]
METRICS = [
    structure.topographic_similarity,
    structure.positional_disentanglement,
    structure.bag_of_symbols_disentanglement,
    structure.message_meaning_information,
]
SAMPLES = st.lists(
    st.tuples(st.tuples(st.integers(0, 2), st.sampled_from("xy")), st.text("abé", min_size=1, max_size=4)),
    min_size=3,
    max_size=12,
)


@pytest.mark.parametrize("measure", [topsim, posdis, bosdis])
def test_a_letter_for_each_value_is_perfect(measure):
    assert measure(GRID, CODE) == pytest.approx(1)


@pytest.mark.parametrize("measure", [topsim, posdis, bosdis])
def test_an_undefined_value_is_none(measure):
    assert measure([], []) is None
    assert measure(GRID[:1], CODE[:1]) is None
    assert measure(GRID, ["same"] * 25) is None
    assert measure(GRID, [""] * 25) is None
    assert measure([(1, 1)] * 25, CODE) is None
    with pytest.raises(ValueError, match="25 meanings were given for 24"):
        measure(GRID, CODE[1:])


def test_position_and_bag_differ_where_they_should():
    assert bosdis(
        GRID, [word[:: 1 if index % 2 else -1] for index, word in enumerate(CODE)]
    ) == pytest.approx(1)
    assert posdis(GRID, [word[:: 1 if index % 2 else -1] for index, word in enumerate(CODE)]) < 0.7
    square = list(product((0, 1), repeat=2))
    assert posdis(square, ["-aa", "-ab", "-bb", "-ba"]) == pytest.approx(
        0.5
    )  # One constant, one clear, one xor.
    assert posdis(square, ["a", "ax", "b", "bx"]) == pytest.approx(1)
    assert posdis([(0,), (1,)], ["a", "b"]) is None


@given(SAMPLES)
def test_topsim_is_its_definition(sample):
    pairs = list(combinations(sample, 2))
    hamming = [sum(a != b for a, b in zip(one, other, strict=True)) for (one, _), (other, _) in pairs]
    edits = [
        Levenshtein.distance(one, other) / ((len(one) + len(other)) / 2) for (_, one), (_, other) in pairs
    ]
    defined = len(set(hamming)) > 1 and len(set(edits)) > 1
    assert topsim(*zip(*sample, strict=True)) == (
        pytest.approx(spearmanr(hamming, edits)[0]) if defined else None
    )


@given(SAMPLES)
def test_disentanglement_is_a_share_that_ignores_the_order_of_samples(sample):
    for measure in (posdis, bosdis):
        value = measure(*zip(*sample, strict=True))
        assert value is None or 0 <= value <= 1 + 1e-9
        assert measure(*zip(*reversed(sample), strict=True)) == pytest.approx(value)


def test_a_meaning_holds_until_the_seats_next_one_or_the_rounds_end():
    first = [said("early"), means(1), said("a", arrived="_"), said("other", by="bob"), said("b")]
    run = recording([*first, means(2), means(3), said("c"), said("later", channel="postmortem")], [said("d")])
    assert [(each.meaning, each.symbols) for each in utterances(run)] == [(("1",), "a b"), (("3",), "c")]


def test_information_is_in_bits_with_its_sample_and_baseline():
    run = recording(*([means(value), said("wxyz"[value])] for value in list(range(4)) * 10))
    (information,) = structure.message_meaning_information(run)
    assert (information.score, information.n, information.p_value) == (
        pytest.approx(2),
        40,
        pytest.approx(1 / 201),
    )
    assert 0 < information.baseline < 0.4
    (no_repeats,) = structure.message_meaning_information(
        recording(*([means(n), said(str(n))] for n in range(9)))
    )
    assert (no_repeats.score, no_repeats.baseline, no_repeats.p_value) == (
        pytest.approx(log2(9)),
        pytest.approx(log2(9)),
        1,
    )


@pytest.fixture(scope="module")
def reference_run():
    return Recording(
        [recording(channels={"bay": None}).events[0], *play("drive_module_repair", round_count=12)]
    )


@pytest.mark.parametrize("metric", METRICS)
def test_a_reference_team_scores_high_and_shuffled_sits_at_the_baseline(reference_run, metric):
    spoken = utterances(reference_run)
    rounds = []
    for agent_id in sorted({each.agent_id for each in spoken}):
        own = [each for each in spoken if each.agent_id == agent_id]
        texts = Random(1).sample([each.symbols for each in own], len(own))
        rounds += [
            [means(*each.meaning, by=agent_id), said(text, by=agent_id)]
            for each, text in zip(own, texts, strict=True)
        ]
    (real,), (shuffled,) = metric(reference_run), metric(recording(*rounds))
    assert real.score > real.baseline + 0.3
    assert real.p_value < 0.01 < shuffled.p_value
    assert shuffled.score == pytest.approx(shuffled.baseline, abs=0.1)
    assert not list(metric(recording([said("no meaning was logged")])))


def test_moves_are_messages_in_the_signal_game():
    run = Recording([recording().events[0], *play("signal_game", round_count=15)])
    assert {symbol for each in utterances(run) for symbol in each.symbols} == {"up", "down", "left", "right"}
    assert next(structure.topographic_similarity(run)).p_value < 0.01


def test_the_lexicon_tells_when_who_and_what(cli):
    folder = saved(
        [means("red", 1), said("go, once")],
        [means("blue", 1), said("go zib")],
        [means("blue", 2), said("go zib."), said("zib ok", by="bob")],
        [means("red", 2), said("go")],
    )
    cli("evaluate", folder, "--metrics", "lexicon")
    assert (scores(folder)["lexicon"].score, by_round(scores(folder)["lexicon"])) == (2, {1: 1, 2: 1})
    go, zib = json.loads((folder / "lexicon.json").read_text())["tokens"]
    assert (go["token"], go["predicts"], go["taken_up_by"]) == ("go", None, {})
    assert (zib["first_round"], zib["first_used_by"], zib["taken_up_by"]) == (2, "ann", {"bob": 3})
    predicted = {
        "agent_id": "ann",
        "attribute": 0,
        "value": "blue",
        "uses": 2,
        "precision": 1,
        "bits": pytest.approx(1),
    }
    assert zib["predicts"] == predicted
