import itertools
from collections.abc import Callable

import numpy as np
from harness import Inputs, Peer, Row
from workloads import ndimage

Verdict = tuple[bool, str]
CUBE = np.ones((3, 3, 3), np.uint8)


def euler_number(mask: np.ndarray) -> int:
    """Counts the corners, edges, faces and insides of the voxels' cubes."""
    total = 0
    for joined in itertools.product([False, True], repeat=3):
        cells = np.pad(mask != 0, 1)
        for axis in np.flatnonzero(joined):
            cells |= np.roll(cells, 1, axis)
        total += (1 if sum(joined) % 2 else -1) * np.count_nonzero(cells)
    return total


def topology(mask: np.ndarray, inputs: Inputs) -> tuple[int, int, int]:
    module, to_device, _ = ndimage(inputs)
    components = module.label(to_device(mask), CUBE)[1]
    cavities = module.label(to_device(np.pad(mask, 1) == 0))[1] - 1
    return int(components), int(cavities), euler_number(mask)


def keeps_topology(ours: np.ndarray, inputs: Inputs) -> Verdict:
    found, voxels = topology(ours, inputs), np.count_nonzero(ours)
    is_thin = voxels < 0.1 * np.count_nonzero(inputs.rock) and bool(np.all(ours <= inputs.rock))
    words = "{} components, {} cavities, Euler number {}".format(*found)
    return is_thin and found == topology(inputs.rock, inputs), f"{voxels} voxels, {words}"


def has_euler_number(ours: np.ndarray, inputs: Inputs) -> Verdict:
    expected = euler_number(inputs.solid)
    return ours.item() == expected, f"{ours.item():g} against {expected} from counting cells"


def is_stretched(ours: np.ndarray, _: Inputs) -> Verdict:
    """The field is isotropic in voxels, which are 1.5 times as long in z."""
    (degree, along_z), expected = ours.ravel(), 1 - 1 / 1.5**2
    return abs(degree - expected) < 0.04 and along_z > 0.99, f"{degree:.3f} against {expected:.3f}"


def groups_branches(ours: np.ndarray, inputs: Inputs) -> Verdict:
    """`ours` is 1 at junctions, and one more than the branch elsewhere on the skeleton."""
    module, to_device, to_host = ndimage(inputs)
    skeleton = to_device((ours > 0).astype(np.uint8))
    neighbours = module.convolve(skeleton, to_device(CUBE), mode="constant") - 1
    labels, count = module.label((skeleton > 0) & (neighbours <= 2), CUBE)
    ours = np.maximum(ours, 1) - 1
    pairs = np.unique(ours[ours > 0].astype(np.int64) << 32 | to_host(labels)[ours > 0])
    holds = np.array_equal(ours > 0, to_host(labels) > 0) and len(pairs) == count == ours.max()
    return holds, f"{ours.max()} branches against {count} by labelling"


def skeletonize(inputs: Inputs) -> Callable:
    from skimage.morphology import skeletonize

    return lambda: skeletonize(inputs.rock)


def count_cells(inputs: Inputs) -> Callable:
    from skimage.measure import euler_number

    return lambda: np.array(euler_number(inputs.solid, connectivity=3))


def voxels_of_each(ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """scikit-image erases some components, so it is no oracle."""
    counts = np.count_nonzero(ours), np.count_nonzero(theirs)
    return 0.5 < counts[0] / counts[1] < 2, "{} voxels against {}".format(*counts)


ROWS = [
    Row(
        "skeleton",
        ["rock"],
        [Peer("scikit-image", "skimage", skeletonize, on_gpu=False, check=voxels_of_each)],
        must=100,
        goal=20,
        check=keeps_topology,
    ),
    Row("skeleton_pruned", ["rock"], check=keeps_topology),
    Row("skeleton_struts", ["struts"], on_cpu=False),
    Row("branches", ["rock"], check=groups_branches),
    Row(
        "euler_number",
        ["solid"],
        [Peer("scikit-image", "skimage", count_cells, on_gpu=False)],
        check=has_euler_number,
    ),
    Row("anisotropy", ["solid"], check=is_stretched),
]
