"""The classes of value. Their fields and methods are Lua's, and the rest is what Python expects."""

import functools
import keyword
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native, _operations
from ._arguments import POINTER, call_with, to_table
from ._errors import ArgumentError, Error, MissingNameError, MissingRowError
from ._exports import Elements
from ._functions import as_list, unpack
from ._imports import find
from ._session import call, classes, front, functions

Self = TypeVar("Self", bound="Value")
Vector = tuple[float, float, float]


def name_in_lua(name: str) -> str:
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


class Value(_native.Handle):
    """Something that lives in the engine. It is freed when nothing refers to it."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind:
            classes[kind] = cls
            cls.__module__ = "voxkiln"

    def _member(self, name: str) -> Any:
        if name.startswith("_"):
            raise MissingNameError(f"{type(self).__name__} has no attribute {name}")
        member, problem = call(functions["member"], self, name_in_lua(name))
        if problem:
            raise MissingNameError(problem)
        return functools.partial(member, self) if isinstance(member, Function) else member

    if not TYPE_CHECKING:  # where it would make every slip of the pen an attribute
        __getattr__ = _member

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise MissingNameError(f"cannot set {name}; with_ makes a changed value")
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        own = (name + "_" * keyword.iskeyword(name) for name in front("members", self))
        return sorted({*super().__dir__(), *own})

    def __repr__(self) -> str:
        return str(front("text", self))

    def _repr_html_(self) -> str | None:
        markup: str | None = front("html", self)
        return markup

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        front("close", self)


classes[""] = Value


class Function(Value, kind="function"):
    """A Lua function. Keywords go to it as a table, after the other arguments."""

    def __call__(self, *arguments: object, **options: object) -> Any:
        return unpack(call_with(self, *arguments, *[options] * bool(options)))


class _OnGrid(Value):
    size: tuple[int, int, int]
    spacing: Vector
    origin: Vector
    direction: list[Vector]
    unit: str | None
    voxels: int


class Grid(_OnGrid, _operations.GridMethods, kind="grid"):
    """Where voxels lie. Its size, spacing and origin are in the order x, y, z."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and bool(front("equal", self, other))

    def __hash__(self) -> int:
        return hash(self.size)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = ("size", "spacing", "origin", "direction", "unit")
        return _restore, ("grid", {name: getattr(self, name) for name in fields})


def _restore(operation: str, options: dict[str, Any]) -> Any:
    return getattr(_operations, operation)(**options)


def _restore_volume(voxels: NDArray[Any], grid: Grid) -> Any:
    return find(voxels).bring({"like": grid}, None, False)[0]


def _operator(symbol: str, is_reflected: bool = False) -> Callable[["Volume", object], "Volume"]:
    def method(self: "Volume", other: object) -> "Volume":
        sides = (other, self) if is_reflected else (self, other)
        result: Volume = call_with(functions["operate"], symbol, *sides)[0]
        return result

    return method


