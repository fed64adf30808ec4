from collections.abc import Callable
from types import ModuleType

import numpy as np
from harness import Inputs, Peer, Row, exactly, within
from workloads import ndimage

Verdict = tuple[bool, str]


def joined_to(module: ModuleType, mask: np.ndarray, planes: list[int]) -> np.ndarray:
    """The clusters that touch each of some planes across z, in NumPy or in CuPy."""
    labels, count = module.label(mask)
    kept = mask != 0
    for z in planes:
        touches = np.zeros_like(kept, shape=(int(count) + 1,))
        touches[labels[z]] = True
        kept &= touches[labels]
    return kept


def joins_the_faces(ours: np.ndarray, inputs: Inputs) -> Verdict:
    module, to_device, to_host = ndimage(inputs)
    return exactly(ours, to_host(joined_to(module, to_device(inputs.rock), [0, -1])))


def fills_what_is_open(ours: np.ndarray, inputs: Inputs) -> Verdict:
    module, to_device, to_host = ndimage(inputs)
    return exactly(ours > 0, to_host(joined_to(module, to_device(inputs.rock), [0])))


def loop_over_radii(inputs: Inputs) -> Callable:
    module, to_device, _ = ndimage(inputs)
    rock = to_device(inputs.rock)

    def squares(mask: np.ndarray) -> np.ndarray:
        return np.rint(module.distance_transform_edt(mask) ** 2)

    def work() -> np.ndarray:
        room = squares(rock)
        diameters = np.zeros_like(room, dtype=np.float32)
        for square in np.unique(room).tolist()[1:]:
            centres = joined_to(module, room >= square, [0])
            if not centres.any():
                break
            diameters[squares(~centres) < square] = 2 * square**0.5
        return diameters

    return work


def faces_between(labels: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The pairs of labels, their faces, and the highest value on both sides of one of those."""
    keys, lower = [], []
    for axis in range(3):
        own, level = np.moveaxis(labels, axis, 0), np.moveaxis(values, axis, 0)
        at = np.nonzero((own[:-1] != own[1:]) & (own[:-1] > 0) & (own[1:] > 0))
        keys.append(np.sort([own[:-1][at], own[1:][at]], axis=0).T)
        lower.append(np.minimum(level[:-1][at], level[1:][at]))
    pairs, rows, faces = np.unique(
        np.concatenate(keys), axis=0, return_inverse=True, return_counts=True
    )
    saddles = np.zeros(len(pairs))
    np.maximum.at(saddles, rows.ravel(), np.concatenate(lower))
    return pairs, faces, saddles


def same_rows(ours: np.ndarray, expected: np.ndarray) -> Verdict:
    holds = ours.size == expected.size and np.allclose(ours.ravel(), expected.ravel(), 1e-6, 0)
    return holds, f"{len(expected)} pairs by brute force"


def every_face(ours: np.ndarray, inputs: Inputs) -> Verdict:
    pairs, faces, _ = faces_between(inputs.cells, inputs.cells)
    return same_rows(ours, np.column_stack([pairs, faces]))


def throats_of_its_pores(ours: np.ndarray, inputs: Inputs) -> Verdict:
    module, to_device, to_host = ndimage(inputs)
    path = inputs.folder / "network_labels.npy"
    labels = np.load(path)
    path.unlink()
    depth = to_host(module.distance_transform_edt(to_device(inputs.rock)))
    pairs, _, saddles = faces_between(labels, depth)
    holds, note = same_rows(ours, np.column_stack([pairs, 2 * saddles]))
    return holds and np.array_equal(labels > 0, inputs.rock > 0), f"{labels.max()} pores, {note}"


LOOP = Peer("CuPy, a loop over radii", "cupy", loop_over_radii, check=within(1e-7))

ROWS = [
    Row("percolating", ["rock"], check=joins_the_faces),
    Row("contacts", ["cells"], check=every_face),
    Row("pore_network", ["rock"], must=60, goal=25, check=throats_of_its_pores),
    Row("drainage", ["rock"], [LOOP], must=60, goal=15, check=fills_what_is_open),
]
