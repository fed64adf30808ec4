"""Whole processes, as a user first runs them: each with an empty kernel cache."""

import os
import pathlib
import statistics
import subprocess
import tempfile
import time

import numpy as np
from harness import Row


def median_ms(inputs, words, is_warm=False):
    """Of three runs in the inputs' folder. What the last one printed is kept in printed.txt."""
    times = []
    with tempfile.TemporaryDirectory() as caches:
        for run in range(3 + is_warm):
            environment = {**os.environ, "VOXKILN_CACHE": f"{caches}/{0 if is_warm else run}"}
            with open(inputs.folder / "printed.txt", "w") as printed:
                started = time.perf_counter()
                command = [*inputs.command, *map(str, words)]
                subprocess.run(command, cwd=inputs.folder, env=environment, stdout=printed, check=True)
                times.append(time.perf_counter() - started)
    return 1e3 * statistics.median(times[is_warm:])


def demo(inputs, is_warm=False):
    program = pathlib.Path(inputs.command[0])
    installed = program.parents[1] / "share/voxkiln"
    root = installed if (installed / "examples").exists() else program.parents[1]
    size = f"size={512 if inputs.on_gpu else 160}"
    return median_ms(inputs, ["run", root / "examples/inspect_part.lua", size], is_warm)


def finds_the_pores(_, inputs):
    found = "found 119 of 120, with 0 false finds"
    return found in (inputs.folder / "printed.txt").read_text(), found


def h_maxima(inputs):
    words = ["h_maxima", inputs.scan("bone"), "result_first_h_maxima.npy", "h=20"]
    return median_ms(inputs, words)


def marks_the_peaks(ours, _):
    """scikit-image's count, at connectivity 3."""
    return np.count_nonzero(ours) == 1327, f"{np.count_nonzero(ours)} of 1327 voxels"


ROWS = [
    Row("first_demo", [], must=4000, goal=2000, check=finds_the_pores, command=demo),
    Row("later_demo", [], check=finds_the_pores, command=lambda inputs: demo(inputs, True)),
    Row("first_h_maxima", [], must=800, goal=400, check=marks_the_peaks, command=h_maxima),
]
