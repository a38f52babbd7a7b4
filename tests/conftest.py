import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Keep the tests out of the user's cache, unless one was named for them."""
    own = tmp_path_factory.getbasetemp()
    common = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    folder = os.environ.setdefault("CARDSBOT_CACHE", str(common / "cache"))
    return Path(folder)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the shared data beside the checkout")
    return folder


@pytest.fixture
def write(tmp_path):
    """Write a file into the test's own folder, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in the test's own folder. Gives status, output, errors."""
    from cardsbot.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cardsbot.base.progress.FIRST_LINE", float("inf"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cardsbot", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def spawn(tmp_path):
    """Start Python in a new process, in the test's own folder."""

    def start(*arguments, **environment):
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **{key: str(value) for key, value in environment.items()}},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start
