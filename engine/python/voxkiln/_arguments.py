"""Arguments that are not plain: arrays, paths, NumPy's scalars, functions and so on."""

import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentError, warn
from ._exports import DType
from ._imports import OnGpu, OnHost, find, is_array, size_of
from ._session import call, classes, front

# As an operation declares one.
Parameter = Mapping[str, Any]

ANYTHING: Parameter = {"type": "any"}
POINTER: Parameter = {"type": "pointer"}  # what a kernel takes
VOLUMES = {"volume", "aligned"}


def _count_parameters(function: Callable[..., object]) -> int | None:
    """Those with defaults keep them, but for a first one. None if there is no limit or telling."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return None
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return None
    return sum(
        p.kind < p.VAR_POSITIONAL and (i == 0 or p.default is p.empty)
        for i, p in enumerate(parameters)
    )


def with_its_arguments(function: Callable[..., object]) -> Callable[..., object]:
    """As in Lua, a function gets no more arguments than it takes."""
    count = _count_parameters(function)
    return lambda *arguments: function(*arguments[:count])


def _callback(function: Callable[..., object], is_test: bool) -> object:
    """A tuple stands for several results."""
    function = with_its_arguments(function)

    def run(*arguments: object) -> tuple[object, ...]:
        result = function(*arguments)
        if is_test:  # to Lua, 0 and "" would be true
            return (bool(result),)
        converter = Converter(arguments)
        results = tuple(map(converter.convert, result if type(result) is tuple else (result,)))
        converter.finish()
        return results

    return _native.make_function(run)


def _name_of_type(name: str) -> str:
    if name == "bool":  # which Lua takes for u8, and would round to
        raise ArgumentError("a volume holds no booleans; `v != 0` makes a mask, of u8")
    return name


def _is_frame(thing: object) -> bool:
    return hasattr(thing, "columns") and hasattr(thing, "reset_index")


def to_table(columns: Any) -> Any:
    """From a dict of columns, or a pandas DataFrame, whose index counts if it has a name."""
    if _is_frame(columns) and any(columns.index.names):
        columns = columns.reset_index()
    names = list(map(str, columns.keys()))
    if len(set(names)) < len(names):
        raise ArgumentError("two columns of the table have the same name")
    cells = [Converter(()).convert(columns[name], {"type": "list"}) for name in columns.keys()]
    lengths = {len(column) if isinstance(column, list) else -1 for column in cells}
    if len(lengths) > 1 or -1 in lengths:
        raise ArgumentError("the columns of a table must be lists of one length")
    return front("table", names, cells, max(lengths, default=0))


def _first_volume(arguments: Iterable[object]) -> Any:
    """Among the arguments, and among the items of those that are dicts or begin with a volume."""
    for argument in arguments:
        items = argument[:1] if isinstance(argument, list | tuple) else [argument]
        for item in argument.values() if isinstance(argument, dict) else items:
            if isinstance(item, classes["volume"]):
                return item
    return None


class Converter:
    """Makes the arguments of one call plain."""

    def __init__(self, arguments: Iterable[object]) -> None:
        self._like = _first_volume(arguments)
        self._copies: dict[int, tuple[OnHost | OnGpu, object, object]] = {}
        self._has_borrowed = False

    def _to_volume(self, source: OnHost | OnGpu) -> object:
        """An array has no grid, so it takes that of the call's first volume, if it fits."""
        fits = self._like is not None and self._like.size == size_of(source.shape)
        value, is_shared = source.bring({"like": self._like} if fits else {}, None, True)
        self._has_borrowed |= is_shared or isinstance(source, OnGpu)
        return value

    def _to_pointer(self, thing: Any) -> object:
        """A kernel may write to it, so what it changes in a copy is written back afterwards."""
        if id(thing) in self._copies:
            return self._copies[id(thing)][1]
        source = find(thing).as_bits()
        value, is_shared = source.bring(None, None, False)
        self._has_borrowed = True
        if not is_shared or source.is_read_only:
            before = source.bring(None, None, True)[0] if is_shared else call("copy", value)[0]
            self._copies[id(thing)] = source, value, before
        return value

    def _from_array(self, thing: Any, kinds: Set[str], items: Parameter) -> object:
        """It becomes what the declaration asks for. Without one, two axes make it a volume."""
        axes = getattr(thing, "ndim", 3)
        if axes == 0:
            return self.convert(thing.item())
        if "pointer" in kinds:
            return self._to_pointer(thing)
        if "array" in kinds and (axes == 1 or not kinds & VOLUMES):
            if axes > 1 and tuple(thing.shape[1:]) != (3,):
                raise ArgumentError(
                    f"the array must be flat or in rows of three, not {tuple(thing.shape)}"
                )
            self._has_borrowed = True
            return find(thing).bring(None, None, True)[0]
        if kinds & VOLUMES and "list" not in kinds or "any" in kinds and axes > 1:
            return self._to_volume(find(thing))
        if "grid" in kinds:
            return call("grid", {"size": size_of(tuple(thing.shape))})[0]
        if items["type"] in VOLUMES:
            return [self.convert(item, items) for item in thing]
        return self.convert((thing if hasattr(thing, "tolist") else np.asarray(thing)).tolist())

    def _from_scalar(self, thing: object, is_for_kernel: bool) -> object:
        if isinstance(thing, np.void) or is_for_kernel and isinstance(thing, np.complexfloating):
            return thing.tobytes()
        if type(thing).__name__ == "NAType":  # pandas' missing cell
            return None
        if isinstance(thing, np.bool_):
            return bool(thing)
        if isinstance(thing, numbers.Real):
            return int(thing) if isinstance(thing, numbers.Integral) else float(thing)
        raise ArgumentError(f"cannot pass a {type(thing).__name__} to Voxkiln")

    def convert(self, thing: Any, parameter: Parameter = ANYTHING) -> object:
        if thing is None or isinstance(thing, int | float | str | bytes | _native.Handle):
            return thing
        kinds = set(parameter["type"].split("|"))
        items = POINTER if "pointer" in kinds else {"type": parameter.get("of", "any")}
        if isinstance(thing, os.PathLike):
            return os.fspath(thing)
        if isinstance(thing, DType | np.dtype) or "dtype" in kinds and isinstance(thing, type):
            return _name_of_type(np.dtype(thing).name)
        if "dtype" in kinds and not isinstance(thing, Iterable):  # torch.float32
            return _name_of_type(str(thing).rpartition(".")[2])
        if kinds & {"data table", "any"} and _is_frame(thing):
            return to_table(thing)
        if isinstance(thing, np.generic | numbers.Number):
            return self._from_scalar(thing, "pointer" in kinds)
        if is_array(thing):
            return self._from_array(thing, kinds, items)
        if isinstance(thing, Mapping):
            return {self.convert(key): self.convert(item, items) for key, item in thing.items()}
        if callable(thing):
            return _callback(thing, parameter.get("of") == "boolean")
        if isinstance(thing, Iterable):
            return [self.convert(item, items) for item in thing]
        return self._from_scalar(thing, False)

    def finish(self) -> None:
        """After this the caller's arrays are its own again, on whatever stream it uses them."""
        for source, value, before in self._copies.values():
            if front("is_same_memory", value, before):
                continue
            if not source.is_read_only:
                source.write_back(value, before)
            elif not front("has_same_elements", value, before):
                warn("the kernel wrote to a copy, as the array is read-only or on another device")
        if self._has_borrowed:
            call("sync")

    def call(self, function: _native.Handle, *arguments: object) -> tuple[Any, ...]:
        """With the arguments that this has converted."""
        try:
            return call(function, *arguments)
        except KeyboardInterrupt:
            self._copies, self._has_borrowed = {}, False  # or it would wait after all
            raise
        finally:
            self.finish()


def call_with(
    function: _native.Handle, *arguments: object, parameter: Parameter = ANYTHING
) -> tuple[Any, ...]:
    """For a function that has no declaration."""
    results = _native.call(function, *arguments)
    if results is None:
        converter = Converter(arguments)
        results = converter.call(function, *[converter.convert(a, parameter) for a in arguments])
    return results
