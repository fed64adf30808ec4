"""The functions that only Python has."""

import os
from typing import Any

from ._arguments import Converter, call_with, to_table
from ._errors import ArgumentError
from ._functions import unpack
from ._imports import find, size_of
from ._session import front, functions
from ._values import Array, Grid, Table, Volume


def asvolume(
    array: object,
    *,
    spacing: object = None,
    origin: object = None,
    direction: object = None,
    unit: str | None = None,
    like: Volume | Grid | None = None,
    copy: bool | None = None,
) -> Volume:
    """A volume from an array of NumPy, CuPy, PyTorch or JAX, whose shape is (z, y, x) or (y, x).

    `spacing` and `origin` are x, y, z, and `like` gives those that are left out. The volume shares
    the array's memory if that is contiguous and on Voxkiln's device. copy=True always copies, and
    with copy=False it is an error if a copy is needed.
    """
    given = {"spacing": spacing, "origin": origin, "direction": direction, "unit": unit}
    converter = Converter(())
    place = {key: converter.convert(item, {"type": "list"}) for key, item in given.items()}
    if isinstance(array, Volume):
        if like is None and not copy and all(item is None for item in place.values()):
            return array
        like = array.grid if like is None else like
    source = find(array)
    if like is not None:
        if not isinstance(like, Volume | Grid):
            raise ArgumentError(f"like must be a volume or a grid, not a {type(like).__name__}")
        if like.size != size_of(source.shape):
            raise ArgumentError(f"the shape is {source.shape}, but like has {like.size[::-1]}")
        place["like"] = like
    volume: Volume = source.bring(place, copy, False)[0]
    return volume


def asarray(array: object, *, copy: bool | None = None) -> Array:
    """A flat array, as `asvolume` makes a volume."""
    flat: Array = find(array).bring(None, copy, False)[0]
    return flat


def astable(columns: object) -> Table:
    """A table from a dict of columns, or from a pandas DataFrame."""
    if isinstance(columns, Table):
        return columns
    if not hasattr(columns, "keys"):
        raise ArgumentError("astable takes a dict of columns; vox.table takes a list of rows")
    table: Table = to_table(columns)
    return table


def configure(
    *,
    device: str | None = None,
    memory: str | int | None = None,
    scratch: str | os.PathLike[str] | None = None,
    check: bool | None = None,
    specialize: bool | None = None,
    no_compile: bool | None = None,
    quiet: bool | None = None,
) -> None:
    """Sets what the program's options of these names do. The rest stay as they are.

    `device`, `memory` and `check` can be changed only before the device is first used.
    """
    memory = None if memory is None else str(memory)
    front("configure", Converter(()).convert(dict(locals())))


def lua(source: str, *arguments: object) -> Any:
    """Runs Lua, which has `vox` and gets the arguments as `...`, and returns what it returns."""
    return unpack(call_with(functions["run"], source, *arguments))
