"""What the package raises, and how it warns."""

import os
import sys
import warnings
from types import FrameType


class Error(Exception):
    """The base of all that Voxkiln raises."""


class ArgumentError(Error, TypeError):
    """An argument is missing, or is of a kind that cannot be passed."""


class ExchangeError(Error, BufferError, ValueError):
    """An array cannot be taken or given in the way that was asked for."""


class MissingFileError(Error, FileNotFoundError):
    """A file to be read does not exist."""


class MissingNameError(Error, AttributeError):
    """There is no operation, field or method of that name."""


class MissingRowError(Error, IndexError):
    """A table has no row of that number."""


class NotCompiledError(Error):
    """A kernel is not in the cache, and may not or cannot be compiled."""


class OutOfMemoryError(Error, MemoryError):
    """The device has too little memory."""


class Warning(UserWarning):
    """A result may not be what was meant."""


# By their numbers in voxkiln.h.
_BY_CAUSE: dict[int, type[BaseException]] = {
    1: OutOfMemoryError,
    2: KeyboardInterrupt,
    3: NotCompiledError,
    4: MissingFileError,
    5: ArgumentError,
}


def make_error(cause: int, message: str) -> BaseException:
    return _BY_CAUSE.get(cause, Error)(message)


def warn(text: str) -> None:
    """At the innermost line that is not the package's own."""
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, Warning, stacklevel=level)


def tell(is_warning: bool, text: str) -> None:
    if is_warning:
        warn(text)
    else:
        print(f"voxkiln: {text}", file=sys.stderr)
