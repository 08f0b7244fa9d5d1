from collections import Counter, namedtuple
from random import Random

import pytest

from glossogen.authoring.codebook import decode, encode
from glossogen.authoring.incidents import count_warnings, draw_incidents

Incident = namedtuple("Incident", ["priority", "name"])
BANK = [Incident(3, "a"), Incident(1, "b"), Incident(3, "c"), Incident(2, "d"), Incident(5, "e")]


@pytest.mark.parametrize(
    ("low", "high", "shares"),
    [
        (1, 9, {1: 0.4, 2: 0.35, 3: 0.25}),
        (2, 3, {2: 40 / 75, 3: 35 / 75}),
        (4, 6, {4: 0.4, 5: 0.6}),
        (9, 9, {5: 1}),
    ],
)
def test_counts_follow_their_weights_and_incidents_their_priority(low, high, shares):
    rng = Random(0)
    draws = [draw_incidents(rng, BANK, low, high, round_number=4) for _ in range(2000)]
    counts = Counter(map(len, draws))
    assert {count: times / 2000 for count, times in counts.items()} == pytest.approx(shares, abs=0.03)
    assert all(drawn == sorted(set(drawn)) for drawn in draws)


def test_five_fixed_rounds_have_one_urgent_incident():
    draws = {number: draw_incidents(Random(number), BANK, 3, 3, number) for number in range(1, 30)}
    easy = {number: drawn[0].priority for number, drawn in draws.items() if len(drawn) == 1}
    assert (list(easy), set(easy.values())) == ([1, 2, 3, 6, 13], {1, 2})


def test_an_unreachable_maximum_draws_a_warning():
    assert not list(count_warnings("n", 1, 3, bank_size=5))
    assert "at most 3, n_min + 2" in next(count_warnings("n", 1, 4, bank_size=5))
    assert "at most 5, the size of the bank" in next(count_warnings("n", 4, 6, bank_size=5))


def test_a_symbol_is_read_back_or_else_guessed():
    rng = Random(0)
    assert [decode(symbol, BANK, rng) for symbol in encode(BANK, BANK)] == BANK
    for damaged in ("", "_", "z"):
        assert {decode(damaged, BANK, rng) for _ in range(50)} == set(BANK)
