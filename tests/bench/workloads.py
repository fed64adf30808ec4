"""Inputs that several families share."""

import numpy as np
from harness import workload


def ndimage(inputs):
    """SciPy's ndimage, or CuPy's where that saves a minute, and the functions to and from it."""
    try:
        if inputs.on_gpu:
            import cupy
            import cupyx.scipy.ndimage

            return cupyx.scipy.ndimage, cupy.asarray, cupy.asnumpy
    except ImportError:
        pass
    import scipy.ndimage

    return scipy.ndimage, np.asarray, np.asarray


def random_field(inputs, side, seed=0):
    """White noise, blurred by a Gaussian of sigma 4 with wrapped borders, of unit deviation."""
    module, to_device, to_host = ndimage(inputs)
    noise = np.random.default_rng(seed).standard_normal((side,) * 3, dtype=np.float32)
    blurred = module.gaussian_filter(to_device(noise), 4, mode="wrap")
    return to_host(blurred / blurred.std())


@workload
def field(inputs):
    return random_field(inputs, inputs.side)


@workload
def solid(inputs):
    return (inputs.field > 0).astype(np.uint8)


@workload
def depth(inputs):
    module, to_device, to_host = ndimage(inputs)
    return to_host(module.distance_transform_edt(to_device(inputs.solid)).astype(np.float32))


@workload
def corridor(inputs):
    """One passage, 4 voxels wide and high, that winds through the whole of the middle slab."""
    side = inputs.side
    plan = np.zeros((side, side), np.uint8)
    for turn, y in enumerate(range(0, side - 4, 8)):
        plan[y : y + 4] = 1
        plan[y + 4 : y + 8, slice(-4, None) if turn % 2 == 0 else slice(0, 4)] = 1
    passage = np.zeros((side,) * 3, np.uint8)
    passage[side // 2 : side // 2 + 4] = plan
    return passage
