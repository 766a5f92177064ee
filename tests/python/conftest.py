"""The tests use the installed package and its command, in an empty folder outside the checkout."""

import json
import signal
import subprocess
import sysconfig
from pathlib import Path

import pytest

COMMAND = Path(sysconfig.get_path("scripts"), "cardhour")

# A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command():
    """Gives what the command prints with --json."""
    return lambda *words: json.loads(
        subprocess.run([COMMAND, *words, "--json"], check=True, capture_output=True).stdout
    )


@pytest.fixture
def start():
    """Starts the command, and ends it after the test."""
    started = []

    def start(*words):
        started.append(subprocess.Popen([COMMAND, *words], stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def classroom(command):
    return command("init", "classroom")["path"]
