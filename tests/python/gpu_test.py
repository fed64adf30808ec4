"""PyTorch, CuPy and JAX on the same GPU: pointers, stream order and lifetimes."""

import os
import weakref

import numpy as np
import pytest
import voxkiln as vox

pytestmark = pytest.mark.only_on("cuda")

SHAPE = (64, 128, 128)
SLOW = """extern "C" __global__ void slow(float *to, const float *from, float add, int n) {
  for (long long start = clock64(); clock64() - start < 200000000;) {}
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    to[i] = from[i] + add;
}"""
COUNT = int(np.prod(SHAPE))


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def ours_slowly(to, source, add):
    vox.kernel(source=SLOW).launch({"grid": 8, "block": 256}, to, source, add, COUNT)


def cupys_slowly(cupy, to, source, add):
    cupy.RawKernel(SLOW, "slow")((8,), (256,), (to, source, np.float32(add), np.int32(COUNT)))


def twice(test):
    """A first run loads kernels and grows pools, and so waits where the second does not."""
    return pytest.mark.parametrize("run", [1, 2])(test)


def test_the_pointer_stays_the_same(torch, cupy):
    tensor, array = torch.rand(SHAPE, device="cuda"), cupy.random.rand(*SHAPE)
    for theirs, address in ((tensor, tensor.data_ptr()), (array, array.data.ptr)):
        for v in (vox.asvolume(theirs, copy=False), vox.asvolume(OnlyInterface(theirs))):
            assert torch.from_dlpack(v).data_ptr() == cupy.from_dlpack(v).data.ptr == address
            assert (
                torch.as_tensor(v, device="cuda").data_ptr() == cupy.asarray(v).data.ptr == address
            )
            assert v.get(3, 2, 1) == float(theirs[1, 2, 3]) and torch.from_dlpack(v).shape == SHAPE
    result = vox.asvolume(tensor) * 2
    assert torch.from_dlpack(result).data_ptr() == cupy.from_dlpack(result).data.ptr
    assert torch.equal(torch.from_dlpack(result), tensor * 2)
    assert cupy.from_dlpack(result, copy=True).data.ptr != cupy.from_dlpack(result).data.ptr


@twice
def test_we_wait_for_their_stream(torch, cupy, run):
    tensor, array = torch.zeros(SHAPE, device="cuda"), cupy.zeros(SHAPE, "f4")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor.fill_(1)
        torch.cuda._sleep(200_000_000)
        tensor.fill_(3)
        assert vox.asvolume(tensor).sum() == 3 * COUNT
    for add, wrap in enumerate((lambda a: a, OnlyInterface), 1):
        with cupy.cuda.Stream(non_blocking=True):
            cupys_slowly(cupy, array, array, 1)
            assert vox.asvolume(wrap(array)).sum() == add * COUNT


@twice
def test_their_stream_waits_for_us(torch, cupy, run):
    stream, v = torch.cuda.Stream(), vox.volume(size=SHAPE[::-1])
    slow = vox.kernel(source=SLOW)
    for add, take in enumerate((torch.from_dlpack, cupy.from_dlpack, cupy.asarray), 1):
        vox.sync()
        with torch.cuda.stream(stream), cupy.cuda.Stream(non_blocking=True):
            slow.launch({"grid": 8, "block": 256}, v, v, 1, COUNT)
            assert float(take(v).sum()) == add * COUNT


@twice
def test_the_default_stream_keeps_its_order_with_ours(torch, run):
    tensor, result = torch.zeros(SHAPE, device="cuda"), vox.volume(size=SHAPE[::-1])
    v = vox.asvolume(tensor)
    torch.cuda._sleep(200_000_000)
    tensor.fill_(1)
    ours_slowly(result, v, 1)
    tensor.fill_(9)
    assert result.sum() == 2 * COUNT


