import numpy as np
from harness import Peer, Row, exactly, within
from workloads import ndimage


def with_ndimage(name, call, check=exactly):
    """CuPy and SciPy as peers. call(ndimage, array) works on the input of that name."""

    def prepare(inputs):
        module, to_device, _ = ndimage(inputs)
        array = to_device(getattr(inputs, name))
        return lambda: call(module, array)

    return [
        Peer("CuPy", "cupy", prepare, check=check),
        Peer("SciPy", "scipy", prepare, on_gpu=False, check=check),
    ]


def gaussian_peers(sigma):
    def cucim_gaussian(inputs):
        import cupy
        from cucim.skimage.filters import gaussian

        field = cupy.asarray(inputs.field)
        return lambda: gaussian(field, sigma=sigma, mode="nearest")

    def call(module, field):
        return module.gaussian_filter(field, sigma, mode="nearest")

    cucim = Peer("cuCIM", "cucim", cucim_gaussian, check=within(1e-6))
    return [cucim, *with_ndimage("field", call, within(1e-6))]


def box_peers(function, size):
    def call(module, field):
        return getattr(module, function)(field, size, mode="nearest")

    return with_ndimage("field", call)


def dilate_ball(module, field):
    z, y, x = np.mgrid[-3:4, -3:4, -3:4]
    ball = np.asarray(x * x + y * y + z * z <= 9, like=field)
    return module.maximum_filter(field, footprint=ball, mode="nearest")


ROWS = [
    Row("gaussian", ["field"], gaussian_peers(2), must=0.8, goal=0.5),
    Row("gaussian_wide", ["field"], gaussian_peers(8)),
    Row("median", ["field"], box_peers("median_filter", 3), must=1.5, goal=0.9),
    Row("median_wide", ["field"], box_peers("median_filter", 5)),
    Row("dilate", ["field"], box_peers("maximum_filter", 5), must=0.55, goal=0.42),
    Row("dilate_ball", ["field"], with_ndimage("field", dilate_ball)),
]
