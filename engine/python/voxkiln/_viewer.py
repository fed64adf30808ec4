"""Keeps the viewer's page answered while Python does other things, or waits at its prompt."""

import atexit
import functools
import os
import select
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import _native
from ._session import call


def _is_at_prompt() -> bool:
    """In a notebook or an interactive Python. IPython sets ps1 too."""
    return hasattr(sys, "ps1") or bool(sys.flags.interactive) or "ipykernel" in sys.modules


@functools.cache
def _start_attending(descriptor: int) -> None:
    """The thread takes turns on the session like any other, and ends before Python does."""
    stopped, stop = os.pipe()

    def serve() -> None:
        while stopped not in select.select([descriptor, stopped], [], [])[0]:
            call(_functions()["attend"])

    def finish() -> None:
        if thread.is_alive():  # which it is not in a forked child
            os.write(stop, b"x")
            thread.join()

    thread = threading.Thread(target=serve, name="voxkiln viewer", daemon=True)
    thread.start()
    atexit.register(finish)


@functools.cache
def _functions() -> dict[str, _native.Handle]:
    functions: dict[str, _native.Handle] = _native.evaluate("require('voxkiln.front.view')")
    return functions


def view(run: Callable[[list[Any]], tuple[Any, ...]], arguments: list[Any]) -> tuple[Any, ...]:
    share = _functions()["share"]
    call(share, _is_at_prompt())
    try:
        return run(arguments)
    finally:
        (descriptor,) = call(share, _is_at_prompt())
        if descriptor is not None:
            _start_attending(descriptor)
