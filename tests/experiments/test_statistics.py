"""Intervals and contrasts. `pytest -s -m ''` on this file prints the coverage that the manual gives."""

from itertools import product

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from glossogen.experiments.analysis.contrasts import contrast, seeds_to_detect, settle
from glossogen.experiments.analysis.uncertainty import Sample, interval_of
from glossogen.support.statistics import Interval

ROUNDS = 15
wins = st.lists(st.integers(0, ROUNDS), min_size=1, max_size=12)


def rates(values, rounds=ROUNDS, seeds=None):
    seeds = range(len(values)) if seeds is None else seeds
    return Sample.of(
        ((seed, value, rounds) for seed, value in zip(seeds, values, strict=True)), Interval(0, 1)
    )


def means(values, first_seed=0):
    return Sample.of((seed, value, 0) for seed, value in enumerate(values, first_seed))


def concluded(a, b):
    found = contrast("m", {}, {}, a, b)
    settle([found], None)
    return found


def ends(interval):
    return interval.low, interval.high


def coverages(seeds, replicas, cells, *, copies=False):
    """Each seed has a rate of its own, so its rounds are correlated. Programs' replicas are exact copies."""
    rng = numpy.random.default_rng(0)
    for truth, correlation in product([0.3, 0.5, 0.7, 0.9], [0.1, 0.3, 0.6]):
        size = 1 / correlation - 1
        own = rng.beta(truth * size, (1 - truth) * size, (cells, seeds))
        won = (
            rng.binomial(ROUNDS, own).repeat(replicas, 1)
            if copies
            else rng.binomial(ROUNDS, own.repeat(replicas, 1))
        )
        labels = numpy.arange(seeds).repeat(replicas).tolist()
        found = (interval_of(rates(each, seeds=labels)) for each in (won / ROUNDS).tolist())
        yield numpy.mean([each.low <= truth <= each.high for each in found])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seeds", "replicas", "copies", "least"),
    [
        (1, 8, False, 0.95),
        (3, 1, False, 0.93),
        (5, 1, False, 0.93),
        (5, 4, False, 0.92),
        (5, 4, True, 0.93),
        (10, 1, False, 0.88),
        (30, 1, False, 0.93),
    ],
)
def test_intervals_cover_the_truth_with_correlated_rounds_and_replicas(seeds, replicas, copies, least):
    found = list(coverages(seeds, replicas, 2000, copies=copies))
    print(f"\n{seeds=} {replicas=} {copies=}: mean {numpy.mean(found):.3f}, lowest {numpy.sort(found)[:2]}")
    assert min(found) > least
    assert numpy.mean(found) > 0.95


def test_replicas_of_one_seed_claim_nothing_of_other_seeds():
    interval = interval_of(rates([0.6, 0.6, 0.53, 0.67, 0.6, 0.6, 0.6, 0.6], seeds=[42] * 8))
    assert interval.low < 0.01
    assert interval.high > 0.99
    assert interval_of(Sample.of([(42, 3.0, 0), (42, 4.0, 0)])) is None


@given(wins, st.integers(2, 4))
def test_copies_of_runs_change_nothing(won, copies):
    values, seeds = [each / ROUNDS for each in won], list(range(len(won)))
    copied = rates(values + values[:1] * copies, seeds=seeds + [0] * copies)
    assert ends(interval_of(copied)) == pytest.approx(ends(interval_of(rates(values))))


@given(wins)
def test_an_interval_is_worth_no_more_than_its_rounds_and_holds_its_rate(won):
    interval = interval_of(rates([each / ROUNDS for each in won]))
    independent = stats.binomtest(sum(won), ROUNDS * len(won)).proportion_ci()
    assert 0 <= interval.low <= independent.low + 1e-9
    assert independent.high - 1e-9 <= interval.high <= 1


def test_four_runs_that_agree_are_less_sure_than_twenty_independent_rounds():
    interval, independent = interval_of(rates([0.8] * 4, rounds=5)), stats.binomtest(16, 20).proportion_ci()
    assert interval.low < independent.low < independent.high < interval.high


def test_five_perfect_runs_count_as_five_trials():
    assert interval_of(rates([1.0] * 5)).low == pytest.approx(stats.binomtest(5, 5).proportion_ci().low)


def test_many_seeds_give_about_students_interval():
    values = (numpy.random.default_rng(0).integers(3, 13, 400) / ROUNDS).tolist()
    assert ends(interval_of(rates(values))) == pytest.approx(ends(interval_of(means(values))), abs=0.001)


@pytest.mark.parametrize("count", [2, 3, 31, 5001])
def test_other_means_get_students_interval(count):
    values = numpy.random.default_rng(count).normal(size=count).tolist()
    assert ends(interval_of(means(values))) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_means_that_agree_but_for_rounding_have_no_interval():
    assert interval_of(means([0.3, 0.1 + 0.2])) is None


