import io
import zipfile
from pathlib import Path

import glossogen
from glossogen.catalog.scenarios import scenario_entry_points
from tests.server.support import API, stream_of


def test_scenarios_come_with_presets_and_schemas_outside_packages_included(installed, web):
    listed = web.get(f"{API}/scenarios").json()
    by_name = {each["name"]: each for each in listed["scenarios"]}
    assert (set(by_name), listed["broken"]) == (set(scenario_entry_points()), {})
    outside = by_name["reactor_purge"]
    assert (outside["package"], outside["built_in"]) == ("reactor_purge", False)
    assert "round_count" in outside["knobs_schema"]["properties"]
    preset = web.get(f"{API}/scenarios/reactor_purge/knobs/knobs_default").json()
    assert preset["knobs"] == outside["presets"]["knobs_default"]
    assert "compaction.enabled" in web.get(f"{API}/scenarios/veyru/filterable-knobs").json()["knobs"]
    assert "Did you mean 'veyru'" in web.get(f"{API}/scenarios/veyro").json()["detail"]
    for name in by_name:
        assert 'data-field="knobs.round_count"' in web.get(f"/scenarios/{name}").text


def test_a_broken_package_spares_the_other_scenarios(install, tmp_path, web):
    install("wreck", "wreck = no_such_module:Wreck", tmp_path)
    listed = web.get(f"{API}/scenarios").json()
    assert "cannot be loaded" in listed["broken"]["wreck"]
    assert len(listed["scenarios"]) == len(scenario_entry_points()) - 1


def test_health_is_global_and_the_only_group_is_local(web):
    assert web.get("/api/health").json() == {"status": "ok"}
    assert web.get("/api/g/acme/scenarios").status_code == 404
    paths = web.get("/openapi.json").json()["paths"]
    assert {"get", "delete"} == set(paths["/api/g/{group_slug}/runs/{scenario}/{run_dir_name}"])


def test_runs_are_paged_and_filtered(runs, web, tmp_path):
    def ids(**query):
        return [run["run_id"] for run in web.get(f"{API}/runs", params=query).json()["runs"]]

    first = web.get(f"{API}/runs", params={"limit": 3})
    assert str(tmp_path) not in first.text
    paged = [run["run_id"] for run in first.json()["runs"]] + ids(cursor=first.json()["next_cursor"])
    assert paged == ids()
    assert len(paged) == first.json()["total"] == 5
    assert ids(labels="noisy", knob="seed>=2") == [runs.noisy]
    assert ids(model="reference", scenario="veyru", status="scenario_complete") == paged
    assert ids(model="silent") == []
    assert [run["run_id"] for run in web.get(f"{API}/branches").json()["runs"]] == [runs.fork]
    assert web.get(f"{API}/labels").json() == {"labels": ["clean", "noisy"]}
    assert "Did you mean 'seed'" in web.get(f"{API}/runs", params={"knob": "sed=1"}).json()["detail"]
    assert web.get(f"{API}/runs", params={"lables": "noisy"}).status_code == 422


def test_a_run_its_thread_and_an_analysis_are_what_the_commands_print(runs, web, cli):
    folder, run = Path("runs", runs.noisy), f"{API}/runs/{runs.noisy}"
    shown = cli("show", folder, "--json").json
    assert web.get(run).json().items() >= shown.items()
    thread = cli("export-thread", "--run-dir", folder, "--agent-id", "field_observer", "--round", 2).json
    assert web.get(f"{run}/agents/field_observer/thread", params={"round": 2}).json() == thread
    analysed = cli("analyze", "--group-by", "knob.channel_noise_level", "--contrasts", "--json").json
    query = {"group_by": ["knob.channel_noise_level"], "contrasts": True}
    served = web.post(f"{API}/runs/analysis/query", json=query).json()
    assert (served["cells"], served["contrasts"]) == (analysed["cells"], analysed["contrasts"])
    assert "knob.seed" in web.post(f"{API}/runs/analysis/fields", json={}).json()["dimensions"]


def test_the_stream_of_a_finished_run_is_its_log_and_can_be_taken_up_midway(runs, web):
    events = web.get(f"{API}/runs/{runs.clean}").json()["events"]
    assert list(stream_of(web, runs.clean)) == [*events, {"status": "scenario_complete"}]
    assert list(stream_of(web, runs.clean, headers={"Last-Event-ID": "9"}))[:-1] == events[10:]