@twice
def test_neither_side_reuses_memory_that_the_other_still_reads(cupy, run):
    v, copy = vox.volume(size=SHAPE[::-1], fill=1), cupy.zeros(SHAPE, "f4")
    view = cupy.from_dlpack(v)
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupys_slowly(cupy, copy, view, 0)
        v.free()
        del view
        result = vox.volume(size=SHAPE[::-1], fill=7)
        stream.synchronize()
        assert float(copy.sum()) == COUNT
        with vox.asvolume(copy) as borrowed:
            ours_slowly(result, borrowed, 1)
        del copy
        other = cupy.full(SHAPE, 9, "f4")
        assert result.sum() == 2 * COUNT and float(other.max()) == 9


def test_a_tensor_is_kept_and_then_let_go(torch):
    before = torch.cuda.memory_allocated()
    v = vox.asvolume(torch.ones((64, 512, 512), device="cuda"))
    assert torch.cuda.memory_allocated() > before and v.sum() == 1 << 24
    del v
    assert torch.cuda.memory_allocated() <= before


def test_an_interfaces_owner_is_kept(cupy):
    owner = OnlyInterface(cupy.ones(SHAPE))
    alive, v = weakref.ref(owner), vox.asvolume(owner)
    del owner
    vox.release_memory()
    assert alive() is not None and v.sum() == COUNT


def test_views_and_types_keep_their_values(torch, cupy, noise):
    for dtype in ("u1", "i2", "f2", "f4", "f8", "?"):
        host = (noise * 100).astype(dtype)
        for view in (lambda a: a[::-1, 1:, ::-2], lambda a: a.transpose(2, 0, 1), lambda a: a[1:]):
            array = view(cupy.asarray(host))
            assert np.array_equal(vox.asvolume(array), view(host))
            assert np.array_equal(vox.asvolume(OnlyInterface(array)), view(host))
    swapped = OnlyInterface(cupy.asarray(noise.byteswap().view("u4")))
    swapped.__cuda_array_interface__["typestr"] = ">f4"
    assert np.array_equal(vox.asvolume(swapped), noise)
    tensor = torch.tensor(noise, device="cuda").bfloat16()
    assert np.array_equal(vox.asvolume(tensor), tensor.float().cpu())
    assert np.array_equal(
        vox.asvolume(tensor[0, 0].expand(2, 3, 7)), tensor[0, 0].float().expand(2, 3, 7).cpu()
    )
    assert vox.astype(torch.tensor(noise), dtype=torch.float64).dtype == "f64"
    with pytest.raises(vox.Error, match="detach"):
        vox.asvolume(torch.ones(2, 2, device="cuda", requires_grad=True))


def test_a_kernel_writes_to_their_arrays(torch, cupy):
    wide = cupy.zeros((COUNT, 2), "f4")
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.ones(SHAPE, device="cuda")
        ours_slowly(tensor, tensor, 1)
        assert float(tensor.sum()) == 2 * COUNT
        ours_slowly(wide[::-1, 1], tensor, 1)
    assert wide.sum(0).tolist() == [0, 3 * COUNT]


def test_jax(noise):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jnp = pytest.importorskip("jax.numpy")
    array = jnp.asarray(noise)
    v = vox.asvolume(array, copy=False)
    assert v.__cuda_array_interface__["data"][0] == array.unsafe_buffer_pointer()
    assert np.array_equal(jnp.from_dlpack(v * 2), noise * 2)


def test_the_cpu_device_takes_their_arrays_too(torch, cupy, python):
    code = """
        import cupy, torch
        print(vox.asvolume(torch.ones(2, 3, device="cuda")).get(2, 1))
        print(vox.asvolume(cupy.ones((2, 3))).get(2, 1))
    """
    assert python(code, VOXKILN_DEVICE="cpu") == "1.0\n1.0\n"


def test_memory_goes_back_to_the_driver(cupy):
    vox.volume(size=(1024, 1024, 1024))
    before = cupy.cuda.runtime.memGetInfo()[0]
    vox.release_memory()
    assert cupy.cuda.runtime.memGetInfo()[0] - before >= 4e9
