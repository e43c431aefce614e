"""The gradients of solves. That of the right-hand side is a solve with the transposed matrix."""

from typing import Any

import numpy as np

from .._call import as_array
from .._frameworks import framework_of
from .._native import Mode
from .._patterns import map as map_lines
from .._solves import off_diagonals, solve_banded, solve_tridiagonal
from . import Transformed
from .arrays import cut, padded, stacked, summed_to, vector_along
from .built_in import Solved
from .operation import Backward


class SolveTridiagonal(Solved):
    function = solve_tridiagonal
    lines = "rhs"
    broadcast = ("lower", "diag", "upper")

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        if not given["periodic"]:
            pair = off_diagonals(given["lower"], given["upper"], x.shape, given["axis"])
            given["lower"], given["upper"] = pair
        return super().call(found, x, given)

    @classmethod
    def aligned(cls, name: str, array: Any, x: Any, given: dict[str, Any]) -> Any:
        return super().aligned(name, vector_along(given["axis"], array), x, given)

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        axis, periodic = call["axis"], call["periodic"]

        transposed = _rolled(call["upper"], 1, axis), call["diag"], _rolled(call["lower"], -1, axis)
        solved = solve_tridiagonal(
            *transposed, given.cotangents[0], axis, periodic=periodic, check=False
        )
        offsets = {name: k - 1 for k, name in enumerate(self.broadcast) if name in wanted}
        if not offsets:
            return {"rhs": solved}
        products = map_lines(
            lambda y, weight: tuple(-weight * y[k] for k in offsets.values()),
            given.result,
            solved,
            axis=axis,
            mode="wrap" if periodic else "constant",
        )
        return {"rhs": solved, **dict(zip(offsets, products, strict=True))}


def _rolled(diagonal: Any, by: int, axis: int) -> Any:
    """A map keeps the order of the axes in memory, which the frameworks' `roll` does not."""
    if not framework_of(diagonal) or diagonal.shape[axis] == 1:
        return diagonal
    return map_lines(lambda old: old[-by], diagonal, axis=axis, mode="wrap")


class SolveBanded(Solved):
    function = solve_banded
    lines = "rhs"
    whole = ("ab",)

    @classmethod
    def is_option(cls, name: str, value: Any) -> bool:
        """A shared matrix that stays on the host is factorised once, and not in each run."""
        is_on_host = not framework_of(value) or isinstance(value, np.ndarray)
        return is_on_host and as_array(name, value)[0].ndim <= 2

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        (g,), axis, ab = given.cotangents, call["axis"], call["ab"]
        solved = solve_banded(
            **call | {"rhs": g, "transposed": not call["transposed"], "check": False}
        )
        if "ab" not in wanted:
            return {"rhs": solved}
        rows, columns = (given.result, solved) if call["transposed"] else (solved, given.result)
        lower, upper = call["l_and_u"]
        rows = padded(
            rows, axis, upper, lower, Mode.periodic if call["periodic"] else Mode.constant
        )
        shape = ab.shape[1:] if ab.ndim != 2 else (ab.shape[1], *[1] * (-1 - axis))
        diagonals = [
            summed_to(-columns * cut(rows, axis, k, k + g.shape[axis]), shape)
            for k in range(len(ab))
        ]
        return {"rhs": solved, "ab": stacked(diagonals, 0).reshape(ab.shape)}
