import numpy as np
from harness import Peer, Row, exactly, workload


@workload
def twice(inputs):
    """1 GiB at a side of 512."""
    return np.concatenate([inputs.field, -inputs.field])


def cupy_copy(inputs):
    import cupy

    return lambda: cupy.asarray(inputs.twice)


def numpy_load(inputs):
    return lambda: np.load(inputs.folder / "twice.npy")


def tifffile_slices(inputs):
    import tifffile

    files = sorted(map(str, (inputs.folder / "twice").glob("*.tif")))
    return lambda: tifffile.imread(files, ioworkers=None)


def is_twice(ours, inputs):
    return exactly(ours, inputs.twice)


ROWS = [
    Row(
        "read_nrrd",
        ["twice"],
        [Peer("CuPy's copy alone", "cupy", cupy_copy), Peer("NumPy", "numpy", numpy_load, False)],
        must=65,
        goal=25,
        check=is_twice,
    ),
    Row(
        "read_slices",
        ["twice"],
        [Peer("tifffile", "tifffile", tifffile_slices, on_gpu=False, always=True)],
        check=is_twice,
    ),
]
