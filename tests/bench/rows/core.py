from harness import Peer, Row, exactly, within
from workloads import ndimage


def cupy_map(inputs):
    import cupy

    a, b = cupy.asarray(inputs.field), cupy.asarray(inputs.depth)
    return lambda: (a * 2 + b > 0.5).astype(cupy.uint8)


def numpy_map(inputs):
    return lambda: (inputs.field * 2 + inputs.depth > 0.5).astype("uint8")


def laplace(inputs):
    module, to_device, _ = ndimage(inputs)
    field = to_device(inputs.field)
    return lambda: module.laplace(field, mode="nearest")


def cupy_launches(inputs):
    import cupy

    add = cupy.RawKernel('extern "C" __global__ void add(float *a) { a[threadIdx.x] += 1; }', "add")

    def work():
        a = cupy.zeros(32, cupy.float32)
        for _ in range(10000):
            add((1,), (32,), (a,))
        return a

    return work


ROWS = [
    Row("copy", ["field"], check=lambda ours, inputs: exactly(ours, inputs.field)),
    Row(
        "map",
        ["field", "depth"],
        [Peer("CuPy", "cupy", cupy_map), Peer("NumPy", "numpy", numpy_map, on_gpu=False)],
        must=0.5,
        goal=0.43,
    ),
    Row(
        "laplacian",
        ["field"],
        [
            Peer("CuPy", "cupy", laplace, check=within(1e-4)),
            Peer("SciPy", "scipy", laplace, on_gpu=False, check=within(1e-4)),
        ],
        must=0.55,
        goal=0.43,
    ),
    Row("launches", [], [Peer("CuPy", "cupy", cupy_launches)], must=55, goal=15),
]
