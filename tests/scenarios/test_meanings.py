import pytest

from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.language.corpus import corpus_of
from glossogen.evaluation.language.dictionary import dictionary_of
from glossogen.models.event import MeaningRecorded, SimulationStarted
from glossogen.models.recording import Recording
from glossogen.models.values import ChannelInfo
from glossogen.scenarios.veyru.cases import MOTIFS
from tests.evaluation.logs import recording, said
from tests.support.game import WAIT, Game, build, of_type, play

LINKS = ["link", "link_a", "link_b", "bay", "radio", "ops", "public_ops", "workspace"]


def recorded(name, events):
    links = [ChannelInfo(channel_id=each, team_id=None) for each in LINKS]
    log = [SimulationStarted(scenario_name=name, scenario_config={}, primary_channels=links), *events]
    return Recording([event.model_copy(update={"seq": seq}) for seq, event in enumerate(log)])


@pytest.mark.parametrize("name", sorted(scenario_entry_points()))
def test_every_seat_that_can_speak_has_named_attributes(name):
    events = play(name, round_count=2, **({"easy_round_numbers": []} if name == "veyru" else {}))
    seats = {each.agent_id for each in of_type(events, "agent_registered")} - {"unauthorized_observer"}
    spoken = [said("hello", by=seat).model_copy(update={"round_number": 2}) for seat in seats]
    unlogged = [event for event in events if event.event_type != "meaning_recorded"]
    corpus = corpus_of(recorded(name, unlogged + spoken))
    assert corpus.problem is None
    assert {each.agent_id for each in corpus.messages if each.text == "hello" and each.facts} == seats


def test_each_team_has_the_meaning_of_the_stage_that_it_has_reached():
    events = play("veyru", preset="knobs_two_team_swap", channel_noise_level=0.1, easy_round_numbers=[])
    messages = [each for each in corpus_of(recorded("veyru", events)).messages if "observer" in each.agent_id]
    # The reference observer sends the motif's place in the bank.
    assert len({each.agent_id for each in messages}) == 2
    assert [each.values("motif") for each in messages] == [
        [MOTIFS[int(each.text, 36)].name] for each in messages
    ]


def test_convey_takes_a_mapping_and_logs_a_sequence_as_it_always_has():
    game = Game(build("veyru"))
    game.scenario.table.convey("ann", {"colour": "red", "boxes": [{"slot": 3}], "open": True})
    game.call("field_observer", WAIT)
    *ordered, named = of_type(game.log, "meaning_recorded")
    assert "named" not in ordered[0].model_dump_json()
    read_back = MeaningRecorded.model_validate_json(named.model_dump_json())
    (message,) = corpus_of(recording([read_back, said("r3")])).messages
    assert message.facts == {"": [{"colour": "red", "open": "yes"}], "boxes": [{"slot": "3"}]}
    assert named.attributes[0] == "red"


def test_a_hook_that_fails_is_named_in_place_of_the_dictionary():
    events = [event for event in play("veyru", round_count=1) if event.event_type != "meaning_recorded"]
    (case,) = of_type(events, "veyru_case_started")
    events[events.index(case)] = case.model_copy(update={"stellar_reading": None})
    assert "could not be read: AttributeError" in dictionary_of(recorded("veyru", events)).seats[0].note


@pytest.mark.parametrize("name", sorted(scenario_entry_points()))
def test_a_scenario_whose_meanings_the_index_skips_has_only_lists(name):
    run, scenario = recorded(name, play(name, round_count=2)), load_scenario(name)
    values = [value for meaning in scenario.meanings(run.round(2)) for value in meaning.attributes.values()]
    assert scenario.meanings_are_lists == (bool(values) and all(isinstance(each, list) for each in values))


def test_a_subclass_with_meanings_of_its_own_is_not_skipped():
    yard = load_scenario("container_yard_stacking")
    assert type("Same", (yard,), {}).meanings_are_lists
    assert not type("Other", (yard,), {"meanings": staticmethod(lambda played: ())}).meanings_are_lists
