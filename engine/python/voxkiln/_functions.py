"""An operation's declaration as a Python function."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._adapters import ADAPTERS
from ._arguments import ANYTHING, Converter, Parameter
from ._errors import ArgumentError, Error

# As lua/voxkiln/front/python/declarations.lua gives it.
Declaration = Mapping[str, Any]


def as_list(items: list[Any] | dict[int, Any], length: int = 0) -> list[Any]:
    """A Lua list with gaps arrives as a dict, and one that ends in a gap comes short."""
    if isinstance(items, dict):
        items = [items.get(number) for number in range(1, max(items) + 1)]
    return items + [None] * (length - len(items))


def _as_declared(value: Any, kind: str) -> Any:
    """Lua's tables do not say whether they are lists."""
    if kind == "table" and isinstance(value, list):
        return dict(enumerate(value, 1))
    if kind == "table" and isinstance(value, dict):
        return dict(sorted(value.items(), key=lambda pair: (type(pair[0]) is str, pair[0])))
    if kind == "list" and isinstance(value, dict) and all(type(key) is int for key in value):
        return as_list(value)
    return value


def unpack(results: tuple[Any, ...]) -> Any:
    return results[0] if len(results) == 1 else results or None


def _shape_results(results: tuple[Any, ...], declared: list[Parameter] | None, full: bool) -> Any:
    if declared is None or declared and declared[-1].get("each"):
        return unpack(results)
    padded = zip(results + (None,) * len(declared), declared, strict=False)
    return unpack(
        tuple(_as_declared(v, r["type"]) for v, r in padded if full or not r.get("optional"))
    )


def _signature(declaration: Declaration) -> inspect.Signature:
    def parameter(declared: Parameter, kind: Any) -> inspect.Parameter:
        default = inspect.Parameter.empty if declared["is_required"] else declared.get("default")
        default = None if default == [] else default
        return inspect.Parameter(declared["keyword"], kind, default=default)

    inputs = [parameter(p, inspect.Parameter.POSITIONAL_OR_KEYWORD) for p in declaration["inputs"]]
    options = [parameter(p, inspect.Parameter.KEYWORD_ONLY) for p in declaration["options"]]
    return inspect.Signature(inputs + options)


def _bind(declaration: Declaration, given: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    """The inputs, and then the options under their names in Lua."""
    inputs = declaration["inputs"]
    if len(given) > len(inputs):
        names = ", ".join(f"{option['keyword']}=" for option in declaration["options"])
        raise ArgumentError(
            f"{declaration['name']}: takes {len(inputs)} input{'s' * (len(inputs) != 1)}, but got "
            f"{len(given)}{names and '; options go by keyword: '}{names}"
        )
    rest = [keywords.pop(p["keyword"], None) for p in inputs[len(given) :]]
    names_in_lua = {option["keyword"]: option["name"] for option in declaration["options"]}
    return [*given, *rest, {names_in_lua.get(key, key): value for key, value in keywords.items()}]


def _run(declaration: Declaration, arguments: list[Any]) -> tuple[Any, ...]:
    results = _native.call(declaration["call"], *arguments)
    if results is not None:
        return results
    converter, (*inputs, given) = Converter(arguments), arguments
    declared = {option["name"]: option for option in declaration["options"]}
    inputs = list(map(converter.convert, inputs, declaration["inputs"]))
    options = {key: converter.convert(given[key], declared.get(key, ANYTHING)) for key in given}
    return converter.call(declaration["call"], *inputs, options)


def make_function(declaration: Declaration) -> Callable[..., Any]:
    count, declared = len(declaration["inputs"]), declaration.get("results")
    names = {option["name"] for option in declaration["options"]}
    renamed = {option["keyword"] for option in declaration["options"]} - names
    has_optional = "full_output" in names
    only = declared[0] if declared and len(declared) == 1 else {"type": "table"}
    is_simple = only["type"] not in ("table", "list") and not only.keys() & {"each", "optional"}
    run = functools.partial(_run, declaration)
    if declaration["is_built_in"] and declaration["name"] in ADAPTERS:
        run = functools.partial(ADAPTERS[declaration["name"]], run)

    def function(*inputs: Any, **options: Any) -> Any:
        full = has_optional and options.pop("full_output", False)
        arguments = [*inputs, options]
        if len(inputs) != count or renamed and not renamed.isdisjoint(options):
            arguments = _bind(declaration, inputs, options)
        try:
            results = run(arguments)
        except Error as error:
            if arguments[-1].keys() <= names:
                raise
            raise ArgumentError(*error.args) from None  # as for any unknown keyword in Python
        return results[0] if is_simple and results else _shape_results(results, declared, full)

    function.__name__ = function.__qualname__ = declaration["keyword"]
    function.__module__, function.__doc__ = "voxkiln", declaration["doc"]
    vars(function)["__signature__"] = _signature(declaration)
    return function
