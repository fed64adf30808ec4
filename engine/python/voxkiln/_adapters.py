"""The few built-in operations whose arguments mean something else to a Python user."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._arguments import Converter, with_its_arguments
from ._errors import ArgumentError
from ._native import Handle
from ._session import front
from ._viewer import view

# Takes the inputs, and then a dict of the options.
Run = Callable[[list[Any]], tuple[Any, ...]]


def _fill_as_python(run: Run, arguments: list[Any]) -> tuple[Any, ...]:
    """Python's % writes 2.0 where Lua would write 2, and passes over names it has no use for."""
    options = arguments[-1]
    if not isinstance(given := options.get("params"), Mapping):
        return run(arguments)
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
    return run(arguments)


def _each(run: Run, arguments: list[Any]) -> tuple[Any, ...]:
    """Unless they are to be recorded, the results stay in Python, and Lua gets their numbers."""
    files, work, options = arguments
    if not callable(work):
        return run(arguments)
    work = with_its_arguments(work)
    if options.get("resume") is not None:
        return run([files, lambda *given: (work(*given),), options])
    kept: list[object] = []

    def keep(*given: object) -> int | None:
        kept.append(work(*given))
        return None if kept[-1] is None else len(kept) - 1

    numbers, failures = run([files, keep, options])
    return [kept[number] for number in numbers], failures


def _paint(run: Run, arguments: list[Any]) -> tuple[Any, ...]:
    """A list would begin at label 1, where NumPy's table[labels] begins at 0."""
    options = arguments[-1]
    values = options.get("values")
    if hasattr(values, "items") and not hasattr(values, "columns"):  # a dict, or a pandas Series
        options["values"] = dict(values.items())
    elif not (values is None or isinstance(values, Handle) or hasattr(values, "columns")):
        raise ArgumentError(
            "paint: values must be a dict from label to value, or a table; for a lookup table that "
            "begins at label 0, give dict(enumerate(values))"
        )
    return run(arguments)


ADAPTERS = {
    "kernel": _fill_as_python,
    "tune": _fill_as_python,
    "each": _each,
    "paint": _paint,
    "view": view,
}
