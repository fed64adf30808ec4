"""NumPy's arrays in and out: values, sharing and lifetimes."""

import ctypes
import gc
import sys
import weakref

import numpy as np
import pytest
import voxkiln as vox

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", ">u2", ">i8", ">f4", "f2", "?"]
VIEWS = [
    lambda a: a,
    lambda a: a[::-1, :, ::-1],
    lambda a: a[1:, ::2, 1::3],
    lambda a: a.transpose(2, 0, 1),
    lambda a: np.broadcast_to(a[0, 0], (2, 3, 7)),
    lambda a: np.frombuffer(b"-" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
]
ADD = """__global__ void add(float *to, float *from, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] += from[i];
}"""


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def placed(array, offset=0):
    """A copy that starts so many bytes past a multiple of 64."""
    room = np.empty(array.nbytes + 128, np.uint8)
    start = -room.ctypes.data % 64 + offset
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("dtype", TYPES)
def test_values_survive_any_layout(noise, dtype):
    for view in VIEWS:
        array = view((noise * 100 - 20).astype(int).astype(dtype))
        v = vox.asvolume(array)
        assert v.size == array.shape[::-1] and v.get(1, 2, 1) == array[1, 2, 1]
        assert np.array_equal(np.asarray(v), array)
        assert np.array_equal(np.from_dlpack(v, device="cpu"), array)


def test_shapes_and_grids(noise):
    v = vox.asvolume(noise[None, None], spacing=np.array([1, 2, 3]), origin=(4, 5, 6), unit="mm")
    assert (v.shape, v.spacing, v.origin, v.unit) == ((5, 6, 7), (1, 2, 3), (4, 5, 6), "mm")
    assert vox.asvolume(noise, like=v).grid == v.grid and vox.asvolume(v) is v
    assert vox.asvolume(v, unit="um").spacing == v.spacing
    assert vox.asvolume(noise[0]).size == (7, 6, 1) and vox.asvolume([[1, 2]]).sum() == 3
    assert len(vox.asarray(noise)) == 210 and np.asarray(vox.asarray(np.zeros(0))).shape == (0,)
    assert np.array_equal(vox.asvolume(OnlyDLPack(noise)), noise)
    assert np.array_equal(v.stream(), noise)
    picture = v.picture(zoom=1)
    assert tuple(np.asarray(picture)[2, 3]) == picture.get(3, 2)


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.zeros((2, 2, 2, 2)), "choose one channel"),
        (np.zeros((2, 2), complex), "complex"),
        (np.array([["a"]]), "integers and floats"),
        (np.ma.masked_equal(np.eye(2), 0), "mask"),
        (np.zeros((0, 2, 2)), "size"),
        ([[1], [2, 3]], "cannot take the list"),
    ],
)
def test_what_is_no_volume_is_refused(array, text):
    with pytest.raises(vox.Error, match=text):
        vox.asvolume(array)


@pytest.mark.only_on("cpu")
def test_the_cpu_shares_memory_both_ways(noise):
    array = placed(noise)
    v = vox.asvolume(array, copy=False)
    assert np.asarray(v).ctypes.data == np.from_dlpack(v).ctypes.data == array.ctypes.data
    kept = [v.copy(), v.with_(spacing=2), vox.asvolume(array, copy=True), np.array(v)]
    v.fill(value=2)
    assert array.min() == 2 and all(np.array_equal(copy, noise) for copy in kept)
    with pytest.raises(ValueError, match="not contiguous"):
        vox.asvolume(array[:, ::2], copy=False)


@pytest.mark.only_on("cpu")
def test_kernels_need_no_more_than_16_bytes_of_alignment():
    array = placed(np.random.default_rng(1).random((8, 16, 128)), 16)
    v = vox.asvolume(array, copy=False)
    steps = vox.map("a[1,0,0] - a", {"a": v}, dtype="f64", border="wrap")
    assert np.array_equal(steps, np.roll(array, -1, 2) - array)


