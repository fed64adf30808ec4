"""Our elements as other libraries' arrays: NumPy's, DLPack's and the CUDA array interface."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._errors import ExchangeError, MissingNameError
from ._session import call, device, front

HOST, CUDA = 1, 2  # DLPack's types of device
DEFAULT_STREAM, NO_STREAM = 1, -1  # as DLPack names them; CUDA's own handle for the first is 1 too
KINDS = "iuf"  # in the order of DLPack's codes


class DType:
    """A type of element. It prints as "u16", and NumPy takes it for `numpy.uint16`.

    It is no string, because to NumPy "u8" means 8 bytes.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.itemsize = int(name[1:]) // 8
        self.dtype: np.dtype[Any] = np.dtype(f"{name[0]}{self.itemsize}")

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return other in (self.name, self.dtype.name)
        return isinstance(other, DType | np.dtype | type) and bool(self.dtype == other)

    def __hash__(self) -> int:
        return hash(self.name)


class _Loan:
    """What a NumPy array keeps as its base."""

    def __init__(self, value: "Elements") -> None:
        shape, dtype = value._layout()
        address, self._loan = _native.lend(value)
        self.__array_interface__ = {
            "shape": shape,
            "typestr": dtype.dtype.str,
            "data": (address, False),
            "version": 3,
        }


def _for_numpy(thing: Any) -> Any:
    if type(thing) in (list, tuple):
        return type(thing)(map(_for_numpy, thing))
    return np.asarray(thing) if isinstance(thing, Elements) else thing


class Elements(_native.Handle):
    """What volumes, arrays and pictures have in common."""

    def _layout(self) -> tuple[tuple[int, ...], DType]:
        shape, name = front("layout", self)
        return tuple(shape), DType(name)

    @property
    def shape(self) -> tuple[int, ...]:
        """As NumPy has it: (z, y, x) for a volume, and (rows, columns, 3) for a picture."""
        return self._layout()[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> DType:
        return self._layout()[1]

    def _in_memory(self, copy: bool | None) -> "Elements":
        if not front("is_streamed", self):
            return self
        if copy is False:
            raise ExchangeError("a streamed volume lies on disk, so it must be copied")
        loaded: Elements = call("load", self)[0]
        return loaded

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if device().gpu >= 0 and copy is False:
            raise ExchangeError("it is on the GPU, so NumPy needs a copy")
        source = self._in_memory(copy)
        if device().gpu < 0 and not copy:
            result = np.asarray(_Loan(source))
        else:
            shape, own = source._layout()
            result = np.empty(shape, own.dtype)
            _native.download(source, result.ctypes.data, result.nbytes)
        if dtype is not None and copy is False and result.dtype != dtype:
            raise ExchangeError(f"it holds {result.dtype}, so {np.dtype(dtype)} needs a copy")
        return np.asarray(result, dtype)

    def __array_function__(
        self, function: Callable[..., Any], types: object, inputs: Any, options: dict[str, Any]
    ) -> Any:
        """Else NumPy would take our methods for its own, which have the same names."""
        return function(*_for_numpy(inputs), **{k: _for_numpy(v) for k, v in options.items()})

    @property
    def __array_interface__(self) -> dict[str, Any]:
        if device().gpu >= 0 or front("is_streamed", self):
            raise MissingNameError("only what is in the host's memory has __array_interface__")
        view = self.__array__()  # as the data, it is kept by the consumer, and the loan with it
        return {**view.__array_interface__, "data": view}

    def __dlpack_device__(self) -> tuple[int, int]:
        return (HOST, 0) if device().gpu < 0 else (CUDA, device().gpu)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        own = self.__dlpack_device__()
        is_versioned = max_version is not None and max_version[0] >= 1
        if dl_device is not None and tuple(dl_device) != own:
            if dl_device[0] != HOST:
                raise ExchangeError(f"it is on DLPack's device {own}, and not on {dl_device}")
            host: Any = self.__array__(copy=copy)
            return host.__dlpack__(max_version=max_version) if is_versioned else host.__dlpack__()
        source = self._in_memory(copy)
        if copy and source is self:
            source = front("copy", self)
        shape, dtype = source._layout()
        address, loan = _native.lend(source)
        if own[0] == CUDA and stream != NO_STREAM:
            _native.order(device().stream, stream or DEFAULT_STREAM)
        element = (KINDS.index(dtype.name[0]), 8 * dtype.itemsize)
        return _native.to_capsule(
            loan, address, shape, element, own, is_versioned, source is not self
        )

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if device().gpu < 0 or front("is_streamed", self):
            raise MissingNameError("only what is on a GPU has __cuda_array_interface__")
        # Its consumer keeps nothing but this object, which must therefore keep the loan.
        if "_loan" not in vars(self):
            self._loan = _Loan(self)
        return {**self._loan.__array_interface__, "strides": None, "stream": device().stream}
