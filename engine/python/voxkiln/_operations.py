"""Every operation as a function, and as a method of the class of its first input.

They come from the declarations. So does this module's stub, which the build writes.
"""

from ._functions import Declaration as _Declaration
from ._functions import make_function as _make_function
from ._session import front as _front

# The base of each class of value, which has the operations that are its methods.
_methods: dict[str, type] = {}

for _kind, _name in _front("method_classes").items():
    _methods[_kind] = globals()[_name] = type(_name, (), {})


def _add(declaration: _Declaration) -> object:
    function = globals()[declaration["keyword"]] = _make_function(declaration)
    for kind in _methods.keys() & declaration["method_of"]:
        setattr(_methods[kind], declaration["keyword"], function)
    return function


for _declaration in _front("declarations"):
    _add(_declaration)