def test_labels_note_and_evaluation_are_kept_beside_the_log(runs, web):
    run = f"{API}/runs/{runs.clean}"
    assert web.put(f"{run}/labels", json={"labels": [" pilot ", "", "pilot"]}).json() == {"labels": ["pilot"]}
    web.put(
        f"{run}/note",
        content=b'{"content": "tr\\u00e8s \\udc00"}',
        headers={"Content-Type": "application/json"},
    )
    assert Path("runs", runs.clean, "note.md").read_text("utf-8") == "très \ufffd"
    assert web.get(f"{run}/evaluation").json()["measurements"] == []
    report = web.post(f"{run}/evaluate", json={"metrics": ["round_success"]}).json()["report"]
    assert [(each["metric_name"], each["score"]) for each in report["measurements"]] == [("round_success", 1)]
    assert web.get(f"{run}/evaluation").json() == report
    assert web.put(f"{run}/evaluation", json=report | {"scenario_name": "signal_game"}).status_code == 400
    web.put(f"{run}/evaluation", json=report | {"measurements": []})
    assert web.get(f"{run}/evaluation").json()["measurements"] == []
    assert "needs a judge" in web.post(f"{run}/evaluate", json={"metrics": ["neologism"]}).json()["detail"]


def test_a_zip_brings_a_deleted_run_back(runs, web):
    run = f"{API}/runs/{runs.clean}"
    before, archive = web.get(run).json(), zipfile.ZipFile(io.BytesIO(web.get(f"{run}/export/zip").content))
    assert archive.namelist() == [f"{runs.clean}/labels.json", f"{runs.clean}/veyru.jsonl"]
    assert web.delete(run).status_code == 204
    assert not Path("runs", runs.clean).exists()
    assert web.get(run).status_code == 404
    archive.extractall("runs")
    assert web.get(run).json() == before


def test_a_killed_run_is_told_from_a_live_one_and_a_damaged_one_spares_the_list(runs, web, tmp_path):
    log = Path("runs", runs.clean, "veyru.jsonl")
    log.write_bytes(log.read_bytes()[:20_000])
    Path("runs", runs.noisy, "veyru.jsonl").write_text("{\n")
    assert web.get(f"{API}/runs/{runs.clean}").json()["status"] == "killed"
    listed = web.get(f"{API}/runs", params={"status": "killed"})
    assert [run["run_id"] for run in listed.json()["runs"]] == [runs.clean]
    assert "damaged" in listed.json()["unreadable"][runs.noisy]
    page = web.get(f"/runs/{runs.noisy}")
    assert "the log is damaged" in page.text
    assert str(tmp_path) not in listed.text + page.text


def test_the_gyms_results_gate_and_review(runs, web, cli):
    assert web.get(f"{API}/gym/results").json() == cli("gym", "report", "--json").json
    assert web.get(f"{API}/gym/calibration").json() == cli("gym", "calibrate", "--json").json["scenarios"]
    assert web.get(f"{API}/gym/gate").json() == []
    waiting = web.get(f"{API}/gym/trials", params={"to_review": True}).json()
    review = f"{API}/gym/trials/{waiting['trials'][0]['trial_id']}/review"
    assert web.post(review, json={"passed": True}).json()["outcome"] == "pass"
    assert web.get(f"{API}/gym/trials", params={"to_review": True}).json()["total"] == waiting["total"] - 1


def test_gate_status_is_served(server, web, cli):
    cli("gym", "gate", "--target", "model:self-hosted/local-model")
    (status,) = web.get(f"{API}/gym/gate").json()
    assert (status["target"], status["answer"]) == ("model:self-hosted/local-model", "fail")
    assert "its pass rate is below 70%" in web.get("/gym").text


def test_an_analysis_names_the_runs_that_a_sweep_no_longer_asks_for(web, tmp_path):
    spec = {"name": "game", "scenario": "prisoners_dilemma", "config": "knobs_default"}
    (old,), (new,) = (
        glossogen.sweep(spec | {"knobs": {"round_count": rounds}}, runs_dir=tmp_path / "runs").run_ids
        for rounds in (2, 1)
    )
    served = web.post(f"{API}/runs/analysis/query", json={"sweep": "game"}).json()
    assert (served["run_ids"], old in served["notes"][-1]) == ([new], True)
    assert f"no longer asks for: {old}" in web.get("/compare", params={"sweep": "game"}).text
