"""Puts calls in the graphs of torch.compile, which reads Python's code but cannot read ours.

A node's arguments can only be tensors and plain data. So a user's function is taken apart while
torch.compile watches, and put together again inside the node. That way it sees each number that
the function can reach, and compiles again if one changes.
"""

import builtins
import functools
import inspect
import sys
import types
from typing import Any

import numpy as np
import torch
from torch._dynamo import guards, source, variables
from torch._dynamo.comptime import comptime

from . import in_torch as in_torch

# Functions that refer to each other are followed this far.
_DEEPEST = 8
# What these packages define does not change.
_SEALED = (
    "builtins",
    "cmath",
    "enum",
    "functools",
    "math",
    "numpy",
    "operator",
    "_operator",
    "bkma",
)
_TRACING = ("map", "sweep", "reduce", "reduce_windows")

_objects: dict[int, Any] = {}


def as_node(module: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    options = {key: _as_number(each) for key, each in kwargs.items()}
    # A NumPy scalar that a traced function is given has a dtype to keep.
    given = args if name in _TRACING else [_as_number(each) for each in args]
    walk = _Walk()
    if name in _TRACING:
        # One function may read the attributes of an object that another has passed to it.
        walk.apart((given, options), 0)
        walk.places = ()
    parts = walk.apart((given, options), 0)
    if not walk.is_whole:
        return call_outside_graph(module, name, args, kwargs)
    return _call(module, name, parts)


def _as_number(value: Any) -> Any:
    """torch.compile takes NumPy's scalars for arrays."""
    return value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value


@torch.compiler.allow_in_graph
def _call(module: str, name: str, parts: Any) -> Any:
    args, kwargs = _together(parts)
    return getattr(sys.modules[module], name)(*args, **kwargs)


@torch.compiler.disable(
    reason="a function that bkma traces uses a NumPy value, or an object that the compiled code "
    "makes or changes; give it Python's numbers, or operands"
)
def call_outside_graph(
    module: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    return getattr(sys.modules[module], name)(*args, **kwargs)


class _Walk:
    def __init__(self) -> None:
        # Those that the functions which have been met use, for globals and for attributes.
        self.names: tuple[str, ...] = ()
        # Of the objects that have been met.
        self.places: tuple[int, ...] = ()
        # Whether torch.compile would notice any change to what has been met.
        self.is_whole = True

    def apart(self, value: Any, depth: int) -> tuple[Any, ...]:
        """`depth` counts the functions and objects that led here."""
        if value is None or isinstance(value, (torch.Tensor, int, float, complex, str)):
            return "value", value
        if isinstance(value, np.ndarray):
            return self._unknown() if depth else ("value", torch.from_numpy(value))
        if isinstance(value, (tuple, list)):
            return "sequence", _place_of(type(value)), [self.apart(each, depth) for each in value]
        if isinstance(value, dict):
            return "dict", [(key, self.apart(each, depth)) for key, each in value.items()]
        if depth > _DEEPEST:
            return self._unknown()
        if isinstance(value, functools.partial):
            return "partial", self.apart((value.func, value.args, value.keywords), depth)
        if isinstance(value, types.MethodType):
            return "method", self.apart((value.__func__, value.__self__), depth + 1)
        if isinstance(value, types.FunctionType):
            return self._function(value, depth)
        return self._object(value, depth)

    def _unknown(self) -> tuple[Any, ...]:
        self.is_whole = False
        return "value", None

    def _function(self, function: Any, depth: int) -> tuple[Any, ...]:
        own = _names_in(function.__code__)
        self.names += tuple([name for name in own if name not in self.names])
        if (surroundings := _surroundings(function, own)) is None:
            return self._unknown()
        return "function", _place_of(function.__code__), self.apart(surroundings, depth + 1)

    def _object(self, value: Any, depth: int) -> tuple[Any, ...]:
        """The node uses the object itself. Its attributes are read only to be watched."""
        place = None
        comptime(_hold_object)
        if place is None:
            return self._unknown()
        names = () if place in self.places else _names_on(place, self.names)
        self.places += (place,)
        watched = []
        for name in names:
            attribute = getattr(value, name)
            if isinstance(attribute, types.MethodType):
                attribute = attribute.__func__
            watched.append(attribute)
        return "object", place, self.apart(watched, depth + 1)


@torch.compiler.assume_constant_result
def _place_of(constant: Any) -> int:
    _objects[id(constant)] = constant
    return id(constant)


@torch.compiler.assume_constant_result
def _names_in(code: types.CodeType) -> tuple[str, ...]:
    """Its strings count too, as they may be given to `getattr`."""
    inner = [_names_in(each) for each in code.co_consts if isinstance(each, types.CodeType)]
    strings = [each for each in code.co_consts if isinstance(each, str) and each.isidentifier()]
    return tuple(sorted(set(code.co_names).union(strings, *inner)))


@torch.compiler.assume_constant_result
def _names_on(place: int, names: tuple[str, ...]) -> tuple[str, ...]:
    """Those that the object has, and the one that calling it would use."""
    value = _objects[place]
    owner = value if isinstance(value, type) else type(value)
    package = value.__name__ if isinstance(value, types.ModuleType) else owner.__module__
    if package.partition(".")[0] in _SEALED:
        return ()
    # A layer works on tensors, so a traced function cannot call it.
    may_be_called = callable(value) and not isinstance(value, type | torch.nn.Module)
    return tuple(name for name in (*names, *["__call__"] * may_be_called) if hasattr(value, name))


def _surroundings(function: Any, names: tuple[str, ...]) -> tuple[Any, ...] | None:
    """Its globals of these names, the values that it closes over, and its two kinds of default.

    None if it belongs to no module, as after `exec`.
    """
    module, nested = None, None
    comptime(_open_function)
    if module is None:
        return None
    scope = sys.modules[module]
    used = {name: getattr(scope, name) for name in names if hasattr(scope, name)}
    if nested is not None:
        return used, *nested
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return used, cells, function.__defaults__, function.__kwdefaults__


# These two run while torch.compile reads their caller, and set its local variables.


def _open_function(context: Any) -> None:
    """One that the compiled code defines does not exist yet, and has no attributes."""
    frame = context._i_will_not_complain_if_bc_breaks_InstructionTranslator()
    function = frame.symbolic_locals["function"].realize()
    scope = function.get_globals() if hasattr(function, "get_globals") else {}
    if getattr(sys.modules.get(scope.get("__name__", "")), "__dict__", None) is scope:
        frame.symbolic_locals["module"] = variables.ConstantVariable.create(scope["__name__"])
    if isinstance(function, variables.NestedUserFunctionVariable):
        cells = function.closure.items if function.closure else []
        values = variables.TupleVariable(list(map(frame.output.side_effects.load_cell, cells)))
        nothing = variables.ConstantVariable.create(None)
        frame.symbolic_locals["nested"] = variables.TupleVariable(
            [values, function.defaults or nothing, function.kwdefaults or nothing]
        )


def _hold_object(context: Any) -> None:
    """Only one that exists already, and that the compiled code has not changed."""
    frame = context._i_will_not_complain_if_bc_breaks_InstructionTranslator()
    seen = frame.symbolic_locals["value"].realize()
    if seen.mutation_type is not None and frame.output.side_effects.is_modified(seen):
        return
    if seen.is_python_constant():
        value = seen.as_python_constant()
    elif seen.source is not None and isinstance(seen, variables.UserDefinedObjectVariable):
        value = seen.value
    else:
        return
    if seen.source is not None:
        guards.install_guard(seen.source.make_guard(guards.GuardBuilder.ID_MATCH))
        # PyTorch 2.11 takes the numbers of a class to be constants.
        for name in dir(value) if isinstance(value, type) else ():
            if type(inspect.getattr_static(value, name, None)) in (bool, int, float):
                attribute = source.AttrSource(seen.source, name)
                guards.install_guard(attribute.make_guard(guards.GuardBuilder.CONSTANT_MATCH))
    frame.symbolic_locals["place"] = variables.ConstantVariable.create(_place_of(value))


def _together(parts: Any) -> Any:
    match parts:
        case "value", torch.SymInt() as size:
            return int(size)
        case "value", torch.SymFloat() as number:
            return float(number)
        case "value", value:
            return value
        case "sequence", place, members:
            kind = _objects[place]
            return getattr(kind, "_make", kind)(map(_together, members))
        case "dict", members:
            return {key: _together(each) for key, each in members}
        case "partial", members:
            function, args, keywords = _together(members)
            return functools.partial(function, *args, **keywords)
        case "method", members:
            return types.MethodType(*_together(members))
        case "object", place, watched:
            # This ties the graph to their present numbers.
            _together(watched)
            return _objects[place]
        case "function", place, surroundings:
            scope, cells, defaults, keyword_defaults = _together(surroundings)
            scope["__builtins__"] = builtins
            closure = tuple(map(types.CellType, cells))
            made = types.FunctionType(_objects[place], scope, None, defaults, closure)
            made.__kwdefaults__ = keyword_defaults
            return made
    raise AssertionError(parts)
