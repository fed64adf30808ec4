import os
import pathlib
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import voxkiln as vox


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def noise():
    return np.random.default_rng(7).random((5, 6, 7), np.float32)


@pytest.fixture
def python():
    """Runs a program that has np and vox, in a process of its own, and returns its output."""

    def run(code, **variables):
        script = pathlib.Path("script.py")
        script.write_text("import numpy as np\nimport voxkiln as vox\n" + textwrap.dedent(code))
        done = subprocess.run(
            [sys.executable, script],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=120,  # ends a hang
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def pytest_runtest_setup(item):
    for mark in item.iter_markers("only_on"):
        if vox.device()["kind"] not in mark.args:
            pytest.skip(f"it is for {mark.args}")


def pytest_configure(config):
    config.addinivalue_line("markers", "only_on: the kinds of device that a test is for")
    config.addinivalue_line("filterwarnings", "error")
