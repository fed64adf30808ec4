import pkgutil
import sys
from collections.abc import Callable

import numpy as np
from harness import Inputs, Peer, Row, exactly, workload
from rows.segmentation import around, cucim_peer

Verdict = tuple[bool, str]


@workload
def sparse_labels(inputs: Inputs) -> np.ndarray:
    return inputs.blob_labels * np.uint32(7)


def peers(name: str, path: str, call: Callable, check: Callable = exactly) -> list[Peer]:
    """call(function, array), with the function at `path` in cuCIM and in scikit-image."""

    def prepare(inputs: Inputs) -> Callable:
        function, array = pkgutil.resolve_name(f"skimage.{path}"), getattr(inputs, name)
        return lambda: call(function, array)

    return [
        cucim_peer(name, f"cucim.skimage.{path}", call, check),
        Peer("scikit-image", "skimage", prepare, on_gpu=False, check=check),
    ]


def but_for_rounding(ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """The peers round their levels to f32."""
    differing = np.count_nonzero(ours != theirs)
    return differing <= 1e-5 * ours.size, f"{differing} voxels differ"


def but_for_ties(ours: np.ndarray, theirs: np.ndarray) -> Verdict:
    """Where they differ, ours must be the lower label."""
    holds = np.array_equal(ours > 0, theirs > 0) and bool(np.all(ours <= theirs))
    return holds, f"the same voxels; {np.count_nonzero(ours != theirs)} ties go to a lower label"


def lowest_of_the_nearest(distance: int) -> Callable:
    def check(ours: np.ndarray, inputs: Inputs) -> Verdict:
        labels, wrong = inputs.blob_labels, 0
        samples = np.random.default_rng(0).integers(ours.shape, size=(300, 3)).tolist()
        for at in samples:
            box, squares = around(at, distance, labels.shape)
            is_site = (labels[box] > 0) & (squares <= distance**2)
            found = zip(squares[is_site].tolist(), labels[box][is_site].tolist(), strict=True)
            wrong += ours[tuple(at)] != min(found, default=(0, 0))[1]
        return wrong == 0, f"{wrong} of {len(samples)} voxels differ from brute force"

    return check


def classified(multiotsu: Callable, field: np.ndarray) -> np.ndarray:
    arrays = sys.modules[type(field).__module__]
    return arrays.digitize(field, multiotsu(field, classes=4), right=True)


def expand_row(name: str, distance: int, **targets: object) -> Row:
    path = "segmentation:expand_labels"
    others = peers("blob_labels", path, lambda f, labels: f(labels, distance), but_for_ties)
    return Row(name, ["blob_labels"], others, **targets)


ROWS = [
    Row(
        "local_threshold",
        ["field"],
        peers("field", "filters:threshold_sauvola", lambda f, v: v > f(v, 25), but_for_rounding),
        must=8,
        goal=3,
    ),
    Row(
        "local_threshold_mean",
        ["field"],
        peers(
            "field", "filters:threshold_local", lambda f, v: v > f(v, 25, "mean"), but_for_rounding
        ),
    ),
    expand_row("expand_labels", 5, must=5, goal=2, check=lowest_of_the_nearest(5)),
    expand_row("expand_labels_far", 1000),
    Row(
        "multi_otsu",
        ["field"],
        peers("field", "filters:threshold_multiotsu", classified, but_for_rounding),
    ),
    Row(
        "relabel",
        ["sparse_labels"],
        peers("sparse_labels", "segmentation:relabel_sequential", lambda f, labels: f(labels)[0]),
    ),
]