def test_writing_to_a_view_changes_no_other_value():
    v = vox.volume(size=(4, 4, 4), fill=1)
    twin, mesh = v.copy(), vox.mesh(vertices=np.eye(3), faces=[[0, 1, 2]])
    np.asarray(v)[...] = 5
    np.asarray(mesh.vertices)[...] = 5
    assert twin.sum() == 64 and mesh.bounds()[1] == (1, 1, 1)


def test_read_only_and_passed_arrays_are_left_alone(noise):
    array = placed(noise)
    vox.fill(array, value=0)
    array.flags.writeable = False
    assert vox.asvolume(array).fill(value=0).sum() == 0
    assert np.array_equal(array, noise)


def test_a_view_outlives_its_volume():
    views = []
    for take in (np.asarray, lambda v: np.from_dlpack(v, device="cpu")):
        with vox.volume(size=(64, 64, 64), fill=7) as v:
            views.append(take(v))
        del v
    vox.release_memory()
    others = [vox.volume(size=(64, 64, 64), fill=1) for _ in views]
    assert others and all((view == 7).all() for view in views)


@pytest.mark.only_on("cpu")
def test_a_volume_keeps_its_array_as_long_as_needed(noise):
    array = placed(noise)
    alive, v = weakref.ref(array), vox.asvolume(array, copy=False)
    del array
    vox.release_memory()
    assert alive() is not None and np.array_equal(v, noise)
    del v
    vox.release_memory()
    assert alive() is None


def test_a_large_volume_is_freed_at_once():
    vox.release_memory()
    before = vox.stats()["bytes_in_use"]
    v = vox.volume(size=(512, 512, 64))
    v.__dlpack__()  # which nobody consumes
    del v
    assert vox.stats()["bytes_in_use"] == before


def test_a_kernel_writes_to_any_array(noise):
    add, wide = vox.kernel(source=ADD), noise.astype(">f4")
    add.launch({"over": 105}, wide[:, ::-2], np.ones(105, np.float32), 105)
    assert np.array_equal(wide[:, 1::2], noise[:, 1::2] + 1)
    assert np.array_equal(wide[:, ::2], noise[:, ::2])
    square = np.ones((2, 2), np.float32)
    add.launch({"over": 4}, square, square.T, 4)
    assert square.tolist() == [[2, 2], [2, 2]]
    fixed = np.frombuffer(bytes(4), np.float32)
    with pytest.warns(vox.Warning, match="read-only"):
        add.launch({"over": 1}, fixed, np.ones(1, np.float32), 1)


def test_a_kernel_takes_structs_halves_and_complex_numbers():
    source = """#include <cuda_fp16.h>
    struct P { int n; float x; };
    __global__ void f(P *p, __half *h, float2 *c) { p[1].x = __half2float(h[1]) + c[1].y; }"""
    structs = np.zeros(2, [("n", "i4"), ("x", "f4")])
    halves, complexes = np.array([0, 1.5], "f2"), np.array([0, 2j], "c8")
    vox.kernel(source=source).launch({"grid": 1, "block": 1}, structs, halves, complexes)
    assert structs[1]["x"] == 3.5


class MallocInfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def allocated_bytes():
    """By malloc, which Lua uses too, and roughly by Python's own allocator."""
    gc.collect()
    vox.release_memory()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    counts = mallinfo().counts
    return counts[4] + counts[7] + 64 * sys.getallocatedblocks()  # hblkhd and uordblks


def test_a_hundred_thousand_calls_leak_nothing(noise):
    table = vox.table([{"n": 1}])

    def work(rounds):
        for number in range(rounds):
            v = vox.asvolume(noise, spacing=(1, 2, 3), unit="mm").copy()
            assert v.spacing and v.__dlpack__(max_version=(1, 0))
            assert number % 50 or table.where(lambda row: vox.clock())
            with pytest.raises(vox.Error):
                v.crop(sise=[1, "two"])
        return allocated_bytes(), vox.stats()["bytes_in_use"]

    before, after = work(3000), work(15_000)  # each round makes at least 7 calls
    assert after[0] - before[0] < 150_000 and after[1] == before[1]
