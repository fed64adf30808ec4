"""Arguments that are not plain: arrays, paths, NumPy's scalars, functions and so on."""

import inspect
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentError
from ._exports import DType
from ._imports import OnGpu, OnHost, find, is_array, size_of
from ._session import call, classes, front

# As an operation declares one.
Parameter = Mapping[str, Any]

ANYTHING: Parameter = {"type": "any"}
POINTER: Parameter = {"type": "pointer"}  # what a kernel takes
VOLUMES = {"volume", "aligned"}


def _count_parameters(function: Callable[..., object]) -> int | None:
    """None if there is no limit, or no telling."""
    try:
        kinds = [p.kind for p in inspect.signature(function).parameters.values()]
    except ValueError:
        return None
    if inspect.Parameter.VAR_POSITIONAL in kinds:
        return None
    return sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds)


def _callback(function: Callable[..., object], is_test: bool) -> object:
    """As in Lua, a function gets no more arguments than it takes, and may give several results."""
    count = _count_parameters(function)

    def run(*arguments: object) -> tuple[object, ...]:
        result = function(*arguments[:count])
        if is_test:  # to Lua, 0 and "" would be true
            return (bool(result),)
        converter = Converter(arguments)
        results = tuple(map(converter.convert, result if type(result) is tuple else (result,)))
        converter.finish()
        return results

    return _native.make_function(run)


def to_table(columns: Any) -> Any:
    """From a dict of columns, or a pandas DataFrame."""
    names = list(columns.keys())
    cells = [list(columns[name]) for name in names]
    if len(set(map(len, cells))) > 1:
        raise ArgumentError("the columns of a table must be equally long")
    length = len(cells[0]) if cells else 0
    return front("table", list(map(str, names)), Converter(()).convert(cells), length)


def _first_volume(arguments: Iterable[object]) -> Any:
    for argument in arguments:
        for item in argument.values() if isinstance(argument, dict) else (argument,):
            if isinstance(item, classes["volume"]):
                return item
    return None


class Converter:
    """Makes the arguments of one call plain."""

    def __init__(self, arguments: Iterable[object]) -> None:
        self._like = _first_volume(arguments)
        self._copies: dict[int, tuple[OnHost | OnGpu, object]] = {}
        self._has_borrowed = False

    def _to_volume(self, source: OnHost | OnGpu) -> object:
        """An array has no grid, so it takes that of the call's first volume, if it fits."""
        fits = self._like is not None and self._like.size == size_of(source.shape)
        value, is_shared = source.bring({"like": self._like} if fits else {}, None, True)
        self._has_borrowed |= is_shared or isinstance(source, OnGpu)
        return value

    def _to_pointer(self, thing: Any) -> object:
        """A kernel may write to it, so a copy is written back afterwards."""
        if id(thing) in self._copies:
            return self._copies[id(thing)][1]
        source = find(thing).as_bits()
        value, is_shared = source.bring(None, None, False)
        self._has_borrowed = True
        if not is_shared or source.is_read_only:
            self._copies[id(thing)] = source, value
        return value

    def _from_array(self, thing: Any, kinds: Set[str], items: Parameter) -> object:
        """It becomes what the declaration asks for. Without one, two axes make it a volume."""
        axes = getattr(thing, "ndim", 3)
        if axes == 0:
            return self.convert(thing.item())
        if "pointer" in kinds:
            return self._to_pointer(thing)
        if "array" in kinds and (axes == 1 or not kinds & VOLUMES):
            self._has_borrowed = True
            return find(thing).bring(None, None, True)[0]
        if kinds & VOLUMES and "list" not in kinds or "any" in kinds and axes > 1:
            return self._to_volume(find(thing))
        if "grid" in kinds:
            return call("grid", {"size": size_of(tuple(thing.shape))})[0]
        if items["type"] in VOLUMES:
            return [self.convert(item, items) for item in thing]
        return thing.tolist() if hasattr(thing, "tolist") else np.asarray(thing).tolist()

    def _from_scalar(self, thing: object, is_for_kernel: bool) -> object:
        if isinstance(thing, np.void) or is_for_kernel and isinstance(thing, np.complexfloating):
            return thing.tobytes()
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
            return np.dtype(thing).name
        if "dtype" in kinds and not isinstance(thing, Iterable):  # torch.float32
            return str(thing).rpartition(".")[2]
        if "data table" in kinds and hasattr(thing, "columns"):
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
        for source, value in self._copies.values():
            source.write_back(value)
        if self._has_borrowed:
            call("sync")


def call_with(
    function: _native.Handle, *arguments: object, parameter: Parameter = ANYTHING
) -> tuple[Any, ...]:
    """For a function that has no declaration."""
    results = _native.call(function, *arguments)
    if results is None:
        converter = Converter(arguments)
        results = call(function, *[converter.convert(item, parameter) for item in arguments])
        converter.finish()
    return results


def fill_as_python(options: dict[str, Any]) -> None:
    """Changes a template's `params` so that they fill it as the % operator would.

    That writes 2.0 where Lua would write 2, and passes over the names that it has no use for.
    """
    given = options.get("params")
    if not isinstance(given, Mapping):
        return
    where = {key: options.get(key) for key in ("file", "source", "include", "defines", "options")}
    types = dict(front("parameter_types", Converter(()).convert(where)))
    is_plain = all(kind == "undeclared" for kind in types.values())
    options["params"] = {}
    for name, value in given.items():
        is_float = isinstance(value, float | np.floating) and math.isfinite(value)
        if types.get(name) == "dtype":
            value = Converter(()).convert(value, {"type": "dtype"})
        elif is_float and types.get(name) == "undeclared":
            value = str(value)
        if name in types or not is_plain:
            options["params"][name] = value
