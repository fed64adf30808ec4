"""Other libraries' arrays as our volumes and arrays."""

import ctypes
import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error, ExchangeError
from ._exports import CUDA, HOST, KINDS
from ._session import device, front

ALIGNMENT = 16  # of what can be borrowed
PINNED, MANAGED = 3, 13  # two more of DLPack's types of device
CODES = {**dict(enumerate(KINDS)), 4: "bf", 5: "c", 6: "b"}  # DLPack's, as kinds of element
OUR_TYPES = {"u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64"}
STAND_INS = {"b8": "u8", "f16": "f32", "bf16": "f32"}  # which hold each of their values

# The options of vox.grid for a volume, without the size. None is for a flat array.
Place = dict[str, Any] | None


def is_array(thing: object) -> bool:
    kind = type(thing)
    names = ("__dlpack__", "__array__", "__array_interface__", "__cuda_array_interface__")
    own = getattr(thing, "__dict__", ())
    return not isinstance(thing, type) and any(hasattr(kind, n) or n in own for n in names)


def _our_type(kind: str, size: int) -> str:
    name = f"{kind}{8 * size}"
    name = STAND_INS.get(name, name)
    if name not in OUR_TYPES:
        what = "complex numbers" if kind == "c" else "elements of that type"
        raise ExchangeError(f"Voxkiln holds integers and floats of up to 64 bits, not {what}")
    return name


def size_of(shape: tuple[int, ...]) -> tuple[int, ...]:
    """As x, y and z."""
    if math.prod(shape[:-3]) != 1:
        raise ExchangeError(
            f"a volume has the axes (z, y, x), but the shape is {shape}; choose one channel or time"
        )
    return (*reversed(shape[-3:]), 1, 1, 1)[:3]


def _shape_for(shape: tuple[int, ...], place: Place) -> object:
    return math.prod(shape) if place is None else {**place, "size": size_of(shape)}


def _must_not_copy(reason: str) -> ExchangeError:
    return ExchangeError(f"copy=False, but {reason}")


@dataclasses.dataclass
class OnHost:
    array: NDArray[Any]
    is_copy: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def is_read_only(self) -> bool:
        return self.is_copy or not self.array.flags.writeable

    def _obstacle(self) -> str | None:
        """What keeps the device from using the array where it lies."""
        array = self.array
        if device().gpu >= 0 or self.is_copy:
            return "the array is on another device"
        if not device().can_borrow:
            return "this device checks its kernels, in memory of its own"
        if not array.flags.c_contiguous or array.size == 0:
            return "the array is empty, or not contiguous"
        if not array.dtype.isnative or array.dtype.name.endswith("float16"):
            return f"the array's type is {array.dtype}"
        if array.ctypes.data % ALIGNMENT:
            return f"the array does not start at a multiple of {ALIGNMENT} bytes"
        return None

    def as_bits(self) -> "OnHost":
        """For a kernel's pointer: halves as u16, complex numbers as pairs, and structs as bytes."""
        dtype, array = self.array.dtype, self.array
        if dtype.name.endswith("float16"):
            array = array.view(f"{dtype.byteorder}u2")
        elif dtype.kind == "V":
            array = array[..., np.newaxis].view(np.uint8)
        elif dtype.kind == "c":
            array = array[..., np.newaxis].view(array.real.dtype)
        return OnHost(array, self.is_copy)

    def bring(self, place: Place, copy: bool | None, is_read_only: bool) -> tuple[Any, bool]:
        """The value, and whether it shares the array's memory."""
        array, obstacle = self.array, self._obstacle()
        kind = "bf" if array.dtype.name == "bfloat16" else array.dtype.kind
        name, shape = _our_type(kind, array.itemsize), _shape_for(array.shape, place)
        if obstacle and copy is False:
            raise _must_not_copy(obstacle)
        if not (obstacle or copy):
            is_read_only |= self.is_read_only
            return _native.make(name, shape, array.ctypes.data, array, is_read_only), True
        packed = np.ascontiguousarray(array, f"{name[0]}{int(name[1:]) // 8}")
        return _native.make(name, shape, packed.ctypes.data), False

    def write_back(self, value: Any, before: Any) -> None:
        """Only what has changed, since another argument may be a view of the same memory."""
        new, old = (np.asarray(each).reshape(self.shape) for each in (value, before))
        bits = f"u{new.itemsize}"
        np.copyto(self.array, new, "unsafe", where=new.view(bits) != old.view(bits))


