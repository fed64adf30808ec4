"""Whole processes, as a user first runs them: each with an empty kernel cache."""

import importlib.util
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
from harness import Row

DEMO = "examples/inspect_part.lua"


def median_ms(inputs, row, words, is_warm=False):
    """Of three runs in the inputs' folder. What the last one printed is kept in ROW.txt."""
    times = []
    with tempfile.TemporaryDirectory() as caches:
        for run in range(3 + is_warm):
            environment = {**os.environ, "VOXKILN_CACHE": f"{caches}/{0 if is_warm else run}"}
            with open(inputs.folder / f"{row}.txt", "w") as printed:
                started = time.perf_counter()
                command = [*inputs.command, *map(str, words)]
                subprocess.run(
                    command, cwd=inputs.folder, env=environment, stdout=printed, check=True
                )
                times.append(time.perf_counter() - started)
    return 1e3 * statistics.median(times[is_warm:])


def demo_row(name, is_warm, **targets):
    def run(inputs):
        prefix = pathlib.Path(inputs.command[0]).parents[1]
        installed = prefix / "share/voxkiln"
        script = (installed if (installed / "examples").exists() else prefix) / DEMO
        words = ["run", script, f"size={512 if inputs.on_gpu else 160}"]
        return median_ms(inputs, name, words, is_warm)

    def finds_the_pores(_, inputs):
        found = re.search("found .*", (inputs.folder / f"{name}.txt").read_text())[0]
        hits, dent = re.match(r"found (\d+) of 120, with 0 false.* is (\S+) v.*;", found).groups()
        return int(hits) >= 114 and abs(float(dent) - 2) < 0.2, found

    return Row(name, [], check=finds_the_pores, command=run, **targets)


def h_maxima(inputs):
    words = ["h_maxima", inputs.scan("bone"), "result_first_h_maxima.npy", "h=20"]
    return median_ms(inputs, "first_h_maxima", words)


def marks_the_peaks(ours, _):
    """scikit-image's count, at connectivity 3."""
    return np.count_nonzero(ours) == 1327, f"{np.count_nonzero(ours)} of 1327 voxels"


CALLS = """
import time, voxkiln as vox
v = vox.volume(size=(8, 8, 8), fill=1)
loop = "local v = ... for _ = 1, 10000 do v:gaussian{sigma=1} end"

def in_python():
    for _ in range(10000):
        v.gaussian(sigma=1)

def seconds(work):
    started = time.perf_counter()
    work()
    vox.sync()
    return time.perf_counter() - started

extra = sorted(seconds(in_python) - seconds(lambda: vox.lua(loop, v)) for _ in range(7))
print(1e3 * extra[3])
"""


def python_calls(inputs):
    environment = {**os.environ, "VOXKILN_DEVICE": "cuda" if inputs.on_gpu else "cpu"}
    return float(subprocess.check_output([sys.executable, "-c", CALLS], env=environment))


ROWS = [
    demo_row("first_demo", False, must=4000, goal=2000),
    demo_row("later_demo", True),
    Row("first_h_maxima", [], [], 800, 400, marks_the_peaks, command=h_maxima, scan="bone"),
]
if importlib.util.find_spec("voxkiln"):
    ROWS.append(Row("python_calls", [], must=200, command=python_calls))
