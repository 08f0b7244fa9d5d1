import io
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rich.text import Text

from glossogen.catalog.scenarios import scenario_entry_points
from glossogen.cli.shared.live_view import LiveView
from glossogen.journal.reader import read_run
from glossogen.models.event import RoundResultRecorded
from tests.support.brains import WAIT, after, is_judge, say, verdict
from tests.support.game import play
from tests.support.server import error
from tests.support.wire import Reply

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_the_main_job(cli, server):
    def talk_then_try(request):
        if is_judge(request):
            return verdict(True)
        if "stabilize_veyru" in request.tools and '"accepted"' in request.last.text:
            return Reply([("stabilize_veyru", {"action": "Next."})])
        if '"briefing"' in request.last.text or len(request.entries) == 1:
            return Reply(
                [say("x" * 40, force=True), ("stabilize_veyru", {"action": "Do it."})][
                    : len(request.tools) - 4
                ]
            )
        return Reply([WAIT])

    server.brain = talk_then_try
    command = (
        "run veyru --model claude-sonnet-4-6 --provider anthropic --runs-dir ./runs --config knobs_default"
    )
    run = cli(
        *command.split(),
        "channel_noise_level=0.1",
        "noise_replacement_mode=mask",
        "round_count=2",
        "--label",
        "pilot",
    )
    assert (run.code, run.verdicts) == (0, [True, True]), run.err
    assert any("_" in each.message.text for each in run.events("message_sent"))
    for words in ("Round 2", "(40/150)", "arrived as", "judge:", "SUCCESS", "tokens, $"):
        assert words in run.err
    for words in ("reference programs", "silent programs", f"glossogen show {run.folder}"):
        assert words in run.out
    assert json.loads((run.folder / "labels.json").read_text()) == ["pilot"]
    assert str(Path.cwd()) not in run.log.read_text()
    scored = cli(
        "evaluate", "veyru", "--run-dir", run.folder, "--metrics", "round_success,mean_chars_per_message"
    )
    report = json.loads((run.folder / "veyru_report.json").read_text())
    assert (scored.code, [each["score"] for each in report["measurements"]]) == (0, [1, 40])


def test_with_no_model_the_reference_team_plays_and_the_baselines_are_real_runs(cli):
    arguments = "run", "spillway_release", "--config", "knobs_default", "channel_noise_level=0.2"
    assert "built-in reference team (programs, not models)" in cli(*arguments).out
    reference, robust, silent = (
        cli(*arguments, "--provider", "builtin", "--model", team, "--json").json["teams"][0]
        for team in ("reference", "robust", "silent")
    )
    assert (
        reference["baselines"]
        == silent["baselines"]
        == robust["baselines"]
        == {"reference": reference["score"], "robust": robust["score"], "silent": silent["score"]}
    )
    assert reference["score"] != silent["score"]


def test_help_lists_the_scenarios_and_loads_nothing_heavy():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import glossogen.__main__"
    shown = subprocess.run(
        [sys.executable, "-c", code, "run", "--help"], capture_output=True, text=True, check=True
    )
    words = set(shown.stdout.split())
    assert words >= set(scenario_entry_points())
    assert words.isdisjoint({"glossogen.models.event", "jinja2", "httpx2", "scipy", "rich"})


@pytest.mark.slow
def test_a_command_that_prints_json_loads_nothing_that_it_does_not_use():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import glossogen.__main__"

    def loaded_by(command):
        words = [sys.executable, "-c", code, *command.split(), "--json"]
        return set(subprocess.run(words, capture_output=True, text=True, check=True).stdout.split())

    assert "rich" not in loaded_by("run prisoners_dilemma --config knobs_default round_count=1")
    loaded_by("runs")  # It builds the index.
    assert loaded_by("analyze").isdisjoint({"rich", "asyncio", "jinja2", "scipy.stats"})


def test_scenarios(cli):
    assert [each["name"] for each in cli("scenarios", "--json").json] == list(scenario_entry_points())
    described = cli("scenarios", "veyru").out
    for words in (
        "field_observer",
        "stabilize_veyru",
        "knobs_intern",
        "intern_join_round=3",
        "channel_noise_level",
    ):
        assert words in described
    schema = cli("scenarios", "veyru", "--schema").json
    assert schema["properties"]["channel_noise_level"]["maximum"] == 1
    assert schema["additionalProperties"] is False


def test_what_an_agent_writes_stays_text(run_with_model, cli):
    hostile = "\x1b[2J[bold]x[/bold]\r\n  SUCCESS forged"
    run = run_with_model(after([Reply([say(hostile, force=True)])]))
    for shown in (run.err, cli("show", run.folder).out, cli("show", run.folder, "--full").out):
        assert "\\x1b[2J[bold]x[/bold]\\r\n" in shown
        assert "\n  SUCCESS forged" not in shown


def test_show(cli):
    run = cli("run", "veyru", "--config", "knobs_default", "round_count=2")
    moved = shutil.move(run.folder, "renamed")
    assert "Round 1" in cli("show", moved).out
    second = cli("show", moved, "--round", 2, "--full").out
    assert ("\nRound 1\n" in second, "veyru_case_started" in second, "Briefing for" in second) == (
        False,
        True,
        True,
    )
    assert (
        cli("show", moved, "--round", 3).code == cli("show", "runs").code == cli("show", "nowhere").code == 2
    )


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_narrow_terminal_breaks_no_name_and_no_word(cli, monkeypatch):
    run = cli("run", "veyru", "--config", "knobs_default", "round_count=1")
    for command in (["show", run.folder], ["scenarios", "veyru"]):
        words = cli(*command).out.split()
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", "80")
            patch.setenv("TERM", "xterm")
            patch.setattr(sys, "stdout", terminal := Terminal())
            cli(*command)
        shown = Text.from_ansi(terminal.getvalue()).plain
        assert sorted(shown.split()) == sorted(words)
        assert command[0] != "show" or max(map(len, shown.splitlines())) <= 80


