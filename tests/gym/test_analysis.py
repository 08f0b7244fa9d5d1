from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact

from glossogen.gym.calibration import calibrate
from glossogen.gym.comparison import compare
from glossogen.gym.drop_tests import drop_p_values
from glossogen.gym.gate import gate_statuses
from glossogen.gym.report import build_report
from glossogen.gym.trial import GateTerms
from glossogen.support.statistics import Counts, pass_power, wilson
from tests.gym.support import says, store, stored, trial, trials


def test_known_values():
    assert (wilson(8, 10).low, wilson(8, 10).high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (pass_power(3, 4, 2), pass_power(1, 1, 2)) == (0.5, None)


@given(st.integers(0, 30), st.integers(0, 30))
def test_the_interval_is_wilsons(passed, failed):
    ours, theirs = wilson(passed, passed + failed + 1), binomtest(passed, passed + failed + 1)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.proportion_ci(method="wilson")))


@given(*[st.integers(0, 12)] * 4)
def test_one_stratum_is_fishers_test(a, b, c, d):
    (p,) = drop_p_values([(Counts(a, a + b + 1), Counts(c, c + d + 1))], [[0]], alpha=1.0)
    assert p == pytest.approx(fisher_exact([[c, d + 1], [a, b + 1]], alternative="less").pvalue)


def test_a_report_counts_only_passes_and_failures():
    unscored = [trial(outcome) for outcome in ("no_reply", "error", "needs_review")]
    (agent,) = build_report([*trials(3, 1), *unscored, *trials(0, 4, tier="t2")], k=2).agents
    assert [(cell.name, cell.rate.rate, cell.pass_k) for cell in agent.by_scenario] == [
        ("t1 adding", 0.75, 0.5),
        ("t2 adding", 0.0, 0.0),
    ]
    assert [(cell.name, cell.rate.scored) for cell in agent.by_strategy] == [
        ("multi_step_reasoning", 8),
        ("conditional_rules", 4),
    ]
    assert (agent.overall.pass_k, sum(agent.overall.rate.unscored.values())) == (0.25, 3)


def agents(passing, failing, **common):
    return [
        trial(each.outcome, f"a{number}", **common) for number, each in enumerate(trials(passing, failing))
    ]


@pytest.mark.parametrize(
    ("records", "advice", "next_tier", "is_thin", "to_settle"),
    [
        (agents(3, 0), "raise", "t2", True, 16),
        (agents(4, 1), "raise", "t2", True, None),
        (agents(1, 4), "lower", "t0", True, None),
        (agents(16, 0), "raise", "t2", False, None),
        (agents(14, 6), "keep", None, True, 60),
        (agents(15, 15), "keep", None, False, None),
        (agents(16, 0, tier="t4"), "raise", None, False, None),
        ([*agents(0, 3), trial("needs_review")], "review_first", None, True, None),
        ([trial("no_reply")], "no_evidence", None, True, None),
    ],
)
def test_calibration(records, advice, next_tier, is_thin, to_settle):
    (found,) = calibrate(records)
    assert (found.advice, found.next_tier, found.is_thin) == (advice, next_tier, is_thin)
    assert found.trials_to_settle == (to_settle and pytest.approx(to_settle, rel=0.15))


def test_one_busy_agent_does_not_outvote_the_others():
    (found,) = calibrate([*trials(50, 0), *agents(0, 2)])
    assert (found.advice, found.share, found.is_thin) == ("keep", pytest.approx(1 / 3), True)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 4)), min_size=1, max_size=3))
def test_a_share_lies_in_its_interval_however_unevenly_the_agents_were_tried(counts):
    (found,) = calibrate([each for name, own in enumerate(counts) for each in trials(*own, target=str(name))])
    assert found.interval.low <= found.share <= found.interval.high


