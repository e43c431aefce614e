"""Puts calls in the graphs of torch.compile, which reads Python's code but cannot read ours.

A node's arguments can only be tensors and plain data. So a user's function is taken apart while
torch.compile watches, and put together again inside the node. That way it sees each number that
the function closes over, and compiles again if one changes.
"""

import builtins
import sys
import types
from typing import Any

import numpy as np
import torch
from torch._dynamo import variables
from torch._dynamo.comptime import comptime

import bkma

from . import in_torch as in_torch

# Functions and objects that refer to each other are followed this far.
_DEEPEST = 6
_SEALED_MODULES = ("numpy", "math", "cmath", "operator", "functools")

_constants: dict[int, Any] = {}


def as_node(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    options = {key: _as_number(each) for key, each in kwargs.items()}
    # A NumPy scalar that a traced function is given has a dtype to keep.
    given = args if name in ("map", "sweep", "reduce") else [_as_number(each) for each in args]
    return _call(name, _apart(given, (), 0), _apart(options, (), 0))


def _as_number(value: Any) -> Any:
    """torch.compile takes NumPy's scalars for arrays."""
    return value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value


@torch.compiler.allow_in_graph
def _call(name: str, args: Any, kwargs: Any) -> Any:
    return getattr(bkma, name)(*_together(args), **_together(kwargs))


@torch.compiler.assume_constant_result
def _place_of(constant: Any) -> int:
    _constants[id(constant)] = constant
    return id(constant)


@torch.compiler.assume_constant_result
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
        own = _names_in(value.__code__)
        return (
            "function",
            _place_of(value.__code__),
            _apart(_surroundings(value, own), own, depth + 1),
        )
    is_module = isinstance(value, types.ModuleType)
    if (
        value.__name__ in _SEALED_MODULES
        if is_module
        else not isinstance(value, torch.nn.Module) and callable(value)
    ):
        return "constant", _place_of(value)
    attributes = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return "object", _apart(attributes, names, depth + 1)


def _surroundings(function: Any, names: tuple[str, ...]) -> tuple[Any, ...]:
    """Its globals of these names, the values that it closes over, and its two kinds of default."""
    nested = None
    comptime(_open_if_nested)
    if nested is None:
        scope = function.__globals__
        used = {name: scope[name] for name in names if name in scope}
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        return used, cells, function.__defaults__, function.__kwdefaults__
    module = sys.modules[nested[0]]
    return {name: getattr(module, name) for name in names if hasattr(module, name)}, *nested[1:]


def _open_if_nested(context: Any) -> None:
    """A function that the compiled code defines does not exist yet, and has no attributes."""
    frame = context._i_will_not_complain_if_bc_breaks_InstructionTranslator()
    function = frame.symbolic_locals["function"].realize()
    if not isinstance(function, variables.NestedUserFunctionVariable):
        return
    module = function.f_globals.get("__name__")
    if getattr(sys.modules.get(module), "__dict__", None) is not function.f_globals:
        context.graph_break("bkma cannot follow the globals of a function that is in no module")
    cells = function.closure.items if function.closure else []
    nothing = variables.ConstantVariable.create(None)
    frame.symbolic_locals["nested"] = variables.TupleVariable(
        [
            variables.ConstantVariable.create(module),
            variables.TupleVariable([frame.output.side_effects.load_cell(each) for each in cells]),
            function.defaults or nothing,
            function.kwdefaults or nothing,
        ]
    )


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
            scope, cells, defaults, keyword_defaults = _together(surroundings)
            scope["__builtins__"] = builtins
            closure = tuple(map(types.CellType, cells))
            made = types.FunctionType(_constants[place], scope, None, defaults, closure)
            made.__kwdefaults__ = keyword_defaults
            return made
    raise AssertionError(parts)
