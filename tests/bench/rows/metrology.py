"""No peer was found for these, so each row gives its own error."""

from collections.abc import Callable

import numpy as np
from harness import Inputs, Row, workload


@workload
def valve(_: Inputs) -> np.ndarray:
    """The depth below the surface of the demo's valve body, in mm."""
    w, v, u = np.indices((100, 100, 100), dtype=np.float32) - 49.5

    def flanged_pipe(along: np.ndarray, a: np.ndarray, b: np.ndarray, radius: int) -> np.ndarray:
        pipe = np.minimum(23 - np.hypot(a, b), 24 - abs(along - 24))
        flange = np.minimum(radius - np.hypot(a, b), 5 - abs(along - 43))
        holes = np.hypot(abs(a) - 0.57 * radius, abs(b) - 0.57 * radius) - 3.5
        return np.maximum(pipe, np.minimum(flange, holes))

    pipes = [flanged_pipe(w, u, v, 37), flanged_pipe(-w, u, v, 48), flanged_pipe(u, v, w, 33)]
    body = np.max([*pipes, 32 - np.hypot(np.hypot(u, v), w)], axis=0)
    return np.min([body, np.hypot(u, v) - 10, np.maximum(np.hypot(v, w) - 9, -u)], axis=0)


def at_most(limit: float, what: str) -> Callable:
    return lambda ours, _: (abs(ours.item()) <= limit, f"{what} {ours.item():.2g}")


IN_WALL = at_most(0.15, "the flanges are off by voxels:")

ROWS = [
    Row("find_surface", ["valve"], check=at_most(2e-3, "the volume is off by")),
    Row("align", ["valve"], must=500, goal=100, check=at_most(0.1, "the most voxels off:")),
    Row("deviation", ["valve"], check=at_most(0.02, "the mean in voxels:")),
    Row("wall_thickness", ["valve"], must=500, goal=100, check=IN_WALL),
    Row("wall_thickness_ray", ["valve"], must=500, goal=100, check=IN_WALL),
    Row("decimate", ["field"], must=1000, goal=200, check=at_most(0, "Euler's number moves by")),
]
