import pytest

from glossogen.evaluation.report import EvaluationReport
from glossogen.evaluation.scenario_evaluation_runner import MetricsFailed
from glossogen.testing import (
    ScriptExhausted,
    SmokeKnobs,
    SmokeScenario,
    isolated_run,
    probe_options,
    run_rounds,
    run_scenario,
    score_metrics,
)


@pytest.fixture
async def run(tmp_path):
    return await run_scenario(SmokeScenario(SmokeKnobs()), 2, tmp_path)


async def test_scores_are_merged_into_the_real_report(run):
    await score_metrics(run=run, metric_names=["round_success"])
    scored = await score_metrics(run=run, metric_names=["mean_chars_per_message"])
    assert scored.names() == ["round_success", "mean_chars_per_message"]
    assert scored.measurement(metric_name="mean_chars_per_message").score == len("hi 1")
    assert EvaluationReport.model_validate_json(scored.report_path.read_bytes()) == scored.report
    assert scored.judge.calls == []
    with pytest.raises(AssertionError, match="Did you mean 'round_success'"):
        scored.measurement(metric_name="round_succes")


async def test_a_judge_with_no_answer_left_fails_the_metric(run):
    with pytest.raises(MetricsFailed, match="no response left for call 1") as failed:
        await score_metrics(run=run, metric_names=["neologism"])
    assert isinstance(failed.value.failures["neologism"], ScriptExhausted)


async def test_an_isolated_run_keeps_its_report_to_itself(run, tmp_path):
    await score_metrics(run=isolated_run(run=run, tmp_path=tmp_path), metric_names=["round_success"])
    assert not (await score_metrics(run=run, metric_names=["message_entropy"])).has(
        metric_name="round_success"
    )


async def test_probes_get_the_given_answers(tmp_path):
    scored = await score_metrics(
        run=await run_rounds("spot_the_difference", "knobs_single_team", 1, {}, tmp_path),
        metric_names=["protocol_probe", "protocol_probe_replica_self_similarity"],
        probe_answers=["ab", "ax"] * 50,
        options=probe_options(replicas=2),
    )
    assert scored.measurement(metric_name="protocol_probe_replica_self_similarity").score == 0.5
