import json
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from glossogen.catalog.folder_distribution import FolderDistribution
from glossogen.catalog.scenario_folders import VARIABLE
from glossogen.catalog.scenarios import GROUP, forget_packages
from glossogen.cli.app import main
from glossogen.journal.reader import read_run
from glossogen.models.provider_registry import PROVIDER_VARIABLES
from tests.support.server import MODELS, ModelServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_configure():
    """Under nohup or in a background job these are ignored, and so they would be in what a test starts."""
    for number, usual in ((signal.SIGINT, signal.default_int_handler), (signal.SIGHUP, signal.SIG_DFL)):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, usual)


def pytest_addoption(parser):
    parser.addoption(
        "--seeds", type=int, default=3, help="How many seeds the built-in teams play of each preset."
    )


@pytest.fixture(autouse=True)
def no_real_credentials(monkeypatch, tmp_path):
    """No test may reach a provider, whatever is in the developer's environment or `.env`."""
    for name in (
        *(name for name in os.environ if name.startswith("OTEL_")),
        *PROVIDER_VARIABLES,
    ):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK"):  # The clouds' SDKs look for credentials there.
        monkeypatch.setenv(name, "true")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_scenario_folders(monkeypatch):
    """`--scenarios` lasts as long as its process, which here is that of every test."""
    monkeypatch.delenv(VARIABLE, raising=False)
    yield
    for finder in [each for each in sys.meta_path if isinstance(each, FolderDistribution)]:
        sys.meta_path.remove(finder)
        sys.path[:] = [each for each in sys.path if not Path(each).is_relative_to(finder.folder)]
        forget_modules_in(finder.folder)
        forget_packages()
    os.environ.pop(VARIABLE, None)


def forget_modules_in(folder):
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(folder)):
            del sys.modules[name]


@pytest.fixture(autouse=True)
def backoffs(monkeypatch):
    """The seconds that retries would have slept."""
    asked = []

    async def no_sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr("glossogen.providers.model.sleep", no_sleep)
    return asked


@pytest.fixture
def server(monkeypatch):
    server = ModelServer()
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    yield server
    server.close()
    assert server.refusals == []


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Declare entry points as an installer does, with a dist-info folder on the import path."""

    def declare(project, entry_points, source, group=GROUP):
        info = tmp_path / "site" / f"{project}-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[{group}]\n{entry_points}\n")
        for folder in (info.parent, source):
            monkeypatch.syspath_prepend(folder)
        forget_packages()

    yield declare
    forget_packages()
    forget_modules_in(tmp_path)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def folder(self):
        return Path(next(line for line in self.err.splitlines() if line.startswith("Logging to "))[11:])

    @property
    def log(self):
        return self.folder / f"{self.folder.parent.name}.jsonl"

    @property
    def recording(self):
        return read_run(self.folder)

    def events(self, event_type):
        return [event for event in self.recording.events if event.event_type == event_type]

    @property
    def verdicts(self):
        return [result.success for result in self.events("round_result_recorded")]


@pytest.fixture
def cli(capsys):
    """Run `glossogen ...` in this process, in an empty folder."""

    def invoke(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return invoke


@pytest.fixture
def run_with_model(cli, server):
    """Play a scenario against the loopback server, whose replies come from `brain`."""

    def run(brain, *arguments, provider="self-hosted", scenario="prisoners_dilemma", rounds=1):
        server.brain = brain
        model = "--provider", provider, "--model", MODELS[provider]
        return cli("run", scenario, "--config", "knobs_default", *model, f"round_count={rounds}", *arguments)

    return run
