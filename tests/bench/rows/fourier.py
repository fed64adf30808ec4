import importlib

import numpy as np
from harness import Peer, Row, within, workload


@workload
def odd_field(inputs):
    z, y, x = (side * inputs.side // 512 for side in (375, 450, 500))
    return np.ascontiguousarray(inputs.field[:z, :y, :x])


@workload
def light(inputs):
    """Richardson-Lucy is for counts, so field is raised above 0."""
    return inputs.field - inputs.field.min()


@workload
def psf(_):
    """A leaning cigar, which does not factor along the axes. It is symmetric along x, since cuCIM
    does not flip that axis of a 3D PSF."""
    z, y, x = np.indices((31, 31, 31), dtype=np.float32) - 15
    weights = np.exp(-((x / 2) ** 2 + ((y + 0.3 * z) / 2) ** 2 + (z / 5) ** 2) / 2)
    return weights / weights.sum()


def peers(names, modules, call, inputs_used, check):
    """One on the GPU and one on the CPU. call(module, *arrays) is the work."""

    def peer(name, module, on_gpu):
        def prepare(inputs):
            to_device = importlib.import_module("cupy" if on_gpu else "numpy").asarray
            arrays = [to_device(getattr(inputs, used)) for used in inputs_used]
            imported = importlib.import_module(module)
            return lambda: call(imported, *arrays)

        return Peer(name, module.split(".")[0], prepare, on_gpu=on_gpu, check=check)

    return [peer(names[0], modules[0], True), peer(names[1], modules[1], False)]


def round_trip(row, name, **targets):
    def call(fft, array):
        return fft.irfftn(fft.rfftn(array), array.shape)

    found = peers(("cuFFT", "SciPy"), ("cupyx.scipy.fft", "scipy.fft"), call, [name], within(1e-6))
    return Row(row, [name], found, **targets)


def convolve(signal, array, kernel):
    return signal.fftconvolve(array, kernel, mode="same")


def richardson_lucy(restoration, array, kernel):
    return restoration.richardson_lucy(array, kernel, num_iter=20, clip=False)


def away_from_borders(ours, theirs):
    """The peers' borders are wrong, and the error creeps inwards with each iteration."""
    middle = tuple(slice(side * 3 // 8, side * 5 // 8) for side in ours.shape)
    return within(1e-5)(ours[middle], theirs[middle])


ROWS = [
    round_trip("fft", "field", must=9, goal=3.6),
    round_trip("fft_odd", "odd_field", must=10, goal=4),
    round_trip("fft_real", "field"),
    round_trip("fft_odd_real", "odd_field"),
    Row(
        "convolve",
        ["field", "psf"],
        peers(
            ("CuPy", "SciPy"),
            ("cupyx.scipy.signal", "scipy.signal"),
            convolve,
            ["field", "psf"],
            within(1e-6),
        ),
    ),
    Row(
        "deconvolve",
        ["light", "psf"],
        peers(
            ("cuCIM", "scikit-image"),
            ("cucim.skimage.restoration", "skimage.restoration"),
            richardson_lucy,
            ["light", "psf"],
            away_from_borders,
        ),
        must=300,
        goal=120,
    ),
]
