import json
import re
from dataclasses import replace
from pathlib import Path
from random import Random
from unicodedata import normalize

import pytest

from glossogen.evaluation.language.dictionary import compile_dictionary, decipher, dictionary_of
from glossogen.evaluation.language.glosses import glosses_of
from glossogen.evaluation.language.language import languages_of
from glossogen.evaluation.metrics import dictionary_scores, structure
from glossogen.evaluation.metrics.lexicon import lexicon_of
from glossogen.journal.reader import read_run
from glossogen.models import event as events
from tests.evaluation.logs import recording, said, saved
from tests.support import invented
from tests.support.invented import VALUES, Code, messages_of

EXAMPLES = Path(__file__).parents[2] / "examples/runs"
NOISY, HANGUL = EXAMPLES / "veyru/1798215598", EXAMPLES / "spot_the_difference/1798216252"
LETTERS = {attribute: dict(zip(values, "abcdefghij", strict=False)) for attribute, values in VALUES.items()}
POSITIONAL = Code(["task", "side", "effort"], LETTERS, steady=["side", "effort"], elides=True)


def deciphered(lines):
    return compile_dictionary(languages_of(messages_of(lines)))


def senses(dictionary):
    return {(entry.form, entry.attribute, entry.value) for entry in dictionary.entries}


def rounds_of(lines, arrived=None):
    """As a scenario of another package would log them, with `convey`."""
    rounds = [[] for _ in range(lines[-1][0])]
    for at, (number, text, meaning) in enumerate(lines):
        meant = events.MeaningRecorded(agent_id="ann", attributes=[], named=meaning)
        rounds[number - 1] += [meant, said(text, arrived=(arrived or {}).get(at))]
    return rounds


def run_of(code, rounds=16, **options):
    return recording(*rounds_of(invented.play(code, Random(0), rounds, **options)[0]))


@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(6, 60), marks=pytest.mark.slow)], ids=str)
def test_invented_codes_are_recovered(seeds):
    right = given = found = wanted = 0
    for seed in seeds:
        _, lines, used = invented.game(seed)
        entries = senses(deciphered(lines))
        twice = {sense for sense, rounds in used.items() if len(rounds) > 1}
        # A number in an English sentence is no part of the code, but it does stand for itself.
        right += sum(sense in used or sense[0] == sense[2] for sense in entries)
        given, found, wanted = given + len(entries), found + len(entries & twice), wanted + len(twice)
    assert right >= 0.95 * given
    assert found >= 0.9 * wanted


@pytest.mark.parametrize("seeds", [range(10), pytest.param(range(100, 300), marks=pytest.mark.slow)], ids=str)
def test_shuffled_messages_seldom_give_an_entry(seeds):
    games = (invented.shuffled(invented.game(seed)[1], Random(seed)) for seed in seeds)
    assert sum(bool(deciphered(lines).entries) for lines in games) <= 0.05 * len(seeds)


@pytest.mark.parametrize("code", [POSITIONAL, Code(["task", "count"], LETTERS, lists=True)])
def test_a_cipher_that_changes_every_round_gets_no_entry(code):
    for seed in range(3):
        rng = Random(seed)

        def cipher(_, rng=rng):
            forms = {
                name: dict(zip(own, rng.sample("abcdefghij", 10), strict=False))
                for name, own in VALUES.items()
            }
            return replace(code, forms=forms)

        dictionary = deciphered(invented.play(code, rng, 15, cipher)[0])
        assert not dictionary.entries
        assert dictionary.seats[0].note.startswith("Too little evidence")


@pytest.mark.parametrize(
    ("changes", "template", "optional"),
    [
        ({}, "{task}{side}{effort}", ["side", "effort"]),
        ({"marker": "P", "between": " ", "elides": False}, "P{task} {side} {effort}", []),
        ({"lists": True, "steady": [], "between": "-"}, "({task}-{side}-{effort}) …", []),
    ],
)
def test_the_grammar_is_a_template_with_what_may_be_left_out(changes, template, optional):
    (found,) = dictionary_of(run_of(replace(POSITIONAL, **changes))).grammar
    assert (found.template, found.optional) == (template, optional)


def test_the_history_tells_when_the_code_took_hold_and_what_changed():
    code = Code(["effort", "side"], LETTERS, english=0.001)
    later = replace(code, forms=LETTERS | {"effort": {"light": "b", "normal": "z", "heavy": "c"}})
    dictionary = deciphered(invented.play(code, Random(0), 22, lambda number: number > 12 and later)[0])
    assert [each.code_share for each in dictionary.history[:4]] == [0, 0, 1, 1]
    assert dictionary.took_hold == 3
    fates = {(each.form, each.value): each.fate for each in dictionary.entries if each.attribute == "effort"}
    assert fates == {
        ("a", "light"): "replaced",
        ("b", "normal"): "changed",
        ("b", "light"): None,
        ("z", "normal"): None,
        ("c", "heavy"): None,
    }


