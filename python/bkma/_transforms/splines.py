"""The gradients of splines on any grid. `interpolate` and its transpose give each other's."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from .._arguments import check_broadcasts, integer, real
from .._frameworks import PyTorch, framework_of
from .._jit.pending import checked_axis
from .._native import SplineEnds
from .._splines import ends_of, interpolate, interpolate_transposed, length_of, on_host
from . import NotDifferentiable, Transformed
from .arrays import brought_to, cut, moved, vector_along, with_length, with_rank
from .built_in import BuiltIn
from .operation import Backward, Layout

# A quintic spline has this many derivatives at its ends. The operation takes each as an argument,
# and its `bc_type` has only their orders.
_END_VALUES = [f"end{k}" for k in range(4)]


def _with_values(bc_type: Any, values: Sequence[Any]) -> Any:
    if not isinstance(bc_type, tuple):
        return bc_type
    rest = iter(values)
    return tuple(tuple((order, next(rest)) for order, _ in end) for end in bc_type)


def _count_of(bc_type: Any) -> int:
    return sum(map(len, bc_type)) if isinstance(bc_type, tuple) else 0


class Interpolate(BuiltIn):
    function: ClassVar[Callable[..., Any]] = interpolate
    broadcast = ("at", *_END_VALUES)
    whole = ("grid", "knots")

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        axis = checked_axis(given["axis"], x.ndim) - x.ndim
        given["at"] = brought_to(x, "at", given["at"])
        given["period"] = None if given["period"] is None else real("period", given["period"])
        for name in cls.whole:
            if given[name] is not None and not isinstance(framework_of(given[name]), PyTorch):
                given[name] = on_host(name, given[name])
        ends, listed = ends_of(given["bc_type"], integer("degree", given["degree"]))
        values = [value for end in listed for _, value in end]
        if len(values) > len(_END_VALUES):
            raise ValueError(f"bc_type has {len(values)} derivatives, but a spline has 4 at most")
        if ends is SplineEnds.given:
            given["bc_type"] = [[(order, 0.0) for order, _ in end] for end in listed]
        given |= dict.fromkeys(_END_VALUES)
        for name, value in zip(_END_VALUES, values, strict=False):
            given[name] = value if cls.is_option(name, value) else _per_line(x, value, axis)
        return super().call(found, x, given)

    @classmethod
    def is_option(cls, name: str, value: Any) -> bool:
        return framework_of(value) is None if name in cls.whole else super().is_option(name, value)

    @classmethod
    def aligned(cls, name: str, array: Any, x: Any, given: dict[str, Any]) -> Any:
        axis = given["axis"]
        array = vector_along(axis, array)
        length = length_of(array.shape, axis) if name == "at" else 1
        check_broadcasts(name, array.shape, with_length(x.shape, axis, length), "the result")
        return with_rank(array, x.ndim)

    def arguments(self, arrays: Sequence[Any]) -> dict[str, Any]:
        call = super().arguments(arrays)
        values = [call.pop(name) for name in _END_VALUES]
        return call | {"bc_type": _with_values(call["bc_type"], values)}

    def results(self, layouts: Sequence[Layout]) -> list[Layout]:
        (shape, dtype), axis = layouts[0], self.options["arguments"]["axis"]
        return [Layout(with_length(shape, axis, layouts[1].shape[axis]), dtype)]

    def kept(self, wanted: Sequence[bool]) -> tuple[bool, bool]:
        return wanted[1], False

    def is_linear(self) -> bool:
        given = self.options["arguments"]
        has_ends = any(given.get(name, True) for name in _END_VALUES)
        return not has_ends and (given["mode"] != "constant" or given["cval"] == 0)

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        if refused := wanted & set(self.whole):
            raise NotDifferentiable(f"a spline has no gradient for its {min(refused)}; detach that")
        return self._gradients(given, wanted, call | {"cval": 0.0})

    def _gradients(self, given: Backward, wanted: set[str], call: dict[str, Any]) -> dict[str, Any]:
        (g,), axis, found = given.cotangents, call["axis"], {}
        if "at" in wanted:
            found["at"] = g * interpolate(**call | {"derivative": call["derivative"] + 1})
        if wanted != {"at"}:
            bc_type = self.options["arguments"]["bc_type"]
            sums = interpolate_transposed(**call | {"x": g, "bc_type": bc_type})
            n = given.layouts[0].shape[axis]
            found["x"] = cut(sums, axis, 0, n)
            for k in range(_count_of(bc_type)):
                found[_END_VALUES[k]] = cut(sums, axis, n + k, n + k + 1)
        return found


class InterpolateTransposed(Interpolate):
    function = interpolate_transposed

    def results(self, layouts: Sequence[Layout]) -> list[Layout]:
        (shape, dtype), call = layouts[0], self.arguments(layouts)
        grid = call["grid"]
        points = grid.shape[0] if isinstance(grid, Layout) else len(grid)
        return [
            Layout(with_length(shape, call["axis"], points + _count_of(call["bc_type"])), dtype)
        ]

    def _gradients(self, given: Backward, wanted: set[str], call: dict[str, Any]) -> dict[str, Any]:
        (h,), axis, n = given.cotangents, call["axis"], len(call["grid"])
        values = [cut(h, axis, k, k + 1) for k in range(n, h.shape[axis])]
        line = call | {"x": cut(h, axis, 0, n), "bc_type": _with_values(call["bc_type"], values)}
        found = {"x": interpolate(**line)} if "x" in wanted else {}
        if "at" in wanted:
            found["at"] = call["x"] * interpolate(**line | {"derivative": call["derivative"] + 1})
        return found


def _per_line(x: Any, value: Any, axis: int) -> Any:
    """With 1 on the axis."""
    array = brought_to(x, "an end derivative", value)
    return array if array.ndim >= x.ndim else moved(with_rank(array, x.ndim), 0, axis)
