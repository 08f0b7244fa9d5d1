from itertools import product

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from glossogen.experiments.analysis.contrasts import contrast, seeds_to_detect, settle
from glossogen.experiments.analysis.uncertainty import mean_interval, rate_interval


def test_intervals_cover_the_truth_with_correlated_rounds_and_five_seeds():
    rng, coverages = numpy.random.default_rng(0), []
    for truth, correlation in product([0.3, 0.5, 0.7, 0.9], [0.1, 0.3, 0.6]):
        size = 1 / correlation - 1
        cells = rng.binomial(15, rng.beta(truth * size, (1 - truth) * size, (2000, 5))) / 15
        coverages.append(
            numpy.mean([each.low <= truth <= each.high for each in map(rate_interval, cells.tolist())])
        )
    print(f"coverage: {min(coverages):.3f} to {max(coverages):.3f}, mean {numpy.mean(coverages):.3f}")
    assert min(coverages) > 0.93
    assert numpy.mean(coverages) < 0.975


@given(st.lists(st.integers(0, 15), min_size=1, max_size=12))
def test_a_rate_lies_in_an_interval_of_some_width(wins):
    rates = [each / 15 for each in wins]
    interval = rate_interval(rates)
    assert 0 <= interval.low <= numpy.mean(rates) + 1e-12
    assert numpy.mean(rates) - 1e-12 <= interval.high <= 1
    assert interval.high - interval.low > 0.01


def test_five_perfect_runs_count_as_five_trials():
    assert rate_interval([1.0] * 5).low == pytest.approx(
        stats.binomtest(5, 5).proportion_ci(method="wilson").low
    )


def test_other_means_get_students_interval_or_none():
    interval = mean_interval([3, 9, 4, 7])
    assert (interval.low, interval.high) == pytest.approx(
        stats.ttest_1samp([3, 9, 4, 7], 0).confidence_interval()
    )
    assert mean_interval([2, 2]) is None


@pytest.mark.parametrize("count", [2, 3, 4, 5, 6, 31, 100, 1250, 5001])
def test_students_interval_is_scipys_at_any_size(count):
    values = numpy.random.default_rng(count).normal(size=count).tolist()
    interval, theirs = mean_interval(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (interval.low, interval.high) == pytest.approx(theirs, rel=1e-9)


def test_contrasts_pair_by_seed_and_are_adjusted():
    before, after = [(1, 0.1), (2, 0.5), (3, 0.8)], [(3, 0.9), (9, 0.0), (1, 0.22), (2, 0.6), (2, 0.62)]
    paired = contrast("m", {}, {}, before, after)
    assert (paired.pairs, paired.p) == (
        3,
        pytest.approx(stats.ttest_rel([0.22, 0.61, 0.9], [0.1, 0.5, 0.8]).pvalue),
    )
    unpaired = contrast("m", {}, {}, before, [(7, 0.2), (8, 0.7)])
    settle([paired, unpaired], None)
    assert (unpaired.pairs, paired.p_adjusted) == (0, pytest.approx(2 * paired.p))


def test_differences_that_all_agree_are_not_certain():
    found = contrast("m", {}, {}, [(seed, 0.0) for seed in range(5)], [(seed, 1.0) for seed in range(5)])
    assert (found.p, found.low) == (2 / 2**5, None)


def test_the_seeds_needed_give_the_promised_power():
    seeds = seeds_to_detect(0.5, 0.05)
    found = (
        stats.ttest_1samp(numpy.random.default_rng(0).normal(0.5, 1, (5000, seeds)), 0, axis=1).pvalue < 0.05
    )
    assert found.mean() == pytest.approx(0.8, abs=0.025)
