"""The manual's commands are run as they stand, and its links lead somewhere.

A block marked `sh` needs no key and no other process. `RUN` stands for the folder of the page's first run.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_BY_TESTS_OF_THEIR_OWN = {"creating-a-scenario.md", "testing-a-scenario.md"}


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def commands(page, language):
    lines = (line for block in blocks(page, language) for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("glossogen ")]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page, "sh") and page.name not in RUN_BY_TESTS_OF_THEIR_OWN],
    ids=lambda page: page.name,
)
def test_commands_run(page, cli):
    shutil.copytree(ROOT / "examples", "examples")
    if page.name == "tutorial.md":
        Path("first.yaml").write_text(*blocks(page, "yaml"))
    for words in commands(page, "sh"):
        first_run = min((folder.name for folder in Path("runs/veyru").glob("[0-9]*")), default="")
        outcome = cli(*(word.replace("/RUN", f"/{first_run}") for word in words))
        assert outcome.code == 0, (words, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_need_a_key_or_a_server_have_real_flags(page, cli):
    for words in commands(page, "text"):
        depth = 1 + (words[0] == "gym") + (words[:2] == ["gym", "bus"])
        shown = cli(*words[:depth], "--help")
        assert shown.code == 0, words
        assert [word for word in words if word.startswith("--") and word not in shown.out] == []


@pytest.mark.parametrize("name", ["running.md", "forks.md"])
def test_knob_files_are_valid(name, cli):
    (text,) = blocks(ROOT / "docs" / name, "yaml")
    Path("knobs.yaml").write_text(text)
    assert cli("run", "veyru", "--config", "knobs.yaml", "round_count=3").code == 0


def test_the_python_example_runs(capsys):
    (code,) = blocks(ROOT / "docs/python-api.md", "python")
    exec(code, {})
    assert "metric.round_success" in capsys.readouterr().out


def test_the_environment_example_wins_its_rounds(capsys):
    (code,) = blocks(ROOT / "docs/environments.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.count("{'player_a': 1.0}") == 3


def test_the_readmes_gloss_is_what_show_prints(cli):
    shown = cli("show", ROOT / "examples/runs/veyru/1798215598", "--gloss", "--round", "6").out
    assert all(line in shown for line in blocks(ROOT / "README.md", "text")[0].splitlines()[1:])


def test_the_sweep_shown_is_the_example():
    (text,) = blocks(ROOT / "docs/experiments.md", "yaml")
    assert (ROOT / "examples/noise.yaml").read_text().endswith(text)


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(ROOT.glob("src/glossogen/scenarios/*/README.md"))],
    ids=lambda page: f"{page.parent.name}-{page.name}",
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings]
