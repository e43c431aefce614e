"""What the built-in operators share, as operations."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from .._arguments import check_broadcasts, real
from .._elements import is_inexact
from .._explain import explain
from .._jit.pending import checked_axis
from . import Transformed
from .arrays import brought_to, converted, dtype_of, with_rank
from .calling import finish
from .operation import Backward, Layout, Operation


class BuiltIn(Operation):
    """Its options are the function's other arguments, and the names of its arrays."""

    function: ClassVar[Callable[..., Any]]
    lines: ClassVar[str] = "x"
    # Parameters that may be arrays: those that broadcast against the lines, and the others.
    broadcast: ClassVar[Sequence[str]] = ()
    whole: ClassVar[Sequence[str]] = ()

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        """`given` has all arguments but the lines."""
        out = given.pop("out")
        if "axis" in given:
            given["axis"] = checked_axis(given["axis"], x.ndim) - x.ndim
        for name in "cval", "max_shift":
            if given.get(name) is not None:
                given[name] = real(name, given[name])
        arrays = {cls.lines: x}
        for name in *cls.broadcast, *cls.whole:
            if not cls.is_option(name, given[name]):
                array = brought_to(x, name, given.pop(name))
                if not is_inexact(dtype_of(array)):
                    array = converted(array, "float64")
                arrays[name] = (
                    cls.aligned(name, array, x, given) if name in cls.broadcast else array
                )
        operation = cls.made(arguments=given, names=list(arrays))
        return finish(found, operation, list(arrays.values()), out)[0]

    @classmethod
    def is_option(cls, name: str, value: Any) -> bool:
        return value is None or isinstance(value, int | float | complex | np.number)

    @classmethod
    def aligned(cls, name: str, array: Any, x: Any, given: dict[str, Any]) -> Any:
        check_broadcasts(name, array.shape, x.shape, cls.lines)
        return with_rank(array, x.ndim)

    def arguments(self, arrays: Sequence[Any]) -> dict[str, Any]:
        named = zip(self.options["names"], arrays, strict=True)
        return {**self.options["arguments"], **dict(named)}

    def run(self, arrays: Sequence[Any], out: Any) -> Sequence[Any]:
        return [type(self).function(**self.arguments(arrays), out=out)]

    def check(self, layouts: Sequence[Layout]) -> None:
        # Explaining a call checks its arguments and runs nothing, so stand-ins serve as its arrays.
        ones = [np.broadcast_to(np.ones((), dtype), shape) for shape, dtype in layouts]
        explain(type(self).function, **self.arguments(ones))

    def kept(self, wanted: Sequence[bool]) -> tuple[bool, bool]:
        return any(wanted[1:]), False

    def is_linear(self) -> bool:
        return not self.options["arguments"].get("cval")

    def shared(self) -> Sequence[int]:
        return [k for k, name in enumerate(self.options["names"]) if name in self.whole]

    def gradients(self, given: Backward) -> dict[int, Any]:
        names = self.options["names"]
        wanted = {name for name, is_wanted in zip(names, given.wanted, strict=True) if is_wanted}
        found = self.named_gradients(given, wanted, **self.arguments(given.arrays))
        return {names.index(name): each for name, each in found.items() if name in wanted}

    def named_gradients(
        self, given: Backward, wanted: set[str], /, **arguments: Any
    ) -> dict[str, Any]:
        raise NotImplementedError


class Solved(BuiltIn):
    """Its coefficients multiply its result, so their gradients need that and not its input."""

    def kept(self, wanted: Sequence[bool]) -> tuple[bool, bool]:
        return False, any(wanted[1:])
