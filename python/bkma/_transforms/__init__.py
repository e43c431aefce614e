"""Lets PyTorch and JAX transform calls: differentiate, batch, trace and compile them.

A call starts as if its arrays were plain memory. If it meets one that its framework is
transforming, that raises `Transformed` before anything is written, and the call is made again as
an `Operation` that the framework can see. The modules that need a framework are imported only then.
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


class NotDifferentiable(TypeError, ValueError):
    """Programs catch it as either."""


class Transformed(NotDifferentiable):
    """It reaches the user if the call has no `Operation`."""

    def __init__(self, framework: str, name: str, state: str) -> None:
        super().__init__(framework, name, state)
        self.framework, self.name, self.state = framework, name, state

    def __str__(self) -> str:
        return (
            f"{self.name} {self.state}, which needs a built-in or traced operator, and an x of the "
            f"same framework; or call bkma on {self.name} with no gradient, outside any transform"
        )


def is_compiling(x: Any) -> bool:
    """Whether torch.compile is reading this code, for a call on tensors."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.compiler.is_dynamo_compiling():
        return False
    while isinstance(x, tuple) and x:
        x = x[0]
    return isinstance(x, torch.Tensor)


def in_graph(operator: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Makes the call one node of the graph that torch.compile is building."""
    from .dynamo import as_node

    return as_node(operator.__module__, operator.__name__, args, kwargs)


def graph_node(function: _Function) -> _Function:
    """For a function of `x` that is made of bkma's calls. torch.compile then takes it whole."""
    return _when_compiling(function, in_graph)


def outside_graph(function: _Function) -> _Function:
    """The same for one that must see the values of its coefficients, which a graph hides."""

    def call_outside(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        from .dynamo import call_outside_graph

        return call_outside_graph(function.__module__, function.__name__, args, kwargs)

    return _when_compiling(function, call_outside)


def _when_compiling(function: _Function, instead: Callable[..., Any]) -> _Function:
    place = list(inspect.signature(function).parameters).index("x")

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if is_compiling(args[place] if place < len(args) else kwargs.get("x")):
            return instead(function, *args, **kwargs)
        return function(*args, **kwargs)

    return cast(_Function, call)