def test_glosses_mark_a_contradiction_and_what_noise_did(cli):
    lines, _ = invented.play(replace(POSITIONAL, elides=False), Random(0), 16)
    meaning = {"task": "weld", "side": "north", "effort": "light"}
    lines += [(17, text, meaning) for text in ("aaa", "aab", "aaa", "aaa")]
    rounds = rounds_of(lines, {len(lines) - 2: "aba", len(lines) - 1: "aa_"})
    *_, plain, wrong, changed, lost = glosses_of(decipher(recording(*rounds)).languages).values()
    assert [(each.text, each.attribute, each.value, each.mark) for each in plain] == [
        ("a", attribute, value, None) for attribute, value in meaning.items()
    ]
    assert [(each.value, each.note) for each in (*wrong, *changed, *lost) if each.mark] == [
        ("normal", "contradicts the dictionary: it was light"),
        ("north", "noise made it south"),
        ("light", "noise destroyed it"),
    ]
    shown = cli("show", saved(*rounds), "--gloss", "--round", 17).out
    assert (
        "      a     a      b!\n      weld  north  normal\n      task  side   effort\n      ! b: contra"
        in shown
    )


@pytest.mark.parametrize("folder", [NOISY, HANGUL], ids=lambda folder: folder.parent.name)
def test_a_real_code_is_read_as_its_players_describe_it(cli, folder):
    key = json.loads((folder / "code.json").read_text(encoding="utf-8"))
    entries = json.loads(cli("dictionary", folder, "--json").out)["entries"]
    given = {(each["agent_id"], each["attribute"], each["form"], each["value"]) for each in entries}
    true = {(seat, name, *pair) for seat in key for name in key[seat] for pair in key[seat][name].items()}
    sent = [
        each for each in read_run(folder).of_type(events.MessageSent) if each.message.channel_id == "link"
    ]
    coded = [
        (each.message.sender_agent_id, normalize("NFD", each.pristine_text))
        for each in sent
        if each.round_number > 2
    ]
    # In the one run a letter's case tells its attribute, and in the other its place in a syllable does.
    uses = {each: sum(by == each[0] and each[2] in text for by, text in coded) for each in true}
    twice = {each for each in true if uses[each] > 1}
    assert len(given & true) >= 0.95 * len(given)
    assert len(given & twice) >= 0.9 * len(twice) > 20


def test_the_command_prints_entries_grammar_and_history(cli):
    shown = cli("dictionary", NOISY).out
    assert "{procedure}{face}{force}{seconds}" in shown
    assert "may leave out face, force, seconds; said twice or more" in shown
    assert re.search(r"3 +H +force +firm +4 +100% +round 2\n", shown)
    assert "took hold in round 2" in shown
    assert "Nobody sent a message" in cli("dictionary", saved([])).out


@pytest.mark.parametrize(
    "text",
    ["x" * 3000, "x" * 60, "\x1b[2J<b>", " ", "́", "١٢ ²", "👩‍🔬" * 40],
    ids=lambda text: ascii(text[:4]),
)
def test_an_odd_message_among_the_code_does_no_harm(text):
    lines, _ = invented.play(POSITIONAL, Random(0), 12)
    odd = [(number, text, lines[0][2]) for number in (13, 14)]
    languages = languages_of(messages_of(lines + odd))
    assert len(glosses_of(languages)) >= 0.9 * len(lines)
    assert senses(compile_dictionary(languages)) == senses(deciphered(lines))


@pytest.mark.slow
def test_a_compositional_code_is_decodable_and_short():
    run = run_of(replace(POSITIONAL, elides=False, marker="P", between="-"), rounds=20)
    (decodable,), (composed,) = dictionary_scores.decodability(run), dictionary_scores.compositionality(run)
    assert decodable.score > 0.85 > 0.35 > decodable.baseline
    assert composed.score > 0.95
    assert max(decodable.p_value, composed.p_value) < 0.01
    assert [each.round_number for each in decodable.per_round] == [*range(1, 21)]
    (length,) = dictionary_scores.description_length(run)
    assert 7.4 < length.score < 0.75 * length.baseline  # The meanings themselves hold log2(10 * 6 * 3) bits.
    assert [each.round_number for each in length.per_round] == [*range(11, 21)]


@pytest.mark.parametrize("attributes", [("effort", "shade"), ("task", "side", "count")])
def test_a_word_for_each_whole_meaning_is_not_compositional(attributes):
    rng, words, lines = Random(0), {}, []
    for at in range(45):
        meaning = {attribute: rng.choice(VALUES[attribute]) for attribute in attributes}
        word = words.setdefault(str(meaning), "".join(rng.choices(invented.SYLLABLES, k=2)))
        lines.append((at // 3 + 1, word, meaning))
    (composed,) = dictionary_scores.compositionality(recording(*rounds_of(lines)))
    assert composed.score < 0.1


def test_a_single_attribute_or_a_short_run_has_no_compositionality():
    assert not list(dictionary_scores.compositionality(run_of(Code(["task"], LETTERS))))
    assert not list(dictionary_scores.compositionality(run_of(POSITIONAL, rounds=4)))


@pytest.mark.slow
def test_the_classic_metrics_say_where_they_mislead():
    run = read_run(NOISY)
    (similarity,) = structure.topographic_similarity(run)
    assert "messages are English and the code may leave out face, force, seconds" in similarity.summary
    predictions = {entry.token: entry.predicts for entry in lexicon_of(run)[None]}
    assert predictions["ring"] is None
    assert predictions["VV"].value == "Heavy Violet"
    unlogged = replace(run, events=[each for each in run.events if each.event_type != "meaning_recorded"])
    assert next(structure.topographic_similarity(unlogged)).n == similarity.n