def test_the_suggested_run_with_a_model_keeps_the_knobs(cli, server):
    Path("study").mkdir()
    Path("study/mine.yaml").write_text("extends: knobs_default\nseed: 7")
    run = cli("run", "prisoners_dilemma", "--config", "study/mine.yaml", "round_count=2")
    knobs = cli(*shlex.split(run.out.splitlines()[-1])[1:], "--dry-run", "--json").json["knobs"]
    assert knobs == run.recording.started.scenario_config


def test_ctrl_c_before_the_first_event_leaves_nothing_to_resume(cli, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    new = "run", "prisoners_dilemma", "--config", "knobs_default", "round_count=2"
    source = cli(*new)
    monkeypatch.setattr("glossogen.cli.shared.terminal_run.LiveView", interrupt)
    for command in (new, ("resume-at-round", "--source-run-dir", source.folder, "--round-start", 2)):
        stopped = cli(*command)
        assert (stopped.code, "--resume" in stopped.err) == (130, False)
    assert "--resume" in cli("run", "--resume", source.folder, "round_count=3").err
    assert list(source.folder.parent.iterdir()) == [source.folder]


def test_a_pause_suggests_compaction_only_where_it_is_allowed(run_with_model):
    for scenario, allowed in (("prisoners_dilemma", True), ("signal_game", False)):
        run = run_with_model(lambda request: error(400, "prompt is too long"), scenario=scenario)
        assert (run.code, "compaction.enabled=true" in run.err) == (3, allowed)


def test_a_run_goes_on_when_nobody_can_read_its_progress(cli, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", Closed())
        run = cli("run", "prisoners_dilemma", "--config", "knobs_default", "round_count=1", "--json")
    assert (run.code, run.json["status"]) == (0, "scenario_complete")


def test_a_terminal_gets_a_status_line(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    with LiveView([]) as view:
        for event in play("container_yard_stacking", round_count=1):
            view.show(event)
    for words in ("Round 1/1", "won 1/1", "budget █", "0 tokens"):
        assert words in terminal.getvalue()


def test_a_log_of_format_one_stays_readable(cli):
    folder = shutil.copytree(FIXTURES / "format_1", "frozen")
    run = read_run(Path(folder))
    assert (len(run.events), run.status) == (
        len((Path(folder) / "veyru.jsonl").read_bytes().splitlines()),
        "scenario_complete",
    )
    shown = cli("show", folder, "--json").json
    assert (shown["teams"][0]["score"]["successes"], shown["swaps"][0]["round_number"]) == (1, 3)
    assert [each.success for each in run.of_type(RoundResultRecorded)] == [True] * 3
    assert (shown["model_calls"], shown["usage"]["output_tokens"]) == (7, 140)
    assert cli("show", folder, "--full").code == cli("audit", folder).code == 0
    export = "export-thread", "--run-dir", folder, "--agent-id", "field_observer"
    assert (cli(*export).code, cli(*export, "--out", "no/such/folder.json").code) == (0, 2)
    assert cli("evaluate", "--run-dir", folder, "--metrics", "round_success").code == 0
    report = json.loads((Path(folder) / "veyru_report.json").read_text())
    assert {each["metric_name"]: each["score"] for each in report["measurements"]} == {
        "round_success": 1,
        "mean_chars_per_round": 23,
    }


def test_a_log_of_a_newer_format_is_refused_by_name(cli):
    run = cli("run", "prisoners_dilemma", "--config", "knobs_default")
    run.log.write_text(run.log.read_text().replace('"format_version":1', '"format_version":2'))
    assert "format 2" in cli("show", run.folder).err


@pytest.mark.parametrize(
    ("planted", "fault"),
    [
        ("injection_delivered", "the briefing of stabilization_engineer_b"),
        ("message_sent", "of link_b, which it may not read"),
    ],
)
def test_the_audit_finds_text_meant_for_another_seat(planted, fault, cli):
    run = cli(
        "run",
        "veyru",
        "--config",
        "knobs_default",
        "two_teams=true",
        "round_count=1",
        "postmortem_disabled_at_start=true",
    )
    assert cli("audit", run.folder).code == 0
    events = [json.loads(line) for line in run.log.read_text().splitlines()]
    foreign = next(
        each for each in events if each["event_type"] == planted and "engineer_b" in json.dumps(each)
    )
    victim = [
        each
        for each in events
        if each["event_type"] == "tool_result_received" and each["agent_id"] == "observer_a"
    ][-1]
    message = foreign.get("message")
    leak = (
        {"sender": message["sender_display_name"], "text": message["text"]}
        if message
        else f"Psst. {foreign['text']}"
    )
    victim["result"] = json.dumps({"extra": [leak]})
    run.log.write_text("".join(json.dumps(each) + "\n" for each in events))
    audited = cli("audit", run.folder)
    assert audited.code == 1
    assert f"line {victim['seq'] + 1}, round 1: observer_a was sent" in audited.out
    assert fault in audited.out
