import json
from pathlib import Path

from tests.server.support import API
from tests.support.later_glossogen import later_run


def test_a_later_glossogens_run_has_every_page(web):
    later_run()
    run = "/runs/move_a_box/1"
    for path, words in {
        "/": "imported",
        "/compare": "round_success",
        run: "between us",
        f"{run}?seat=pusher": "Start now.",
        f"{run}?seat=lookout.2": "You are new.",
        f"{run}/lexicon": "",
        f"{run}/report": "Brevity.",
        f"{API}{run}": "closing_prompt_answered",
        f"{API}{run}/events": "wait_registered",
    }.items():
        answer = web.get(path)
        assert (answer.status_code, words in answer.text) == (200, True), path


def test_each_occupants_trajectory_is_the_file_that_the_command_writes(web, cli):
    cli("export-atif", "--run-dir", later_run(), "--out-dir", "atif")
    route = f"{API}/runs/move_a_box/1/agents/lookout/atif"
    for query, name in (("", "lookout.gen2"), ("?generation=1", "lookout")):
        assert web.get(route + query).json() == json.loads(Path(f"atif/{name}.json").read_text())
    assert web.get(f"{route}?round=3").json()["extra"]["generation"] == 1
    assert [web.get(f"{route}?generation={each}").status_code for each in (0, 3)] == [400, 400]
