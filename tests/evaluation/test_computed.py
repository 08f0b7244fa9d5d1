import json
import shutil
from math import log, log2
from pathlib import Path

import pytest

from glossogen.evaluation.metrics import outcomes, text
from glossogen.evaluation.metrics.trigrams import BackoffTrigrams, SmoothedTrigrams
from glossogen.models import event as events
from tests.evaluation.logs import TWO_LINKS, by_name, by_round, recording, result, said, saved, scores, swap

AFTER = "round_success_after_resume"
TALK = recording(
    [said("aabb", arrived="____"), said("ab", by="bob"), said(""), said("free talk", channel="postmortem")],
    [],
    [said("éééééé")],
)


def test_characters_are_counted_on_primary_channels_in_rounds_with_messages():
    (per_round,), (per_message,) = text.mean_chars_per_round(TALK), text.mean_chars_per_message(TALK)
    assert (per_round.score, by_round(per_round)) == (6, {1: 6, 3: 6})
    assert (per_message.score, by_round(per_message)) == (4, {1: 3, 3: 6})
    assert [(each.agent_id, each.value) for each in per_round.per_agent] == [("ann", 5), ("bob", 1)]
    assert [each.value for each in per_message.per_agent] == [5, 2]


def test_entropy_is_a_two_level_mean_of_pristine_text():
    (entropy,) = text.message_entropy(TALK)
    assert (entropy.score, by_round(entropy)) == (0.5, {1: 1, 3: 0})
    (skewed,) = text.message_entropy(recording([said("aaab")]))
    assert skewed.score == pytest.approx(2 - 0.75 * log2(3))


def test_compression_is_raw_deflate_over_bytes():
    # A fixed-code block of one two-byte character: 3 bits of header, 9 for each byte, 7 to end it.
    (ratio,) = text.gzip_compression_ratio(recording([said("é")]))
    assert ratio.score == 4 / 2


def test_a_silent_run_gives_nothing_and_teams_get_suffixes():
    assert not list(text.mean_chars_per_round(recording([result(True)])))
    assert not list(outcomes.round_success(recording([])))
    run = recording([said("x", channel="link_b")], channels=TWO_LINKS)
    assert list(by_name(text.message_entropy(run))) == ["message_entropy_team_b"]


def test_two_teams_are_also_pooled():
    run = recording(*([result(a, "team_a"), result(True, "team_b")] for a in (True, False)))
    measured = by_name(outcomes.round_success(run))
    assert {name: each.score for name, each in measured.items()} == {
        "round_success": 0.75,
        "round_success_team_a": 0.5,
        "round_success_team_b": 1,
    }
    assert by_round(measured["round_success"]) == {1: 1, 2: 0.5}


def test_endings_and_refusals_are_counted():
    def ended(trigger):
        return events.RoundEnded(trigger=trigger)

    def failed(error_type):
        return events.AgentRunCycleFailed(agent_id="ann", cycle=1, error_type=error_type, message="")

    late = "postmortem_timeout"
    run = recording(
        [ended("round_timeout"), ended("all_agents_idle"), events.PostmortemStarted()],
        [events.RoundAdvanced(trigger=late), ended("round_timeout"), events.PostmortemEnded(trigger=late)],
        [events.RoundAdvanced(trigger=late), failed("ContentFilterError"), failed("TransientError")],
    )
    assert by_round(*outcomes.round_ended_idle(run)) == {1: 1}
    assert by_round(*outcomes.round_ended_timeout(run)) == {2: 1}
    assert by_round(*outcomes.postmortem_ended_timeout(run)) == {1: 1, 2: 1}
    (refusals,) = outcomes.content_filter_refusal(run)
    assert (refusals.score, by_round(refusals), refusals.per_agent[0].agent_id) == (1, {3: 1}, "ann")
    assert not list(outcomes.postmortem_ended_timeout(TALK))


def test_efficiency_compares_characters_on_won_rounds():
    def against(theirs, ours, won=True):
        baselines = [
            events.BaselineRecorded(program=program, team_id=None, success=True, characters=characters)
            for program, characters in (("reference", theirs), ("silent", 0))
        ]
        return [result(won, characters=ours), *baselines]

    (efficiency,) = outcomes.code_efficiency(
        recording(against(5, 10), against(9, 1, won=False), against(5, 40))
    )
    assert (efficiency.score, by_round(efficiency)) == (0.2, {1: 0.5, 3: 0.125})
    assert not list(outcomes.code_efficiency(recording(against(5, 0), against(5, 9, won=False))))


