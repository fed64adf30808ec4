"""Whole processes, as a user first runs them: each with an empty kernel cache."""

import os
import pathlib
import re
import statistics
import subprocess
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
                subprocess.run(command, cwd=inputs.folder, env=environment, stdout=printed, check=True)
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
        return found == "found 119 of 120, with 0 false finds", found

    return Row(name, [], check=finds_the_pores, command=run, **targets)


def h_maxima(inputs):
    words = ["h_maxima", inputs.scan("bone"), "result_first_h_maxima.npy", "h=20"]
    return median_ms(inputs, "first_h_maxima", words)


def marks_the_peaks(ours, _):
    """scikit-image's count, at connectivity 3."""
    return np.count_nonzero(ours) == 1327, f"{np.count_nonzero(ours)} of 1327 voxels"


ROWS = [
    demo_row("first_demo", False, must=4000, goal=2000),
    demo_row("later_demo", True),
    Row("first_h_maxima", [], [], 800, 400, marks_the_peaks, command=h_maxima, scan="bone"),
]
