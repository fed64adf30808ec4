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


def ball(radius):
    z, y, x = np.indices([2 * radius + 1] * 3) - radius
    return x * x + y * y + z * z <= radius * radius


def dilate_ball(module, field):
    return module.maximum_filter(field, footprint=np.asarray(ball(3), like=field), mode="nearest")


def on_a_sample(name, footprint, combine):
    """Checks voxels by brute force. A tenth of their coordinates lie at an end of their axis."""

    def check(ours, inputs):
        voxels = np.load(inputs.path(name), mmap_mode="r")
        last, random = np.array(voxels.shape) - 1, np.random.default_rng(0)
        points = np.rint(random.uniform(-0.055, 1.055, (5000, 3)).clip(0, 1) * last).astype(int)
        offsets = np.argwhere(footprint) - len(footprint) // 2
        theirs = [combine(voxels[tuple((p + offsets).clip(0, last).T)]) for p in points]
        return exactly(ours[tuple(points.T)], theirs)

    return check


ROWS = [
    Row("gaussian", ["field"], gaussian_peers(2), must=0.8, goal=0.5),
    Row("gaussian_wide", ["field"], gaussian_peers(8)),
    Row("median", ["field"], box_peers("median_filter", 3), must=1.5, goal=0.9),
    Row("median_wide", ["field"], box_peers("median_filter", 5)),
    Row("dilate", ["field"], box_peers("maximum_filter", 5), must=0.55, goal=0.42),
    Row("dilate_ball", ["field"], with_ndimage("field", dilate_ball)),
    Row(
        "median_bone",
        ["bone"],
        must=350,
        goal=150,
        check=on_a_sample("bone", np.ones((7, 7, 7)), np.median),
        on_cpu=False,
    ),
    Row(
        "dilate_struts",
        ["struts"],
        must=15,
        goal=5,
        check=on_a_sample("struts", ball(10), np.max),
    ),
]