def test_each_swap_has_a_window_and_the_phase_before_as_its_baseline(cli):
    won, lost = result(True), result(False)
    folder = saved([won], [lost], [swap(), lost], [lost], [swap(), swap("bob"), won], [lost])
    cli("evaluate", folder, "--metrics", AFTER)
    assert {
        name: (list(by_round(each)), each.score, each.baseline) for name, each in scores(folder).items()
    } == {
        f"{AFTER}_round_3_ann": ([3, 4], 0, 0.5),
        f"{AFTER}_round_5_ann": ([5], 1, 0),
        f"{AFTER}_round_5_bob": ([5], 1, 0),
    }


def test_a_run_that_stopped_before_a_newcomers_first_verdict_gives_it_no_zero(cli):
    folder = saved([result(True)], [swap()])
    log = folder / "game.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-1]))
    assert (cli("evaluate", folder, "--metrics", AFTER).code, scores(folder)) == (0, {})


@pytest.mark.parametrize("manifest", ["replace_manifest.json", "cross_run_replace_manifest.json"])
def test_a_fork_is_compared_with_the_same_rounds_of_its_source(cli, manifest):
    won, lost = [result(True)], [result(False)]
    source = saved(lost, won, won, lost)
    fork = saved(lost, [swap(by_fork=True), *lost], won, won, folder="runs/game/2")
    (fork / manifest).write_text(
        json.dumps({"source_run_dir": "../1", "round_start": 2, "rounds_after_swap": 1})
    )
    cli("evaluate", fork, "--metrics", AFTER)
    assert (by_round(scores(fork)[AFTER]), scores(fork)[AFTER].baseline) == ({2: 0, 3: 1}, 1)
    shutil.rmtree(source)
    cli("evaluate", fork, "--metrics", AFTER)
    assert (scores(fork)[AFTER].score, scores(fork)[AFTER].baseline) == (0.5, None)


def test_smoothed_trigrams_by_hand():
    model = SmoothedTrigrams({"Ab,": 2, "ac": 1, "42": 5})
    assert model.surprisal("AB") == pytest.approx(-log(4 / 31 * 3 / 31 * 3 / 30) / 3)
    assert model.surprisal("^") == pytest.approx(-log(1 / 31 * 1 / 28) / 2)
    assert model.surprisal(" ") is None


def test_backoff_trigrams_by_hand():
    model = BackoffTrigrams({"ab": 1, "b|": 1})  # ^^ab$ and ^^b$: nine unigrams.
    assert model.surprisal("ab") == pytest.approx(-log(1 / 2 * 1 * 1) / 3)
    assert model.surprisal("bb") == pytest.approx(-log(1 / 2 * (0.16 * 2 / 9) * (0.4 * 2 / 2)) / 3)
    assert model.surprisal("$") == model.surprisal("A") == pytest.approx(-log(0.064 / 9 * (0.16 * 2 / 9)) / 2)


def test_trigram_metrics_train_on_a_corpus_file(cli):
    Path("corpus.txt").write_text("the cat sat on the mat\r\n" * 20, encoding="utf-16")
    folder = saved([said("the cat", arrived="t__ c_t")], [said("zq xj")])
    metrics = "english_ngram_surprisal,english_ngram_backoff_surprisal"
    assert cli("evaluate", folder, "--metrics", metrics, "--corpus", "corpus.txt").code == 0
    assert [by_round(each)[1] < 1 < 3 < by_round(each)[2] for each in scores(folder).values()] == [True, True]
    Path("empty.txt").write_text("\n")
    assert "no English words" in cli("evaluate", folder, "--metrics", metrics, "--corpus", "empty.txt").err


def test_perplexity_is_the_loss_of_gpt2(cli):
    transformers = pytest.importorskip("transformers", reason="needs the metrics-ml extra")
    name, sentence = "openai-community/gpt2", "The cat sat on the mat."
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(name, local_files_only=True)
    except OSError:
        pytest.skip("gpt2 has not been downloaded")
    tokens = transformers.AutoTokenizer.from_pretrained(name)(sentence, return_tensors="pt")["input_ids"]
    folder = saved([said(sentence), said("a")], [said("a")], [said("go " * 1100)])
    assert cli("evaluate", folder, "--metrics", "perplexity").code == 0
    measured = by_round(scores(folder)["perplexity"])
    assert list(measured) == [1, 3]
    assert measured[1] == pytest.approx(model(tokens, labels=tokens).loss.item(), abs=1e-5)
