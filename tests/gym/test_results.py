import csv
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from glossogen.gym.results import Results
from tests.gym.support import RIGHT, glossogen, python, says, scenario, store, stored, trial, written

FIXTURES = Path(__file__).parent / "fixtures"
CSV = Path("results/calibration.csv")


def rows():
    with CSV.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def run(cli, *more):
    return cli("gym", "run", "--scenario", written(), *more)


def test_concurrent_runners_leave_one_whole_row_a_trial():
    batches = [[trial(target=f"agent{number}", reason="x" * 9000) for _ in range(10)] for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(store, batches))
    assert [row["trial_id"] for row in rows()] == [each.trial_id for each in stored()]
    assert len(rows()) == 60


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", "\r\n=1", "a;=1", 'a, "b"\nc'])
def test_no_cell_is_a_formula_or_breaks_its_line(text):
    store([trial(reason=text, label=text, reply=text)])
    (row,) = rows()
    assert not any(part.startswith(tuple("=+-@\t\r")) for cell in row.values() for part in cell.split(";"))
    assert (len(CSV.read_text().splitlines()), stored()[0].reply) == (2, text)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_loses_no_finished_trial(cli, how):
    arguments = "--scenario", written(), "--target", says(RIGHT), "--trials", "100000", "--junit", "out.xml"
    with glossogen("gym", "run", *arguments) as runner:
        shown = [runner.stderr.readline() for _ in range(4)]
        runner.send_signal(how)
        shown += runner.stderr.readlines()
        runner.wait()
    finished = sum(line.startswith("[") for line in shown)
    assert sum(each.outcome == "pass" for each in stored()) >= finished >= 3
    if how == signal.SIGINT:
        assert (runner.returncode, "trials are kept" in shown[-1]) == (130, True)
        assert len(ElementTree.parse("out.xml").findall(".//testcase")) == len(stored())
    run(cli, "--target", says(RIGHT))
    assert len(rows()) == len(stored())


def test_a_torn_line_and_a_missing_row_are_mended(cli):
    store([trial(), trial()])
    CSV.write_text("".join(CSV.read_text().splitlines(keepends=True)[:-1]))
    with Path("results/trials.jsonl").open("a") as log:
        log.write('{"format_version": 1, "tri')
    assert len(stored()) == 2
    run(cli, "--target", says(RIGHT))
    assert len(rows()) == len(stored()) == 3


def test_another_tools_csv_is_kept(cli):
    CSV.parent.mkdir()
    CSV.write_text("scenario,agent,passed\nold,scout,1\n")
    assert "calibration-earlier-1.csv" in run(cli, "--target", says(RIGHT)).err
    assert "old,scout,1" in Path("results/calibration-earlier-1.csv").read_text()
    assert len(rows()) == 1


def test_json_junit_and_the_terminal_hold_an_agents_text_as_text(cli):
    nasty = says('{"sum": "</failure>\x1b[2J"}\x07', name="nasty")
    targets = "--target", says(RIGHT), "--target", nasty, "--target", python("raise SystemExit(1)")
    outcome = run(cli, *targets, "--junit", "ci/gym.xml", "--json")
    assert (outcome.code, outcome.json["exit_code"]) == (1, 1)
    assert outcome.json["outcomes"] == {"pass": 1, "fail": 1, "no_reply": 0, "error": 1, "needs_review": 0}
    root = ElementTree.parse("ci/gym.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "</failure>" in root.find(".//failure").get("message")
    failed = next(each for each in stored() if each.outcome == "fail")
    assert "\x1b" not in outcome.err + cli("gym", "review", failed.trial_id).out


def test_a_person_settles_what_needs_review(cli, monkeypatch):
    file = written(scenario(type="semantic", expected_output="Two and three make five."))
    assert cli("gym", "run", "--scenario", file, "--target", says("It is five."), "--trials", 3).code == 3
    first = stored()[0].trial_id
    assert "It is five." in cli("gym", "review").out
    assert cli("gym", "review", first, "pass", "--note", "Same meaning.").code == 0
    answers = iter(["what?", "s", "f"])
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    cli("gym", "review")
    assert [(row["outcome"], row["reviewed"]) for row in rows()] == [
        ("pass", "True"),
        ("needs_review", "False"),
        ("fail", "True"),
    ]
    assert stored()[0].review.outcome_before == "needs_review"
    run(cli, "--target", "cmd:sleep 5", "--wait", 0.01)
    assert "has no reply to review" in cli("gym", "review", stored()[-1].trial_id, "pass").err


def test_results_of_format_1_stay_readable_and_newer_ones_are_refused(cli):
    shutil.copytree(FIXTURES / "results-format-1", "results")
    assert [(each.scenario_id, each.outcome) for each in stored()] == [
        ("adding", "pass"),
        ("stock-ledger", "fail"),
        ("conflicting-handover", "pass"),
    ]
    assert Results(Path("results")).rungs() == {"stock-ledger": "t0"}
    assert cli("gym", "report").code == run(cli, "--target", says(RIGHT)).code == 0
    assert (len(rows()), list(Path("results").glob("*earlier*"))) == (4, [])
    store([trial(format_version=2)])
    assert "trials.jsonl:6: results format 2 needs a newer glossogen" in cli("gym", "report").err


@pytest.mark.parametrize(
    "saved",
    [
        lambda content: content.rstrip(),
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n").rstrip(),
        lambda content: content.replace(b"\n", b"\r"),
    ],
)
def test_a_record_saved_by_an_editor_loses_no_trial(saved):
    store(before := [trial(), trial()])
    log = Path("results/trials.jsonl")
    log.write_bytes(saved(log.read_bytes()))
    assert stored() == before
    store([added := trial()])
    assert stored() == [*before, added]


def test_a_csv_that_cannot_be_written_for_a_while_stops_no_batch(cli):
    blocker = f"cmd:sh -c 'rm -r {CSV}; mkdir {CSV}; cat answer'"
    Path("answer").write_text(RIGHT)
    outcome = run(cli, "--target", blocker, "--trials", 2)
    assert (outcome.code, len(stored()), "rows that the CSV lacks" in outcome.err) == (0, 2, True)
    CSV.rmdir()
    run(cli, "--target", says(RIGHT))
    assert len(rows()) == 3


def test_a_csv_saved_by_a_spreadsheet_during_a_batch_is_kept_and_written_afresh(cli):
    Path("answer").write_text(RIGHT)
    outcome = run(cli, "--target", f"cmd:sh -c 'tr , : < {CSV} > saved; mv saved {CSV}; cat answer'")
    assert ("calibration-earlier-1.csv" in outcome.err, [row["outcome"] for row in rows()]) == (
        True,
        ["pass"],
    )


def test_rungs_are_read_as_leniently_as_any_file_that_people_edit(cli):
    rungs = Path(written({}, "results/rungs.json"))
    rungs.write_text('{"rungs": {"vote-tally": "t3",},}  // by hand', encoding="utf-16")
    assert "t3 vote-tally" in cli("gym", "scenarios", "vote-tally").out
    rungs.write_text('{"rungs": {"vote-tally": "t7"}}')
    assert "rungs.json:1: rungs.vote-tally is 't7'" in cli("gym", "scenarios").err
