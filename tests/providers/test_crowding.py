"""A reply counts as queued when it is slow in company, and never for its length alone."""

from hypothesis import given
from hypothesis import strategies as st

from glossogen.providers.crowding import Crowding


def slowed_by(crowding, seconds, tokens, others=9):
    crowding.sent("one", others)
    return crowding.ended("one", seconds, tokens)


@given(st.floats(0, 5), st.floats(0.001, 1), st.lists(st.integers(1, 2000), max_size=20))
def test_a_server_with_no_queue_slows_no_reply(fixed_seconds, seconds_a_token, lengths):
    crowding = Crowding()
    assert not any(slowed_by(crowding, fixed_seconds + seconds_a_token * each, each) for each in lengths)


def test_a_reply_of_any_length_can_be_found_slow():
    crowding = Crowding()
    slowed_by(crowding, 1, 50)
    assert [slowed_by(crowding, 8, tokens) for tokens in (10, 50, 200, 400)] == [9, 9, 9, 0]


def test_the_first_request_is_slowed_by_later_ones_that_overtake_it():
    crowding = Crowding()
    crowding.sent("first", 0)
    slowed_by(crowding, 1, 50, others=7)
    assert crowding.ended("first", 8, 50) == 7


@given(st.lists(st.integers(0, 9), min_size=1, max_size=20))
def test_a_request_counts_the_largest_crowd_since_it_was_sent(crowds):
    crowding = Crowding()
    slowed_by(crowding, 1, 50, others=99)
    for place, others in enumerate(crowds):
        crowding.sent(str(place), others)
    places = range(len(crowds))
    assert [crowding.ended(str(place), 8, 50) for place in places] == [max(crowds[at:]) for at in places]
