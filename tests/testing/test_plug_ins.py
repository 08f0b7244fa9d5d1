import pytest

from glossogen.catalog.scenarios import load_scenario

BROKEN = {
    "raises": ("raise RuntimeError('no reactor')", "RuntimeError: no reactor. Mend or uninstall"),
    "exits": ("raise SystemExit(3)", "SystemExit: 3"),
    "written for 0.5": ("import glossogen.scenario_protocol", "seems written for GlossoGen 0.5"),
    "misspelt import": ("from glossogen.authoring import Sit", "cannot be loaded: ImportError"),
    "not a scenario": ("class Game: ...", "not a Scenario subclass. Port it"),
    "unfinished": ("from glossogen.authoring import Scenario as Game", "Define deal, score, seats"),
}


@pytest.mark.parametrize(("source", "expected"), BROKEN.values(), ids=BROKEN)
def test_a_broken_plug_in_is_named_and_harms_no_other(cli, install, tmp_path, source, expected):
    (tmp_path / "broken_game.py").write_text(source)
    install("broken", "broken = broken_game:Game", tmp_path)
    listing = cli("scenarios")
    assert listing.code == 0
    assert "veyru" in listing.out
    assert "scenario 'broken' (broken_game:Game)" in listing.err
    assert expected in listing.err


def test_a_built_in_keeps_its_name(install, tmp_path):
    install("rival", "veyru = rival:Game\nodd = not a class!", tmp_path)
    assert load_scenario("veyru").__name__ == "Veyru"


def test_a_name_that_two_packages_claim_is_refused(cli, installed, install):
    install("rival", "reactor_purge = rival:Game", installed.root)
    assert (
        "claimed by reactor_purge and rival" in cli("run", "reactor_purge", "--config", "knobs_default").err
    )


def test_a_plug_in_in_another_group_is_told_which_to_use(cli, install, tmp_path):
    install("early", "early = early:Game", tmp_path, group="glossogen.scenarios")
    assert "Move it to glossogen.scenarios.v1" in cli("validate", "early").err


def test_an_outside_scenario_is_listed_run_and_scored(cli, installed):
    assert "reactor_purge" in cli("scenarios").out
    run = cli("run", "reactor_purge", "--config", "knobs_default")
    assert run.verdicts == [True] * 5
    scored = cli("evaluate", "reactor_purge", "--run-dir", run.folder, "--metrics", "round_success")
    assert scored.code == 0
    assert "round_success" in scored.out