@dataclasses.dataclass
class OnGpu:
    keeper: object
    address: int
    kind: str
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in bytes
    is_read_only: bool
    is_swapped: bool = False

    def _is_short_float(self) -> bool:
        return self.itemsize == 2 and self.kind in ("f", "bf")

    def _steps(self) -> list[tuple[int, int]]:
        """The length and the stride of each axis that has more than one element, fastest first."""
        packed = [self.itemsize * math.prod(self.shape[i + 1 :]) for i in range(len(self.shape))]
        axes = zip(self.shape, self.strides or packed, strict=True)
        return [(length, stride) for length, stride in axes if length > 1][::-1]

    def _obstacle(self) -> str | None:
        step = self.itemsize
        for length, stride in self._steps():
            if stride != step:
                return "the array is not contiguous"
            step *= length
        if self.is_swapped or self._is_short_float():
            return "the array is big-endian, or of 16-bit floats"
        if self.address % ALIGNMENT:
            return f"the array does not start at a multiple of {ALIGNMENT} bytes"
        return None

    def _strided(self) -> dict[str, Any]:
        """As lua/voxkiln/front/python/strided.lua takes it."""
        steps = self._steps()
        low = self.address + sum(min(0, (length - 1) * stride) for length, stride in steps)
        end = self.address + sum(max(0, (length - 1) * stride) for length, stride in steps)
        low -= low % ALIGNMENT
        return {
            "bytes": _native.make("u8", end + self.itemsize - low, low, self.keeper, False),
            "first": self.address - low,
            "axes": steps,
            "element": f"{self.kind}{8 * self.itemsize}",
            "is_swapped": self.is_swapped,
        }

    def as_bits(self) -> "OnGpu":
        if self.kind not in ("c", "V"):
            return dataclasses.replace(self, kind="u") if self._is_short_float() else self
        kind, size = ("f", self.itemsize // 2) if self.kind == "c" else ("u", 1)
        shape, strides = (
            (*self.shape, self.itemsize // size),
            self.strides and (*self.strides, size),
        )
        return dataclasses.replace(self, kind=kind, itemsize=size, shape=shape, strides=strides)

    def bring(self, place: Place, copy: bool | None, is_read_only: bool) -> tuple[Any, bool]:
        name, shape = _our_type(self.kind, self.itemsize), _shape_for(self.shape, place)
        if 0 in self.shape:
            return _native.make(name, shape, 0), True
        obstacle = self._obstacle()
        if obstacle and copy is False:
            raise _must_not_copy(obstacle)
        if obstacle or copy:
            return front("gather", self._strided(), name, shape), False
        is_read_only |= self.is_read_only
        return _native.make(name, shape, self.address, self.keeper, is_read_only), True

    def write_back(self, value: Any, before: Any) -> None:
        front("scatter", self._strided(), value, before)


def _from_dlpack(thing: Any) -> OnGpu:
    try:
        capsule = thing.__dlpack__(stream=device().stream, max_version=(1, 0))
    except TypeError:  # the protocol's own way to meet a producer from before version 1
        capsule = thing.__dlpack__(stream=device().stream)
    keeper, address, (code, bits, lanes), shape, strides, read_only = _native.from_capsule(capsule)
    kind, size = CODES.get(code, "?") if lanes == 1 else "?", bits // 8
    # They wrap round as addresses do, since CuPy divides a negative stride as if it were unsigned.
    in_bytes = strides and tuple(ctypes.c_int64(stride * size).value for stride in strides)
    return OnGpu(keeper, address, kind, size, shape, in_bytes, read_only)


def _from_interface(thing: object, interface: dict[str, Any]) -> OnGpu:
    if device().gpu < 0:
        raise ExchangeError("the array is on a GPU, but Voxkiln runs on the CPU; copy it there")
    if interface.get("mask") is not None:
        raise ExchangeError("the array has a mask; fill its gaps first")
    if interface.get("stream") is not None:
        _native.order(interface["stream"], device().stream)
    dtype, (address, read_only) = np.dtype(interface["typestr"]), interface["data"]
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    return OnGpu(
        thing, address, dtype.kind, dtype.itemsize, shape, strides, read_only, not dtype.isnative
    )


def _find(thing: Any) -> OnHost | OnGpu:
    kind, number = thing.__dlpack_device__() if hasattr(thing, "__dlpack_device__") else (None, 0)
    if kind == MANAGED and device().gpu >= 0 or (kind, number) == (CUDA, device().gpu):
        return _from_dlpack(thing)
    if kind not in (None, HOST, PINNED):
        return OnHost(np.from_dlpack(thing, device="cpu"), is_copy=True)
    if kind is None and hasattr(thing, "__cuda_array_interface__"):
        return _from_interface(thing, thing.__cuda_array_interface__)
    if np.ma.is_masked(thing):
        raise ExchangeError("the array has a mask; give its gaps a value with filled()")
    has_interface = hasattr(thing, "__array__") or hasattr(thing, "__array_interface__")
    return OnHost(np.asarray(thing) if kind is None or has_interface else np.from_dlpack(thing))


def find(thing: object) -> OnHost | OnGpu:
    """Where an array's elements lie. Work of ours from now on follows the work that made them."""
    try:
        return _find(thing)
    except Error:
        raise
    except (BufferError, RuntimeError, TypeError, ValueError) as problem:
        raise ExchangeError(f"cannot take the {type(thing).__name__}: {problem}") from problem
