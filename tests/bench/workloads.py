"""Inputs that several families share."""

import sys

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


@workload
def bone(inputs):
    """A micro-CT of bone at the size and with the noise of a laboratory's scan: 1.6 GB of u16."""
    size = [length * inputs.side // 512 for length in (1001, 999, 803)]
    fine = "v:astype{dtype='f32'}:resample{size={%d, %d, %d}, method='linear'}" % tuple(size)
    voxels = inputs.computed(f"({fine} * 200 + 2000):astype{{dtype='u16'}}", inputs.scan("bone"))
    _, to_device, to_host = ndimage(inputs)
    arrays = sys.modules[type(to_device(np.zeros(1))).__module__]
    random = arrays.random.default_rng(0)
    for plane in voxels:
        noise = 150 * random.standard_normal(plane.shape, dtype=np.float32)
        plane[:] = to_host((to_device(plane) + noise).round().clip(0, 65535).astype(np.uint16))
    return voxels


@workload
def struts(inputs):
    smooth = "v:gaussian{sigma=1}"
    return inputs.computed(f"{smooth}:threshold{{above={smooth}:otsu()}}", inputs.path("bone"))


@workload
def marrow(inputs):
    return 1 - np.load(inputs.path("struts"))


@workload
def rock(inputs):
    """The pores of Berea sandstone, 400 voxels a side."""
    return inputs.computed("v:threshold{at_most=0}", inputs.scan("berea.tif"))


@workload
def cells(inputs):
    return inputs.computed("v:split{h=1}", inputs.path("rock"))
