"""The one session, and the functions of its Lua module voxkiln.front.python."""

import functools
import threading
from typing import Any, NamedTuple

from . import _errors, _native

# The Python type of each class of value. "" is for all others.
classes: dict[str, type[_native.Handle]] = {"": _native.Handle}

_native.start(classes, _errors.make_error, _errors.tell, threading.main_thread().ident or 0)
functions: dict[str, _native.Handle] = _native.evaluate("require('voxkiln.front.python')")


def call(function: _native.Handle | str, *arguments: object) -> tuple[Any, ...]:
    """The arguments must be plain."""
    results = _native.call(function, *arguments)
    if results is None:
        raise _errors.ArgumentError(f"cannot pass {arguments!r} to Voxkiln")
    return results


def front(name: str, *arguments: object) -> Any:
    """The first result of one of those functions."""
    results = call(functions[name], *arguments)
    return results[0] if results else None


class Device(NamedTuple):
    gpu: int  # -1 for the host
    stream: int
    can_borrow: bool


@functools.cache
def device() -> Device:
    return Device(*_native.device())


def _write(text: str) -> tuple[()]:
    print(text.encode(errors="surrogateescape").decode(errors="replace"), end="")
    return ()


front("print_to", _native.make_function(_write))