def test_the_trials_that_are_said_to_settle_it_do():
    def calibrated(each_of_the_others):
        others = [each for name in "ab" for each in trials(0, each_of_the_others, target=name)]
        return calibrate([*trials(50, 0), *others])[0]

    needed = -(-(calibrated(1).trials_to_settle - 50) // 2)
    assert (calibrated(needed - 1).is_thin, calibrated(needed).is_thin) == (True, False)


def test_lost_verdicts_are_never_good_news(cli):
    store([*trials(40, 0, label="old"), *trials(4, 0, label="new")])
    store([trial("error", label="new") for _ in range(36)])
    compared = cli("gym", "compare", "new", "--baseline", "old")
    assert (compared.code, "4/4 (36 error)" in compared.out) == (3, True)
    advised = cli("gym", "calibrate", "--label", "new").out
    assert ("36 error" in advised, "raise" in advised) == (True, False)


def test_small_falls_in_many_scenarios_add_up():
    before, after = (
        [each for name in range(10) for each in trials(passed, 10 - passed, scenario_id=str(name))]
        for passed in (10, 7)
    )
    found = compare(before, after)
    assert (found.exit_code, {each.status for each in found.changes}) == (1, {"lower"})


def test_apply_moves_a_generated_task_one_rung_and_the_next_run_uses_it(cli):
    store([*agents(3, 0, scenario_id="stock-ledger", generator="stock-ledger"), *agents(3, 0)])
    assert "about 13 more trials" in cli("gym", "calibrate").out
    for _ in range(2):
        said = cli("gym", "calibrate", "--apply").out
        assert "Moved stock-ledger to t2, on thin evidence." in said
        assert "adding is not generated" in said
    cli("gym", "run", "--scenario", "stock-ledger", "--target", says(""))
    assert (stored()[-1].tier, stored()[-1].band, "is cancelled" in stored()[-1].task) == (
        "t2",
        (0.4, 0.6),
        True,
    )
    assert [each.rate.scored for each in calibrate(stored()) if each.is_generated] == [1]


def test_an_unchanged_average_does_not_hide_a_regression(cli):
    store([*trials(10, 0, label="old"), *trials(1, 9, scenario_id="other", label="old")])
    store([*trials(1, 9, label="new"), *trials(10, 0, scenario_id="other", label="new")])
    store([*trials(8, 2, label="noisy"), trial("no_reply", label="silent")])
    found = cli("gym", "compare", "new", "--baseline", "old")
    assert (found.code, "Significant regression in adding." in found.out) == (1, True)
    codes = [
        cli("gym", "compare", label, "--baseline", "old").code for label in ("noisy", "silent", "old", "nwe")
    ]
    assert codes == [0, 3, 2, 2]


def test_nor_does_one_agents_gain_hide_anothers_loss():
    before = [*trials(10, 0), *trials(0, 10, target="elm")]
    after = [*trials(0, 10), *trials(10, 0, target="elm")]
    assert [(each.agent, each.status) for each in compare(before, after).changes] == [
        (None, "not_lower"),
        ("ash", "regression"),
        ("elm", "not_lower"),
    ]


def test_trying_a_weak_agent_more_often_is_no_regression():
    before = [*trials(30, 0), *trials(0, 2, target="elm")]
    assert compare(before, [*trials(2, 0), *trials(0, 30, target="elm")]).exit_code == 0


def test_many_agents_with_one_trial_each_can_show_a_regression():
    assert compare(agents(10, 0), agents(2, 8)).exit_code == 1


def test_chance_alone_seldom_looks_like_a_regression():
    rng = Random(1)

    def batch():
        return [trial(rng.choice(["pass", "fail"]), scenario_id=name) for name in "abcdef" for _ in range(12)]

    assert sum(compare(batch(), batch()).exit_code for _ in range(60)) <= 3


@pytest.mark.parametrize(
    ("outcomes", "answer"),
    [
        (["ppppp"] * 4, "pass"),
        (["ppppf", *["ppppp"] * 3], "pass"),
        (["ppppf"] * 4, "inconclusive"),
        (["ppfff"] * 4, "fail"),
        (["fffff", *["ppppp"] * 3], "fail"),
        (["nnnnn", *["ppppp"] * 3], "inconclusive"),
        (["ppp"] * 4, "inconclusive"),
    ],
)
def test_the_gate(outcomes, answer):
    terms = GateTerms(threshold=0.7, scenario_ids=list("abcd"), trials=5)
    words = {"p": "pass", "f": "fail", "n": "no_reply"}
    records = [
        trial(words[letter], scenario_id=name, gate=terms)
        for name, letters in zip("abcd", outcomes, strict=True)
        for letter in letters
    ]
    assert [status.answer for status in gate_statuses(records)] == [answer]


def test_a_gate_that_nobody_could_pass_is_refused(cli):
    outcome = cli("gym", "gate", "--target", "cmd:cat", "--trials", 1)
    assert (outcome.code, "even if all pass" in outcome.err) == (2, True)
