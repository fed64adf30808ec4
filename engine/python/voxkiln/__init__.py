"""3D volumes on the GPU: segmentation, tomography, meshes and rendering.

Every operation is a function here, and a method of its first input. Options go by keyword:

    labels, count = vox.read("scan.tif").gaussian(sigma=1).threshold(above=100).label()
"""

from typing import TYPE_CHECKING

from . import _native, _operations, _session, _values
from ._api import asarray as asarray
from ._api import astable as astable
from ._api import asvolume as asvolume
from ._api import configure as configure
from ._api import lua as lua
from ._errors import ArgumentError as ArgumentError
from ._errors import Error as Error
from ._errors import ExchangeError as ExchangeError
from ._errors import MissingFileError as MissingFileError
from ._errors import MissingNameError as MissingNameError
from ._errors import MissingRowError as MissingRowError
from ._errors import NotCompiledError as NotCompiledError
from ._errors import OutOfMemoryError as OutOfMemoryError
from ._errors import Warning as Warning
from ._exports import DType as DType
from ._operations import *  # noqa: F403
from ._values import Array as Array
from ._values import Function as Function
from ._values import Geometry as Geometry
from ._values import Grid as Grid
from ._values import Kernel as Kernel
from ._values import Mesh as Mesh
from ._values import Picture as Picture
from ._values import Report as Report
from ._values import Table as Table
from ._values import Texture as Texture
from ._values import Transfer as Transfer
from ._values import Value as Value
from ._values import Volume as Volume

__version__ = version = _native.version

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """An operation that was declared after the import, or else why there is none."""
        if name.startswith("_"):
            raise MissingNameError(f"module 'voxkiln' has no attribute '{name}'")
        found, problem = _session.call(_session.functions["find"], _values.name_in_lua(name))
        if problem:
            raise MissingNameError(problem)
        return _operations._add(found)
