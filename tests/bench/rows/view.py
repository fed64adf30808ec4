"""The viewer while the user drags: from a request to the last byte of its JPEG, over loopback."""

import contextlib
import http.client
import json
import re
import statistics
import subprocess
import time

import numpy as np
from harness import Row

SIDE = 1024  # of a slice's pane
REQUESTS = 40
GREY = 3  # the number of that colour map


@contextlib.contextmanager
def viewing(inputs):
    """Yields a function that gets a name with a query, and the scene."""
    command = [*inputs.command, "--quiet", "view", inputs.path("bone")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        url = next(line for line in program.stdout if line.startswith("http:"))
        port, token = re.match(r"http://.*:(\d+)/(\w+)/", url).groups()
        connection = http.client.HTTPConnection("127.0.0.1", int(port))

        def get(name, **query):
            words = [f"{key}={','.join(map(str, np.ravel(query[key])))}" for key in query]
            connection.request("GET", f"/{token}/{name}?version=1&{'&'.join(words)}")
            answer = connection.getresponse()
            body = answer.read()
            assert answer.status == 200, body
            return body

        try:
            yield get, json.loads(get("scene"))
        finally:
            get("resume")


def median_ms(get, name, queries):
    times = []
    for query in queries:
        started = time.perf_counter()
        get(name, **query)
        times.append(time.perf_counter() - started)
    return 1e3 * statistics.median(times)


def keep_result(inputs, row, png):
    (inputs.folder / "view.png").write_bytes(png)
    words = ["convert", "view.png", f"result_{row}.npy", "channel=1"]
    subprocess.run([*inputs.command, "--quiet", *words], cwd=inputs.folder, check=True)


def slices(inputs):
    """The slowest of the three directions, with the whole slice in view."""
    with viewing(inputs) as (get, scene):
        size, axes = scene["grid"]["size"], np.eye(3)
        look = {"size": [SIDE, SIDE], "l0": [1, 0, 51000, GREY, 3, 0, 0, 0]}

        def across(axis, index, step):
            right, down = np.delete(axes, axis, 0) * step
            return {"corner": axes[axis] * index, "right": right, "down": down, **look}

        keep_result(inputs, "view_slice", get("slice", fine=1, **across(0, 100, 1)))
        return max(
            median_ms(
                get, "slice", [across(axis, 100 + i, max(size) / SIDE) for i in range(REQUESTS)]
            )
            for axis in range(3)
        )


def is_the_slice(green, inputs):
    expected = np.minimum(np.load(inputs.path("bone"), mmap_mode="r")[:, :, 100] / 200, 255)
    worst = np.abs(green[0, : expected.shape[0], : expected.shape[1]] - expected).max()
    return worst <= 0.51, f"within {worst:.2f} of NumPy's grey levels"


def frames(inputs):
    """With the page's first transfer function, turning by 9 degrees at a time."""
    with viewing(inputs) as (get, scene):
        level, bright = (scene["layers"][0]["survey"][key] for key in ("otsu", "bright"))
        rise = bright - level
        points = [
            level,
            0,
            0xD9A87A,
            level + rise / 2,
            0.8,
            0xF2E3C7,
            level + 1.5 * rise,
            1,
            0xFFFAF0,
        ]
        look = {"size": [1920, 1080], "l0": [1, 0, 1, GREY, 0, 0, 0, 0], "t0": [1, *points]}
        look |= {"elevation": 20, "up": [0, 0, 1], "zoom": 1.2, "look_at": scene["centre"]}
        keep_result(inputs, "view_frame", get("frame", fine=1, azimuth=30, **look))
        return median_ms(get, "frame", [{"azimuth": 9 * i, **look} for i in range(REQUESTS)])


def fills_the_frame(green, _):
    rows = (green[0] > 5).any(axis=1).mean()
    return rows > 0.8, f"the bone spans {rows:.0%} of the height"


ROWS = [
    Row("view_slice", ["bone"], must=15, goal=5, check=is_the_slice, command=slices),
    Row(
        "view_frame",
        ["bone"],
        must=40,
        goal=15,
        check=fills_the_frame,
        command=frames,
        on_cpu=False,
    ),
]
