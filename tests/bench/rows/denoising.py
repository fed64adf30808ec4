import importlib
from collections.abc import Callable

import numpy as np
from harness import Inputs, Peer, Row, within
from numpy.lib.stride_tricks import sliding_window_view

WEIGHT, ITERATIONS, H, SLAB = 0.5, 100, 0.5, 32


def objective(u: np.ndarray, f: np.ndarray) -> float:
    steps = (np.diff(u, axis=axis, append=u.take([-1], axis)) for axis in range(3))
    variation = np.sqrt(sum(step**2 for step in steps)).sum(dtype=float)
    return ((u - f) ** 2).sum(dtype=float) / 2 + WEIGHT * variation


def variation_peer(name: str, module: str, call: Callable, on_gpu: bool = True) -> Peer:
    """The methods differ, so ours must reach an objective that is no higher."""
    noisy = []

    def prepare(inputs: Inputs) -> Callable:
        noisy[:] = [inputs.field[:SLAB]]
        field = importlib.import_module("cupy" if on_gpu else "numpy").asarray(inputs.field)
        loaded = importlib.import_module(module)
        return lambda: call(loaded, field)[:SLAB]

    def check(ours: np.ndarray, theirs: np.ndarray) -> tuple[bool, str]:
        ratio = objective(ours, noisy[0]) / objective(theirs, noisy[0])
        return 0.9 < ratio <= 1.001, f"our objective is {ratio:.4f} of theirs"

    return Peer(name, module.split(".")[0], prepare, on_gpu=on_gpu, check=check)


def chambolle(module, field):
    return module.denoise_tv_chambolle(field, weight=WEIGHT, eps=0, max_num_iter=ITERATIONS)


def primal_dual(module, field):
    return module.PD_TV(field, WEIGHT, ITERATIONS)


def means_by_brute_force(ours: np.ndarray, inputs: Inputs) -> tuple[bool, str]:
    """Patch 1 and search 5, on a sample. scikit-image would take an hour for the whole."""
    padded = np.pad(np.load(inputs.path("field"), mmap_mode="r")[: SLAB + 6], 6, mode="reflect")
    points = np.random.default_rng(0).integers(0, ours.shape, (1000, 3))
    theirs = []
    for z, y, x in points:
        around = padded[z : z + 13, y : y + 13, x : x + 13].astype(float)
        patches = sliding_window_view(around, (3, 3, 3))
        weights = np.exp(-((patches - patches[5, 5, 5]) ** 2).mean(axis=(3, 4, 5)) / H**2)
        theirs.append(np.average(patches[..., 1, 1, 1], weights=weights))
    return within(1e-5)(ours[tuple(points.T)], np.array(theirs))


ROWS = [
    Row(
        "tv_denoise",
        ["field"],
        [
            variation_peer("CCPi", "ccpi.filters.regularisersCuPy", primal_dual),
            variation_peer("cuCIM", "cucim.skimage.restoration", chambolle),
            variation_peer("scikit-image", "skimage.restoration", chambolle, on_gpu=False),
        ],
        must=220,
        goal=100,
    ),
    Row("nl_means", ["field"], must=600, goal=150, check=means_by_brute_force),
]
