"""The gradients of the operators that carry a state along each line."""

from typing import Any

import numpy as np

from .._call import COMPLEX
from .._elements import complex_of, part_of
from .._frameworks import framework_of
from .._jit.pending import checked_axis
from .._jit.values import Nearby
from .._patterns import sweep
from .._recurrences import cumsum, linear_recurrence, sosfilt
from . import Transformed
from .arrays import (
    along,
    brought_to,
    converted,
    cut,
    dtype_of,
    flipped,
    stacked,
    with_length,
    with_rank,
)
from .built_in import BuiltIn, Solved
from .operation import Backward, vjp


class Cumsum(BuiltIn):
    function = cumsum

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        return {"x": cumsum(given.cotangents[0], call["axis"], reverse=not call["reverse"])}


class LinearRecurrence(Solved):
    function = linear_recurrence
    broadcast = ("a",)

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        (g,), a = given.widened().cotangents, call["a"]
        options = {"axis": call["axis"], "reverse": not call["reverse"]}
        if "a" not in wanted:
            return {
                "x": sweep(lambda later, g, a: (a * (later + g), later + g), 0.0, g, a, **options)
            }
        back = 1 if call["reverse"] else -1

        def step(later: Any, g: Any, a: Any, h: Any) -> tuple[Any, Any]:
            total = later + g
            return a * total, (total, total * h[back])

        h = Nearby(given.result, min(back, 0), max(back, 0))
        return dict(zip("xa", sweep(step, 0.0, g, a, h, **options), strict=True))


class Sosfilt(BuiltIn):
    function = sosfilt
    whole = ("sos",)

    @classmethod
    def is_option(cls, name: str, value: Any) -> bool:
        """The library chooses its precision by the sections, if they stay on the host."""
        return not framework_of(value) or isinstance(value, np.ndarray)

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        if not cls.is_option("sos", given["sos"]):
            given["sos"] = with_rank(brought_to(x, "sos", given["sos"]), 2)
        if given["zi"] is None:
            return super().call(found, x, given)
        if given["out"] is not None:
            raise ValueError(
                f"{found.name} {found.state}, so sosfilt takes zi or out, but not both"
            )
        sos, axis = given["sos"], checked_axis(given["axis"], x.ndim) - x.ndim
        # This checks the sections.
        sosfilt(sos, cut(x, axis, 0, 1), axis)
        sos = with_rank(np.asarray(sos) * 1.0, 2) if cls.is_option("sos", sos) else sos
        zi = brought_to(x, "zi", given["zi"])
        if tuple(zi.shape) != (shape := (len(sos), *with_length(x.shape, axis, 2))):
            raise ValueError(f"zi has shape {tuple(zi.shape)}, but must have shape {shape}")
        y, zf = _by_sections(x, sos, axis, zi)
        part = (
            "float64" if "float64" in (part_of(dtype_of(each)) for each in (x, zi)) else "float32"
        )
        return y, converted(zf, complex_of(part) if dtype_of(x) in COMPLEX else part)

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        axis = call["axis"]
        if "sos" not in wanted:
            backwards = flipped(given.cotangents[0], axis)
            return {"x": flipped(sosfilt(call["sos"], backwards, axis), axis)}
        found = vjp(lambda x, sos: _by_sections(x, sos, axis)[0], given.arrays, given)
        return {("x", "sos")[k]: each for k, each in found.items()}


def _section(state: Any, x: Any, *row: Any) -> tuple[Any, Any]:
    """In float64, since nobody can tell whether the filter is too sharp for less."""
    b0, b1, b2, a1, a2 = row
    x = x * np.float64(1)
    y = b0 * x + state[0]
    return (b1 * x - a1 * y + state[1], b2 * x - a2 * y), y


def _by_sections(x: Any, sos: Any, axis: int, zi: Any = None) -> tuple[Any, Any]:
    """What `sosfilt` gives, by a sweep for each section."""
    finals = []
    for k in range(len(sos)):
        row = [sos[k, column] for column in (0, 1, 2, 4, 5)]
        init = (0.0, 0.0) if zi is None else tuple(zi[k][along(axis, j)] for j in (0, 1))
        x, final = sweep(_section, init, x, *row, axis=axis, return_final=True)
        finals.append(stacked(final, axis))
    return x, stacked(finals, 0)
