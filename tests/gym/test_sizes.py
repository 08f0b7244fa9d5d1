import json
import re
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest

from glossogen.gym.families.family import FIRST_SIZE_OF_RUNG
from glossogen.gym.families.registry import BUILT_IN, load_family
from glossogen.gym.library import load_scenarios
from glossogen.gym.samples.generated_tasks import keep_stock
from glossogen.gym.samples.residents import SampleResident
from glossogen.gym.skill import half_sizes
from glossogen.gym.staircase import Staircase
from glossogen.gym.tiers import TIERS, band_of
from glossogen.gym.verify.json_values import find_answer
from tests.gym.support import MODEL, newer, says, stored, trial, trials, written
from tests.support.wire import Reply

FAMILIES = load_scenarios(BUILT_IN)
SEARCH = "gym", "calibrate", "--search", "--scenario", "stock-ledger", "--seed", 1


def test_the_released_cases_are_drawn_as_before():
    def fingerprint(family):
        cases = [family.at_rung(tier).drawn(seed) for tier in TIERS for seed in range(20)]
        return sha256(repr([(each.task, each.verification.expected_output) for each in cases]).encode())

    assert {each.digest: fingerprint(each).hexdigest()[:12] for each in FAMILIES} == {
        "sha256-f678534db423": "06027441acf2",
        "sha256-69db71cf5609": "f12bae06de65",
        "sha256-bd716963b939": "a2368ddfabb2",
    }


@pytest.mark.parametrize("family", FAMILIES, ids=lambda each: each.id)
async def test_a_sized_answer_follows_from_the_text_and_needs_the_newest_rule(family):
    async def answer(case, constraints_read):
        return find_answer(
            await SampleResident("reader", "", constraints_read, 0.0).ask("", case.task, 1, [])
        )

    for rules, size in [*enumerate(FIRST_SIZE_OF_RUNG, 1), (8, 150)]:
        for seed in range(4):
            case = family.at_rung("t0", size).drawn(seed)
            assert len(case.constraints) == rules
            assert await answer(case, None) == case.verification.expected_output
            assert rules == 1 or await answer(case, rules - 1) != case.verification.expected_output


@pytest.mark.parametrize(
    "rate_at",
    [lambda size: 0.5 ** (size / 30), lambda size: 1 / (1 + (size / 200) ** 3)],
    ids=["slips", "steady"],
)
def test_the_staircase_lands_an_agent_of_known_skill_in_each_band(rate_at):
    staircase, rng = Staircase(["ash"]), Random(0)
    for probe in staircase.probes():
        staircase.observe("ash", probe.size, passed=rng.random() < rate_at(probe.size))
    for landing in staircase.landings():
        low, high = band_of(landing.tier)
        assert (landing.is_found, low <= rate_at(landing.size) <= high, landing.trials < 60) == (True,) * 3


def test_a_50_percent_size_is_a_bound_until_the_agent_has_both_passed_and_failed():
    (never_fails,) = half_sizes([*trials(20, 0, size=100), trial("error", size=900)])
    assert (never_fails.size, never_fails.high, never_fails.rate.unscored) == (None, None, {"error": 1})
    (found,) = half_sizes([*trials(18, 2, size=20), *trials(10, 10, size=60), *trials(2, 18, size=180)])
    assert 35 < found.low < 60 < found.high < 100 < never_fails.low


def right_up_to(limit):
    def brain(request):
        size = len(re.findall(r"^\d+\. ", request.last.text, re.MULTILINE))
        is_right = Random(request.last.text).random() < 1 / (1 + (size / limit) ** 2)
        return Reply(text=json.dumps(keep_stock(request.last.text) if is_right else {}))

    return brain


@pytest.mark.slow
def test_a_search_stops_at_the_cap_goes_on_from_there_and_later_runs_use_its_sizes(cli, server):
    server.brain = right_up_to(25)
    capped = cli(*SEARCH, "--target", MODEL, "--max-tokens", 3000, "--json")
    assert (capped.code, "--max-tokens" in capped.json["stopped_because"]) == (3, True)
    paid = len(server.requests)
    found = cli(*SEARCH, "--target", MODEL, "--json")
    (sizing,) = found.json["sizings"]
    sizes = [each["size"] for each in sizing["landings"]]
    assert (found.code, sizing["earlier_trials"], sizes) == (0, paid, sorted(set(sizes)))

    cli("gym", "run", "--scenario", "stock-ledger", "--target", says(""), "--rung", "t3")
    assert (stored()[-1].size, stored()[-1].band) == (sizes[3], (0.2, 0.4))
    model, _ = cli("gym", "report", "--json").json["agents"]
    assert model["half_sizes"][0]["low"] < 25 < model["half_sizes"][0]["high"]
    assert model["overall"]["rate"]["scored"] == 0


def test_a_search_does_not_take_lost_verdicts_for_failures(cli, server):
    server.brain = lambda request: Reply(text="{", finish="length")
    found = cli(*SEARCH, "--target", MODEL)
    assert (found.code, len(server.requests), "LLM_MAX_TOKENS" in found.err) == (3, 3, True)
    assert not Path("results/rungs.json").exists()


def test_a_search_can_be_estimated(cli, server):
    found = cli(*SEARCH, "--target", MODEL, "--dry-run", "--json")
    assert (found.json["estimate"]["high"]["calls"], server.requests, Path("results").exists()) == (
        295,
        [],
        False,
    )


def test_an_outside_package_adds_a_family(cli, monkeypatch):
    Path("sums-1.dist-info").mkdir()
    Path("sums-1.dist-info/METADATA").write_text("Name: sums\n")
    Path("sums-1.dist-info/entry_points.txt").write_text("[glossogen.gym_families]\nsums = gym_sums:draw\n")
    (code,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/gym-sizes.md").read_text(), re.S
    )
    Path("gym_sums.py").write_text(code)
    monkeypatch.syspath_prepend(Path.cwd())
    file = written(newer(criteria=[]) | {"generator": "sums", "size": 3})
    assert cli("gym", "validate", file).out == "adding: ok\n"
    assert cli("gym", "run", "--scenario", file, "--target", says('{"sum": 0}'), "--size", 7).code == 1
    assert (stored()[0].size, len(re.findall(r"\d{3}", stored()[0].task))) == (7, 7)
    assert "needs a size" in cli("gym", "validate", written(newer(criteria=[]) | {"generator": "sums"})).out
    load_family.cache_clear()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "--scenario", "stock-ledger", "--size", 2001], "2000"),
        (["run", "--scenario", "status-report", "--size", 5], "none of these scenarios is generated"),
        (["calibrate", "--search", "--scenario", "status-report"], "none of these scenarios is generated"),
        (["calibrate"], "--target is for --search"),
    ],
)
def test_bad_arguments_start_nothing(cli, arguments, said):
    outcome = cli("gym", *arguments, "--target", "cmd:cat")
    assert (outcome.code, said in outcome.err, Path("results").exists()) == (2, True, False), outcome.err
