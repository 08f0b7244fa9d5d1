"""Testing a scenario with scripted seats: see docs/testing-a-scenario.md. Nothing here imports pytest."""

from glossogen.testing.assertions import (
    assert_agents_chatted_every_round,
    assert_no_agent_crashed,
    assert_postmortem_never_ran,
    assert_postmortem_ran,
    assert_round_loop_completed,
    assert_scenario_is_registered,
)
from glossogen.testing.metric_harness import (
    NO_OPTIONS,
    MetricRun,
    ScoredRun,
    isolated_run,
    ontology_options,
    probe_options,
    score_metrics,
)
from glossogen.testing.result import SimulationResult
from glossogen.testing.scripts import (
    SayTurn,
    ScriptedTurn,
    ToolTurn,
    always_timed_out,
    chat_script,
    never_times_out,
)
from glossogen.testing.simulation import (
    build_scenario,
    fast_round_overrides,
    run_rounds,
    run_scenario,
    run_simulation,
)
from glossogen.testing.smoke_scenario import SmokeKnobs, SmokeScenario
from glossogen.testing.stub_judge import RecordedCall, ScriptExhausted, StubLLMProvider

__all__ = [
    "NO_OPTIONS",
    "MetricRun",
    "RecordedCall",
    "SayTurn",
    "ScoredRun",
    "ScriptExhausted",
    "ScriptedTurn",
    "SimulationResult",
    "SmokeKnobs",
    "SmokeScenario",
    "StubLLMProvider",
    "ToolTurn",
    "always_timed_out",
    "assert_agents_chatted_every_round",
    "assert_no_agent_crashed",
    "assert_postmortem_never_ran",
    "assert_postmortem_ran",
    "assert_round_loop_completed",
    "assert_scenario_is_registered",
    "build_scenario",
    "chat_script",
    "fast_round_overrides",
    "isolated_run",
    "never_times_out",
    "ontology_options",
    "probe_options",
    "run_rounds",
    "run_scenario",
    "run_simulation",
    "score_metrics",
]
