from collections.abc import Callable, Mapping
from typing import Any

version: str

class Handle: ...

def start(
    classes: Mapping[str, type[Handle]],
    make_error: Callable[[int, str], BaseException],
    tell: Callable[[bool, str], None],
    main_thread: int,
    /,
) -> None: ...
def evaluate(expression: str, /) -> Any: ...

# None, with nothing called, if an argument is not plain.
def call(function: Handle | str, /, *arguments: object) -> tuple[Any, ...] | None: ...
def make_function(function: Callable[..., tuple[object, ...]], /) -> Any: ...

# The GPU's number or -1, its stream, and whether it can borrow.
def device() -> tuple[int, int, bool]: ...

# It borrows the memory if there is a keeper, and else uploads it.
def make(
    dtype: str, shape: object, address: int, keeper: object = ..., is_read_only: bool = ..., /
) -> Any: ...
def download(value: Handle, address: int, size: int, /) -> None: ...
def lend(value: Handle, /) -> tuple[int, Handle]: ...
def order(first: int, then: int, /) -> None: ...
def to_capsule(
    loan: Handle,
    address: int,
    shape: tuple[int, ...],
    code_and_bits: tuple[int, int],
    device: tuple[int, int],
    is_versioned: bool,
    is_copied: bool,
    /,
) -> object: ...

# A keeper, the address, the type's code, bits and lanes, shape, strides, and if it is read-only.
def from_capsule(
    capsule: object, /
) -> tuple[object, int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, bool]: ...
