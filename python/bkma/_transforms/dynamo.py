"""Puts calls in the graphs of torch.compile, which reads Python's code but cannot read ours.

A node's arguments can only be tensors and plain data. So a user's function is taken apart while
torch.compile watches, and put together again inside the node. That way it sees each number that
the function closes over, and compiles again if one changes.
"""

import builtins
import types
from typing import Any

import numpy as np
import torch

import bkma

from . import in_torch as in_torch

# Functions and objects that refer to each other are followed this far.
_DEEPEST = 6
_SEALED_MODULES = ("numpy", "math", "cmath", "operator", "functools")

_constants: list[Any] = []


def as_node(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return _call(name, _apart(args, (), 0), _apart(kwargs, (), 0))


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call(name: str, args: Any, kwargs: Any) -> Any:
    return getattr(bkma, name)(*_together(args), **_together(kwargs))


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _place_of(constant: Any) -> int:
    _constants.append(constant)
    return len(_constants) - 1


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _names_in(code: types.CodeType) -> tuple[str, ...]:
    """Of the globals and the attributes that it uses."""
    inner = [_names_in(each) for each in code.co_consts if isinstance(each, types.CodeType)]
    return tuple(sorted(set(code.co_names).union(*inner)))


def _apart(value: Any, names: tuple[str, ...], depth: int) -> tuple[Any, ...]:
    """Of an object, only the attributes with these names are kept."""
    if value is None or isinstance(value, (torch.Tensor, int, float, complex, str)):
        return "value", value
    if isinstance(value, np.ndarray):
        return "value", torch.from_numpy(value)
    if isinstance(value, (tuple, list)):
        parts = [_apart(each, names, depth) for each in value]
        return "list" if isinstance(value, list) else "tuple", parts
    if isinstance(value, dict):
        return "dict", [(key, _apart(each, names, depth)) for key, each in value.items()]
    if depth > _DEEPEST:
        return "value", None
    if isinstance(value, types.MethodType):
        own = _names_in(value.__func__.__code__)
        return "method", _apart(value.__func__, (), depth), _apart(value.__self__, own, depth + 1)
    if isinstance(value, types.FunctionType):
        own, scope = _names_in(value.__code__), value.__globals__
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = {name: scope[name] for name in own if name in scope}
        parts = (used, value.__defaults__, cells, value.__kwdefaults__)
        return "function", _place_of(value.__code__), _apart(parts, own, depth + 1)
    is_module = isinstance(value, types.ModuleType)
    if value.__name__ in _SEALED_MODULES if is_module else not isinstance(value, torch.nn.Module) and callable(value):
        return "constant", _place_of(value)
    attributes = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return "object", _apart(attributes, names, depth + 1)


def _together(parts: Any) -> Any:
    match parts:
        case "value", torch.SymInt() as size:
            return int(size)
        case "value", torch.SymFloat() as number:
            return float(number)
        case "value", value:
            return value
        case "list", members:
            return [_together(each) for each in members]
        case "tuple", members:
            return tuple(map(_together, members))
        case "dict", members:
            return {key: _together(each) for key, each in members}
        case "constant", place:
            return _constants[place]
        case "object", attributes:
            return types.SimpleNamespace(**_together(attributes))
        case "method", function, owner:
            return types.MethodType(_together(function), _together(owner))
        case "function", place, surroundings:
            scope, defaults, cells, keyword_defaults = _together(surroundings)
            scope["__builtins__"] = builtins
            closure = tuple(map(types.CellType, cells))
            made = types.FunctionType(_constants[place], scope, None, defaults, closure)
            made.__kwdefaults__ = keyword_defaults
            return made
    raise AssertionError(parts)
