import os
import pathlib

import numpy as np
from harness import Peer, Row, workload
from workloads import random_field

DATA = pathlib.Path(__file__).resolve().parents[4] / "shared/data"
BUNNY = pathlib.Path(os.environ.setdefault("VOXKILN_TEST_DATA", str(DATA))) / "meshes/bunny.obj"


def radii(side):
    squares = (np.arange(side, dtype=np.float32) - (side - 1) / 2) ** 2
    return np.sqrt(squares[:, None, None] + squares[:, None] + squares)


@workload
def ball(inputs):
    return radii(inputs.side) - np.float32(200 * inputs.side / 512)


@workload
def shape(inputs):
    """Its level-0 surface is closed, and has about 343,000 triangles."""
    return np.minimum(random_field(inputs, 128), 58 - radii(128))


def crossed_edges(is_inside):
    """Checks that there is a vertex for each."""

    def check(ours, inputs):
        inside = is_inside(inputs)
        count = sum(np.count_nonzero(np.diff(inside, axis=axis)) for axis in range(3))
        return ours.flat[0] == count, f"{ours.flat[0]:.0f} vertices for {count} crossed edges"

    return check


def around_each_label(ours, inputs):
    """A label has a vertex on each face that it shares with another, and about its own volume."""
    vertices, volumes = ours.reshape(-1, 2).T
    cells, bins = np.pad(inputs.cells, 1), len(vertices) + 1
    faces = np.zeros(bins, np.int64)
    for axis in range(3):
        turned = np.moveaxis(cells, axis, 0)
        differ = turned[1:] != turned[:-1]
        for side in turned[1:], turned[:-1]:
            faces += np.bincount(side[differ], minlength=bins)
    wrong = np.count_nonzero(vertices != faces[1:])
    ratio = volumes.sum() / np.count_nonzero(cells)
    words = f"{wrong} of {bins - 1} differ in their vertices; volume ratio {ratio:.3f}"
    return wrong == 0 and volumes.min() > 0 and 0.9 < ratio <= 1, words


def ratio_within(tolerance):
    def check(ours, _):
        ratio = ours.flat[0] / ours.flat[1]
        return abs(ratio - 1) <= tolerance, f"ratio {ratio:.6f}"

    return check


def skimage_cubes(name, level):
    def prepare(inputs):
        from skimage.measure import marching_cubes

        return lambda: marching_cubes(getattr(inputs, name), level)

    def check(ours, theirs):
        from skimage.measure import mesh_surface_area

        return ratio_within(1e-3)(np.array([ours.flat[1], mesh_surface_area(*theirs[:2])]), None)

    return [Peer("scikit-image", "skimage", prepare, on_gpu=False, check=check)]


IN_BALL = crossed_edges(lambda inputs: inputs.ball < 0)
IN_FIELD = crossed_edges(lambda inputs: inputs.field >= np.float32(1.2))  # which is above 1.2

ROWS = [
    Row("isosurface_ball", ["ball"], skimage_cubes("ball", 0), 0.46, 0.3, IN_BALL),
    Row("isosurface_field", ["field"], skimage_cubes("field", 1.2), 1.05, 0.6, IN_FIELD),
    Row("voxelize_solid", ["shape"], [], 0.9, 0.5, ratio_within(1e-3)),
    Row("voxelize_surface", ["shape"], [], 0.6, 0.5, ratio_within(0.02)),
    Row("voxelize_distance", ["shape"], [], 12, 5, ratio_within(0.01)),
    Row("voxelize_coverage", ["shape"], [], 15, 4, ratio_within(1e-4)),
    Row("surfaces", ["cells"], [], 60, 10, around_each_label),
    *([Row("voxelize_bunny", [], [], 4.7, 2, ratio_within(0.01))] if BUNNY.exists() else []),
]