@pytest.mark.parametrize(
    ("first_seed", "name", "test"),
    [
        (0, "paired t test", stats.ttest_rel),
        (9, "Welch's t test", lambda *samples: stats.ttest_ind(*samples, equal_var=False)),
    ],
)
def test_all_pairs_or_none_give_the_familiar_tests(first_seed, name, test):
    before, after = [1, 5, 8, 4], [2.2, 6.1, 12, 4.5]
    found, theirs = concluded(means(before), means(after, first_seed)), test(after, before)
    assert (found.test, found.p) == (name, pytest.approx(theirs.pvalue))
    assert ends(found) == pytest.approx(theirs.confidence_interval())


def test_cells_that_share_two_seeds_are_compared_on_all_their_runs():
    before = rates([each / ROUNDS for each in (9, 11, 8, 10, 9, 7, 12, 10, 6, 11)])
    after = rates([each / ROUNDS for each in (6, 5, 4, 7, 5, 6, 3, 8, 5, 5)], seeds=range(8, 18))
    found = concluded(before, after)
    assert found.difference == pytest.approx(0.36 - 0.62)
    assert -0.4 < found.low < found.high < -0.1
    assert found.seeds_in_words == "10 vs 10, 2 paired"
    assert found.in_words == "the cells differ (partly paired t test)"


@pytest.mark.slow
@pytest.mark.parametrize(("seeds", "shared"), [(3, 2), (5, 0), (5, 2), (5, 5), (10, 2), (10, 7), (10, 10)])
def test_equal_cells_are_seldom_said_to_differ(seeds, shared):
    rng, first, second = numpy.random.default_rng(0), range(seeds), range(seeds - shared, 2 * seeds - shared)
    found = []
    for own in rng.beta(0.6 * 7 / 3, 0.4 * 7 / 3, (4000, 2 * seeds)):
        a, b = (
            rates((rng.binomial(ROUNDS, own[each]) / ROUNDS).tolist(), seeds=each) for each in (first, second)
        )
        found.append(contrast("m", {}, {}, a, b).p < 0.05)
    print(f"\n{seeds=} {shared=}: {numpy.mean(found):.3f}")
    assert numpy.mean(found) < 0.06


@given(wins, wins, st.integers(0, 12))
def test_a_difference_of_rates_stays_possible_and_is_the_same_both_ways(before, after, first_seed):
    a = rates([each / ROUNDS for each in before])
    b = rates([each / ROUNDS for each in after], seeds=range(first_seed, first_seed + len(after)))
    found, back = concluded(a, b), concluded(b, a)
    assert (back.p, back.test) == (pytest.approx(found.p), found.test)
    assert found.low is None or -1 <= found.low < found.high <= 1


def test_seeds_that_happen_to_agree_give_no_more_than_their_rounds_could():
    found = concluded(rates([0.2, 0.6], rounds=5), rates([0.4, 0.801], rounds=5))
    assert found.high - found.low > 1
    assert found.conclusion == "too few seeds to tell"


@pytest.mark.parametrize(
    ("before", "after", "p", "words"),
    [
        ([1], [9], None, "too few seeds to tell"),
        ([1, 2, 3, 4, 5], [2, 3, 4, 5, 6], 2 / 2**5, "too few seeds to tell (sign test)"),
        ([1, 2, 3, 4, 5, 6], [2, 3, 4, 5, 6, 7], 2 / 2**6, "the cells differ (sign test)"),
        ([0] * 3, [1] * 3, 2 / 20, "too few seeds to tell (permutation test)"),
        ([0] * 5, [1] * 5, 2 / 252, "the cells differ (permutation test)"),
        ([1, 2, 3], [2, 1, 3], 1, "too few seeds to tell (paired t test)"),
        ([1, 2, 3] * 2, [2, 1, 3] * 2, 1, "no difference shown (paired t test)"),
    ],
)
def test_a_contrast_concludes_in_words_and_agreement_is_not_certainty(before, after, p, words):
    found = concluded(means(before), means(after))
    assert (found.p, found.in_words) == (pytest.approx(p), words)


def test_conclusions_are_adjusted_for_the_number_of_contrasts():
    before = means([1, 2, 3, 4, 5, 6])
    near, none = (
        contrast("m", {}, {}, before, means(after)) for after in ([2, 2, 5, 4.2, 6, 7], [2, 1, 3, 4, 5, 6])
    )
    settle([near, none], None)
    assert near.p < 0.05 < near.p_adjusted == pytest.approx(2 * near.p)
    assert near.conclusion == "no difference shown"


def test_the_seeds_needed_give_the_promised_power():
    seeds = seeds_to_detect(0.5, 0.05)
    found = (
        stats.ttest_1samp(numpy.random.default_rng(0).normal(0.5, 1, (5000, seeds)), 0, axis=1).pvalue < 0.05
    )
    assert found.mean() == pytest.approx(0.8, abs=0.025)
    assert (seeds_to_detect(500, 0.05), seeds_to_detect(0.001, 0.05)) == (2, None)
