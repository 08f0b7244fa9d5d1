"""What a page says of runs, forks, sweeps and the gym is so."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import glossogen
from glossogen.gym.results import Results
from glossogen.gym.review import review_queue
from glossogen.gym.trial import GateTerms, Profile
from glossogen.journal.reader import read_run
from glossogen.models.event import RunForked
from glossogen.support.text import dollars
from tests.server.support import API, damage, tags_in
from tests.support.brains import WAIT, say, this_round
from tests.support.wire import Reply


def links_in(page, start):
    return [each["href"] for _, each in tags_in(page) if each.get("href", "").startswith(start)]


def listed(web, address):
    return [
        each["value"]
        for _, each in tags_in(web.get(address).text)
        if each.get("type") == "checkbox" and each.get("name") == "run_id"
    ]


@pytest.mark.parametrize("is_from_an_older_release", [False, True])
def test_scores_from_before_an_extension_are_marked_stale(runs, web, cli, is_from_an_older_release):
    folder, measure = Path("runs", runs.clean), ("analyze", "--measure", "round_ended_idle")
    evaluate = "evaluate", "veyru", "--run-dir", folder, "--metrics", "round_ended_idle"

    def is_stale():
        return [
            ">stale<" in web.get(f"/runs/{runs.clean}").text,
            "is stale in 1 run" in " ".join(cli(*measure).out.split()),
        ]

    cli(*evaluate)
    assert is_stale() == [False, False]
    if is_from_an_older_release:
        report = json.loads((path := folder / "veyru_report.json").read_text())
        del report["replies_measured"]
        path.write_text(json.dumps(report))
        os.utime(path, (path.stat().st_mtime - 60,) * 2)
    cli("run", "--resume", folder, "round_count=4")
    assert is_stale() == [True, True]
    cli(*evaluate)
    assert is_stale() == [False, False]


def test_damage_to_what_a_page_shows_is_named_in_its_place(runs, web):
    number = damage(runs.clean, "tool_result_received", "call_id", round_number=2)
    page = web.get(f"/runs/{runs.clean}")
    assert (page.status_code, f"jsonl:{number}: the log is damaged: call_id" in page.text) == (400, True)


def test_other_damage_is_named_by_the_dictionary_and_by_all_that_hands_the_run_on(web):
    run_id = glossogen.run("veyru", knobs={"round_count": 21}).run_id
    number, run = damage(run_id, "tool_result_received", "call_id", round_number=21), f"/runs/{run_id}"
    for path in (f"{run}/lexicon", f"{run}/report", f"{run}?seat=field_observer", API + run):
        assert web.get(run).status_code == 200  # What the server keeps of this must not pass for checked.
        answer = web.get(path)
        assert (answer.status_code, f"jsonl:{number}: the log is damaged" in answer.text) == (400, True)


def test_compare_names_a_damaged_log_refuses_a_double_grouping_and_splits_by_seat(runs, web):
    assert "“Group by” has scenario twice" in web.get("/compare?group_by=scenario&group_by=scenario").text
    assert "stabilization_engineer</td>" in web.get("/compare?grain=agent&unknown=1").text
    cells = links_in(web.get("/compare?labels=clean&group_by=knob.seed").text, "/?")
    assert [len(listed(web, each)) for each in cells] == [1, 1]
    assert listed(web, cells[0]) == [runs.clean]
    assert '<option value="channel_noise_level=">' in web.get("/").text
    Path("runs", runs.clean, "veyru.jsonl").write_text("damaged\n\n")
    assert runs.clean in web.get("/compare").text.partition("could not be read")[2]


def test_a_fork_has_its_own_start_and_its_source_is_scored_on_the_same_rounds(runs, web, cli):
    log = Path("runs", runs.clean, "veyru.jsonl")
    first, rest = log.read_text().split("\n", 1)
    log.write_text(json.dumps(json.loads(first) | {"timestamp": "2020-01-01T00:00:00Z"}) + "\n" + rest)
    fork = cli(
        "resume-at-round", "--source-run-dir", log.parent, "--round-start", 2, "--rounds-after-resume", 0
    )
    path, (forked,) = f"/runs/veyru/{fork.folder.name}", fork.recording.of_type(RunForked)
    assert f"Started {forked.timestamp:%Y-%m-%d %H:%M} UTC" in web.get(path).text
    assert web.get(f"{path}/fork").text.count('<td class="num">1/1</td>') >= 2
    assert "/2</td>" not in web.get(f"{path}/fork").text


def test_noise_from_a_file_is_named_and_a_held_send_is_marked(server, web, cli):
    server.brain = lambda request: Reply([say("mine"), WAIT] if len(this_round(request)) == 1 else [WAIT])
    Path("mine.json").write_text(
        '{"extends": "knobs_default", "channel_noise_level": 0.25, "round_count": 1}'
    )
    played = cli(
        "run",
        "prisoners_dilemma",
        "--config",
        "mine.json",
        "--provider",
        "self-hosted",
        "--model",
        "local-model",
    )
    page = web.get(f"/runs/prisoners_dilemma/{played.folder.name}").text
    assert "<code>channel_noise_level=0.25</code>" in page
    assert (len(played.events("message_sent")), page.count(">not sent<")) == (1, 1)


def test_the_command_lists_a_killed_run_and_a_note_as_the_pages_do(runs, web, cli):
    log = Path("runs", runs.clean, "veyru.jsonl")
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-1]))
    web.put(f"{API}/runs/{runs.clean}/note", json={"content": "look again"})
    (run,) = cli("runs", "--status", "killed", "--json").json
    assert (run["run_id"], run["note"]) == (runs.clean, "look again")
    assert "again" in cli("runs", "--status", "killed").out
    assert ["data-pace" in web.get(f"/?labels={each}").text for each in ("clean", "noisy")] == [True, False]


def test_a_sweep_shows_its_progress_cost_table_and_figure(server, web, cli):
    server.brain = lambda request: Reply([WAIT])
    spec = {
        "name": "noise",
        "scenario": "prisoners_dilemma",
        "config": "knobs_default",
        "provider": "self-hosted",
        "model": "local-model",
        "knobs": {"round_count": 1},
        "grid": {"channel_noise_level": [0, 0.5]},
        "seeds": [1, 2],
        "concurrency": 1,
    }
    Path("noise.json").write_text(json.dumps(spec))
    assert cli("sweep", "noise.json", "--price", "3/15", "--max-cost", 0.0001).code == 3
    page = web.get("/sweeps/noise").text
    assert "/4</dd>" in page
    assert "It stopped before its end" in page
    result = cli("sweep", "noise.json", "--price", "3/15", "--json").json
    page = web.get("/sweeps/noise").text
    assert "<dd>4/4</dd>" in page
    assert f"<dd>{dollars(result['cost_usd'])}</dd>" in page
    for link, noise in zip([each for each in links_in(page, "/?") if "where" in each], (0, 0.5), strict=True):
        assert [
            read_run(Path("runs", each)).started.scenario_config["channel_noise_level"]
            for each in listed(web, link)
        ] == [noise] * 2
    assert web.get("/sweeps/noise/figure").content == Path(result["figure"]).read_bytes()
    assert links_in(web.get("/sweeps").text, "/sweeps/") == ["/sweeps/noise"]


def test_the_demos_trials_show_until_there_are_others_and_each_cell_leads_to_its_own(runs, web):
    shutil.move("results", "demo")
    Path("results").mkdir()
    shutil.move("demo", "results/demo")
    page = web.get("/gym").text
    assert "These are the trials of" in page
    review = next(each["data-request"] for _, each in tags_in(page) if "data-request" in each)
    assert web.post(review.split()[1], json={"passed": True}).json()["outcome"] == "pass"
    half_size, cell = (each for each in links_in(page, "?agent=hasty&") if "stock-ledger" in each)
    assert [web.get(f"/gym{each}").text.count('id="listed-') for each in (half_size, cell)] == [4, 1]


def test_trials_that_crashed_stand_beside_the_rate(runs, web):
    results = Results(Path("results"))
    passed = next(each for each in results.trials() if each.outcome == "pass" and not each.is_probe)
    for number in range(30):
        outcome = "pass" if number < 3 else "error"
        results.add(
            passed.model_copy(update={"trial_id": f"t{number}", "label": "crash", "outcome": outcome})
        )
    agents = web.get("/gym?label=crash").text.partition('id="agents"')[2].partition("</section>")[0]
    assert "not counted: 27 error" in agents
    assert "of 3 with a verdict" in agents


def test_a_gate_that_a_review_turns_to_pass_says_how_to_admit_the_resident(runs, web):
    results = Results(Path("results"))
    queued = review_queue(results.trials())[0]
    gate = GateTerms(threshold=0.1, scenario_ids=[queued.scenario_id], trials=1)
    resident = {"target": "newcomer", "profile": Profile(kind="resident"), "gate": gate}
    results.add(queued.model_copy(update={"trial_id": "t1", "batch_id": "b1", **resident}))
    command = "gym gate --recorded --target newcomer"
    assert command not in web.get("/gym").text
    web.post(f"{API}/gym/trials/t1/review", json={"passed": True})
    assert command in web.get("/gym").text


def test_a_difference_names_its_cells_in_the_order_of_their_seeds(runs, web):
    shutil.rmtree(Path("runs", runs.clean))
    shutil.rmtree(Path("runs", runs.fork))
    page = web.get("/compare?group_by=knob.channel_noise_level&contrasts=true").text
    row = " ".join(re.sub("<[^>]+>", " ", page.partition('id="contrasts"')[2]).split())
    assert re.search(r"channel_noise_level=0\.5 channel_noise_level=0 -\S+ points .*2 vs 1", row)


def test_a_page_offers_no_fork_or_edit_that_would_be_refused(runs, web):
    shutil.copytree(Path(__file__).parents[2] / "examples/runs/veyru/1798215598", "runs/veyru/1798215598")
    external = web.get("/runs/veyru/1798215598").text
    assert ("/new-fork" in external, 'id="resume"' in external) == (False, False)
    assert "without the external seats" in external
    inherited, own = web.get(f"/runs/{runs.fork}").text.split('id="r2"')
    assert ("?message=" in inherited, "?message=" in own) == (False, True)


@pytest.mark.slow
def test_a_filtered_gym_report_says_so_keeps_the_true_gate_and_holds_no_key(cli, serve):
    Path("agent.py").write_text("print('no idea')")
    target = f"cmd:{sys.executable} agent.py --key sk-secret"
    cli("gym", "gate", "--target", target, "--threshold", 0.5, "--trials", 4)
    (status,) = cli("gym", "gate", "--target", target, "--recorded", "--json").json["statuses"]
    scenario = next(iter(status["by_scenario"]))
    page = Path(cli("gym", "report", "--html", "--scenario", scenario).out.strip()).read_text()
    assert f"only {scenario}</span></h1>" in page
    assert f'<span class="pill fail">fail</span> <small>{status["reason"]}</small>' in page
    assert "(command 1)" in page
    assert "sk-secret" not in page
    public = serve(read_only=True)
    for path in ("/gym", *(f"{API}/gym/{each}" for each in ("trials", "results", "gate"))):
        assert "(command 1)" in public.get(path).text
        assert "sk-secret" not in public.get(path).text


def test_the_whole_review_queue_can_be_reached(runs, web, monkeypatch):
    monkeypatch.setattr("glossogen.server.gym_pages._TRIALS_A_PAGE", 1)
    queue = web.get(f"{API}/gym/trials?to_review=true").json()["trials"]
    pages = [web.get(f"/gym{each}").text for each in links_in(web.get("/gym").text, "?queue_start=")]
    assert len(queue) > 1
    assert all(f'id="queued-{each["trial_id"]}"' in page for each, page in zip(queue, pages, strict=True))
