from dataclasses import dataclass
from pathlib import Path

import pytest

from glossogen.testing.validation.scaffold import write_package


@dataclass
class Package:
    """The generated package, with ways to plant a mistake in it. Names are from its source folder."""

    root: Path

    def path(self, name):
        return (
            self.root / name
            if name in ("pyproject.toml", ".gitignore")
            else self.root / "reactor_purge" / name
        )

    def write(self, name, text):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(text)

    def append(self, name, text):
        self.write(name, self.path(name).read_text() + text)

    def replace(self, name, old, new):
        text = self.path(name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))


@pytest.fixture
def package(tmp_path):
    return Package(write_package("reactor_purge", tmp_path, None))


@pytest.fixture
def installed(package, install):
    install("reactor_purge", "reactor_purge = reactor_purge.scenario:ReactorPurge", package.root)
    return package