class Volume(Elements, _OnGrid, _operations.VolumeMethods, kind="volume"):
    """Voxels on a grid. `size`, `spacing` and `origin` are x, y, z, and `shape` is (z, y, x)."""

    grid: Grid
    streamed: bool

    __array_priority__ = 1000  # so that NumPy leaves `array + volume` to us

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __and__, __rand__ = _operator("&"), _operator("&", True)
    __or__, __ror__ = _operator("|"), _operator("|", True)
    __xor__, __rxor__ = _operator("^"), _operator("^", True)

    def _compare(self, symbol: str, other: object) -> Any:
        is_operand = isinstance(other, int | float) or hasattr(other, "__array__")
        return _operator(symbol)(self, other) if is_operand else NotImplemented

    def __eq__(self, other: object) -> Any:
        return self._compare("==", other)

    def __ne__(self, other: object) -> Any:
        return self._compare("!=", other)

    __hash__ = object.__hash__

    def __neg__(self) -> "Volume":
        return self * -1

    def __invert__(self) -> "Volume":
        if self.dtype != "u8":
            raise ArgumentError(f"~ is for masks, and not for a volume of {self.dtype}")
        return _operator("==")(self, 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_volume, (np.array(self), self.grid)

    def __bool__(self) -> bool:
        raise Error("a volume is neither true nor false; use count(), equals() or `is None`")


class Array(Elements, Value, _operations.ArrayMethods, kind="array"):
    """Flat elements on the device."""

    length: int

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[float]:
        yield from np.asarray(self).tolist()


class Picture(Elements, Value, _operations.PictureMethods, kind="picture"):
    """Rows of 8-bit red, green and blue."""

    size: list[int]
    get: Callable[[int, int], tuple[int, int, int]]
    free: Callable[[], None]

    def _repr_html_(self) -> None:
        return None

    def _repr_png_(self) -> str:
        return str(front("png", self))


class Mesh(Value, _operations.MeshMethods, kind="mesh"):
    """Triangles over shared vertices. Its arrays are flat; `to_dict` gives them in rows."""

    vertex_count: int
    face_count: int
    unit: str | None
    streamed: bool
    vertices: Array
    faces: Array
    normals: Array | None
    values: Array | None
    colors: Array | None
    copy: Callable[[], "Mesh"]
    load: Callable[[], "Mesh"]
    with_: Callable[..., "Mesh"]
    totable: Callable[[], dict[str, Any]]
    free: Callable[[], None]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, ("mesh", {**self.to_dict(), "unit": self.unit})

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The parts that it has, as NumPy arrays with a row for each vertex or face."""
        shapes = {name: (-1, 3) for name in ("vertices", "faces", "normals", "colors")}
        parts = {name: getattr(self, name) for name in (*shapes, "values")}
        return {
            name: np.array(part).reshape(shapes.get(name, -1))
            for name, part in parts.items()
            if part is not None
        }


class Table(Value, _operations.TableMethods, kind="data table"):
    """Named columns. `t["name"]` is a column, `t[0]` is the first row, and iterating gives rows."""

    columns: list[str]
    with_: Callable[..., "Table"]

    def __len__(self) -> int:
        return int(front("length", self))

    def __getitem__(self, key: SupportsIndex | str) -> Any:
        if isinstance(key, str):
            return as_list(call("column", self, key)[0], len(self))
        if not hasattr(key, "__index__"):
            raise ArgumentError(
                "a table takes a column's name or a row's number; see where and sort"
            )
        number, length = operator.index(key), len(self)
        if not -length <= number < length:
            raise MissingRowError(f"there is no row {number} in a table of {length}")
        row = dict(front("item", self, number % length + 1))
        return {name: row.get(name) for name in self.columns}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = self.to_dict()
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __reduce__(self) -> tuple[Any, ...]:
        return to_table, (self.to_dict(),)

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column as a list, with None for a missing cell. pandas.DataFrame takes this."""
        return {name: self[name] for name in self.columns}


class Kernel(Value, _operations.KernelMethods, kind="kernel"):
    """A compiled CUDA kernel."""

    entry: str
    source: str
    ptx: str
    specialized: bool

    def launch(self, shape: dict[str, Any], *arguments: object) -> None:
        """Runs it over {"over": n}, or {"grid": ..., "block": ..., "shared": ...}.

        Another library's array may stand for a pointer, and gets what the kernel writes.
        """
        if _native.call(functions["launch"], self, shape, *arguments) is None:
            plain = call_with(functions["identity"], shape)[0]
            call_with(functions["launch"], self, plain, *arguments, parameter=POINTER)

    def constant(self, name: str, *data: object) -> Any:
        """Fills a __constant__ or __device__ variable. Without data, reads it."""
        result = self._member("constant")(name, *data)
        return result.encode(errors="surrogateescape") if isinstance(result, str) else result

    def array(self, parameter: str, items: object) -> Array:
        """A list of structs, laid out on the device as the pointer of that name takes them."""
        result: Array = self._member("array")(parameter, items)
        return result

    def bytes(self, parameter: str, items: object) -> Any:
        """The same layout, as bytes."""
        return self._member("bytes")(parameter, items).encode(errors="surrogateescape")


class Geometry(Value, _operations.GeometryMethods, kind="geometry"):
    """The views of a tomographic scan."""

    beam: str
    views: int
    detector: list[int]
    pixel: list[float]
    vectors: list[list[float]]
    angles: list[float] | None
    offset: list[float] | None
    tilt: list[float] | None
    curved: bool
    unit: str | None
    isocenter: Vector | None
    with_: Callable[..., "Geometry"]


class Report(Value, _operations.ReportMethods, kind="report"):
    """Results as one HTML page."""

    title: str
    add: Callable[..., "Report"]


class Texture(Value, _operations.TextureMethods, kind="texture"):
    """A volume for a kernel's texture fetches."""


class Transfer(Value, _operations.TransferMethods, kind="transfer"):
    """From values to colours and opacities."""
