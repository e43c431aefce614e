"""A call of an operator, apart from its arrays, in the form that frameworks are given."""

import functools
import importlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._arguments import real
from .._elements import ELEMENTS, computed_as, is_inexact
from . import Transformed
from .arrays import converted, dtype_of, framework, moved, summed_to


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: str


def layout_of(array: Any) -> Layout:
    return Layout(tuple(array.shape), dtype_of(array))


class Backward(NamedTuple):
    """What an operation's gradients are computed from."""

    # These two have None for whatever `Operation.kept` left out.
    arrays: Sequence[Any]
    result: Any
    layouts: Sequence[Layout]
    # For each array, whether its gradient is asked for.
    wanted: Sequence[bool]
    # The gradient of each result. None stands for zeros, but not all are None. For complex numbers
    # these are as in JAX: the conjugates of PyTorch's.
    cotangents: Sequence[Any]

    def cotangent_sources(self) -> tuple[int | None, ...]:
        """The place of each cotangent in a list of the arrays and then the cotangents, or None."""
        numbered = enumerate(self.cotangents, len(self.arrays))
        return tuple(None if each is None else k for k, each in numbered)

    def widened(self) -> "Backward":
        """With cotangents of 32 bits at least, if a gradient is a sum or is wider than x.

        The terms of a gradient are stored in the cotangents' dtype, where they could overflow.
        """
        others = zip(self.layouts[1:], self.wanted[1:], strict=True)
        if all(layout == self.layouts[0] for layout, is_wanted in others if is_wanted):
            return self
        wide = [g if g is None else converted(g, computed_as(dtype_of(g))) for g in self.cotangents]
        return self._replace(cotangents=wide)


class Operation(ABC):
    """Its first array holds its lines. Axes count from the end, so that batching changes none."""

    _KINDS: ClassVar[dict[str, type["Operation"]]] = {}

    def __init_subclass__(cls) -> None:
        Operation._KINDS[cls.__name__] = cls

    def __init__(self, text: str, options: dict[str, Any]) -> None:
        # Says all about the operation, also to another process that loads an exported program.
        self.text = text
        self.options = options

    def __repr__(self) -> str:
        return type(self).__name__

    @classmethod
    def made(cls, **options: Any) -> "Operation":
        return operation_from(_encode([cls.__name__, options]))

    @abstractmethod
    def run(self, arrays: Sequence[Any], out: Any) -> Sequence[Any]:
        """Runs on plain arrays. `out` is None, or gets the first result if that has points."""

    def results(self, layouts: Sequence[Layout]) -> list[Layout]:
        return [layouts[0]]

    def check(self, layouts: Sequence[Layout]) -> None:  # noqa: B027
        """Raises what `run` would, for a framework that runs it too late for a clear error."""

    @property
    def writes_lines(self) -> bool:
        return True

    def kept(self, wanted: Sequence[bool]) -> tuple[bool, bool]:
        """Whether `gradients` needs the first array, and the first result. It gets the others."""
        return True, False

    def is_linear(self) -> bool:
        """Whether its result is linear in its first array."""
        return False

    def shared(self) -> Sequence[int]:
        """The arrays that do not broadcast against the lines, and so cannot take a batch axis."""
        return ()

    @abstractmethod
    def gradients(self, given: Backward) -> dict[int, Any]:
        """By the arrays' places. One may still be broadcast, or complex, or missing for zeros."""

    def pull_back(self, given: Backward) -> list[Any]:
        """For each array, a gradient of its own layout, or None if that is not wanted."""
        cotangents = [each for each in given.cotangents if each is not None]
        if not cotangents:
            return [None] * len(given.wanted)
        some = cotangents[0]
        found = {} if all(0 in each.shape for each in cotangents) else self.gradients(given)
        gradients = []
        for k, (shape, dtype) in enumerate(given.layouts):
            gradient = found.get(k) if given.wanted[k] else None
            if given.wanted[k] and gradient is None:
                gradient = framework(some).filled(some, shape)
            if gradient is not None:
                if ELEMENTS[dtype_of(gradient)].kind == "c" and ELEMENTS[dtype].kind != "c":
                    gradient = gradient.real
                gradient = converted(summed_to(gradient, shape), dtype)
            gradients.append(gradient)
        return gradients

    def __call__(self, *arrays: Any) -> Sequence[Any]:
        try:
            for array in arrays:
                framework(array).check_untransformed("an array", array)
        except Transformed as found:
            adapter = adapter_for(found.framework)
        else:
            return self.run(arrays, None)
        return adapter.apply(self, arrays)  # type: ignore[no-any-return]

    def batched(
        self, arrays: Sequence[Any], axes: Sequence[int | None], each: Callable[..., Any]
    ) -> Sequence[Any]:
        """The results with the batch first. ``each(function, arrays)`` maps over a first axis."""
        module = framework(arrays[0]).module
        arrays = [a if k is None else moved(a, k, 0) for a, k in zip(arrays, axes, strict=True)]
        mapped = [k for k, axis in enumerate(axes) if axis is not None]
        if set(mapped) & set(self.shared()):

            def one(entries: Sequence[Any]) -> Sequence[Any]:
                own = dict(zip(mapped, entries, strict=True))
                return self(*[own.get(k, array) for k, array in enumerate(arrays)])

            return each(one, [arrays[k] for k in mapped])  # type: ignore[no-any-return]
        size = arrays[mapped[0]].shape[0]
        x, *others = [
            a if k in (*mapped, *self.shared()) else a[None] for k, a in enumerate(arrays)
        ]
        return self.on_batch(module.broadcast_to(x, (size, *x.shape[1:])), others)

    def on_batch(self, x: Any, others: Sequence[Any]) -> Sequence[Any]:
        return self(x, *others)


def is_differentiable(layout: Layout) -> bool:
    return is_inexact(layout.dtype)


def adapter_for(name: str) -> Any:
    """`name` is that of a framework's module."""
    return importlib.import_module(f"{__package__}.in_{name.partition('.')[0]}")


def vjp(function: Callable[..., Any], arrays: Sequence[Any], given: Backward) -> dict[int, Any]:
    """The wanted gradients of a function of the arrays that gives the operation's one result."""
    places = [k for k, is_wanted in enumerate(given.wanted) if is_wanted]

    def of_wanted(*own: Any) -> Any:
        changed = dict(zip(places, own, strict=True))
        return function(*[changed.get(k, array) for k, array in enumerate(arrays)])

    adapter = adapter_for(framework(arrays[0]).module_name)
    _, pull_back = adapter.vjp(of_wanted, *[arrays[k] for k in places])
    return dict(zip(places, pull_back(given.cotangents[0]), strict=True))


@functools.lru_cache(maxsize=1024)
def operation_from(text: str) -> Operation:
    for module in "built_ins", "traced":
        importlib.import_module(f"{__package__}.{module}")
    kind, options = json.loads(text, object_hook=_decoded)
    return Operation._KINDS[kind](text, options)


def _plain(value: Any) -> Any:
    if isinstance(value, complex):
        return {"real": value.real, "imag": value.imag}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    # The sizes and numbers that torch.compile leaves open are fixed by this.
    is_whole = hasattr(value, "__index__") and not hasattr(value, "shape")
    return int(value) if is_whole else real("an option", value)


def _decoded(members: dict[str, Any]) -> Any:
    if list(members) == ["real", "imag"]:
        return complex(**members)
    return {name: _as_tuples(value) for name, value in members.items()}


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


_encode = json.JSONEncoder(default=_plain, separators=(",", ":")).encode
