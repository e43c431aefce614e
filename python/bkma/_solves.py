"""Linear systems along each line."""

from collections.abc import Sequence
from typing import Any, cast

from . import _native
from ._arguments import Array, integer
from ._call import FULL_NUMBERS, Call, as_array
from ._jit.pending import checked_axis
from ._plans import Dtypes, keeps_plans
from ._transforms.arrays import padded


@keeps_plans("lower", "diag", "upper", lines="rhs", dtypes=Dtypes(FULL_NUMBERS))
def solve_tridiagonal(
    lower: Any,
    diag: Any,
    upper: Any,
    rhs: Array,
    axis: int = -1,
    *,
    periodic: bool = False,
    check: bool = True,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """Solves ``lower[i] x[i-1] + diag[i] x[i] + upper[i] x[i+1] = rhs[i]`` along `axis`.

    >>> bkma.solve_tridiagonal(1, 2, 1, np.array([4.0, 8, 8])).round(6)
    array([1., 2., 3.])

    Each coefficient is a number, a vector along the axis, or an array that broadcasts against
    `rhs`, and is left unchanged. Unless `periodic`, ``lower[0]`` and ``upper[-1]`` are ignored.
    Those two may then be left out: `lower` and `upper` may have one value fewer on the axis.

    Matrices that are diagonally dominant or positive definite are fastest. Others are solved with
    row exchanges where they need them. A line whose matrix is singular becomes NaN. With `check`,
    the call waits for its work and then raises numpy.linalg.LinAlgError, a ValueError, naming that
    line. `out` may be `rhs`.
    """
    call = Call.on(rhs, out, FULL_NUMBERS, "rhs")
    if not periodic:
        given = lower, upper
        lower, upper = off_diagonals(lower, upper, call.input.shape, axis)
        if lower is not given[0] or upper is not given[1]:
            call.keep_no_plan()
    step = _native.SolveTridiagonal(
        call.coefficients("lower", lower),
        call.coefficients("diag", diag),
        call.coefficients("upper", upper),
        bool(periodic),
        bool(check),
    )
    return cast(Array, call.run(step, axis))


def off_diagonals(lower: Any, upper: Any, shape: Sequence[int], axis: int) -> list[Any]:
    """Each with a value for every row, if it lacks only the one that is ignored."""
    axis = checked_axis(axis, len(shape)) - len(shape)
    full = []
    for name, given, sides in ("lower", lower, (1, 0)), ("upper", upper, (0, 1)):
        array = as_array(name, given)[0]
        own = -1 if array.ndim == 1 else axis
        # One value serves for all rows.
        is_short = array.ndim >= -own and array.shape[own] == shape[axis] - 1 != 1
        full.append(padded(array, own, *sides) if is_short else given)
    return full


@keeps_plans(lines="rhs", examined=["ab"], dtypes=Dtypes(FULL_NUMBERS))
def solve_banded(
    l_and_u: tuple[int, int],
    ab: Any,
    rhs: Array,
    axis: int = -1,
    *,
    periodic: bool = False,
    transposed: bool = False,
    check: bool = True,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """Solves ``A x = rhs`` along `axis`, for a matrix with l diagonals below its main one, u above.

    >>> ab = np.array([[0.0, 1, 1], [2, 2, 2], [1, 1, 0]])  # the diagonals, from the highest
    >>> bkma.solve_banded((1, 1), ab, np.array([4.0, 8, 8])).round(6)
    array([1., 2., 3.])

    As in scipy.linalg.solve_banded, ``ab[u + i - j, j]`` is ``A[i, j]``. With the shape
    (l + u + 1, n), all lines share the matrix. Otherwise each diagonal ``ab[k]`` broadcasts against
    `rhs`. If `periodic`, i counts modulo n, so that the corners of `ab` are those of the matrix;
    otherwise they are ignored. With `transposed`, the system is that of A's transpose.

    Rows are exchanged where that is needed. A line whose matrix is singular becomes NaN. With
    `check`, numpy.linalg.LinAlgError names the row of the zero pivot. `out` may be `rhs`.
    """
    call = Call.on(rhs, out, FULL_NUMBERS, "rhs")
    if not isinstance(l_and_u, tuple | list) or len(l_and_u) != 2:
        raise TypeError(f"l_and_u is {l_and_u!r}, but must be a pair of integers")
    is_shared = as_array("ab", ab)[0].ndim <= 2
    if not is_shared and call.input.device is None:
        # A kept plan would count on having its own copy of the matrices.
        call.keep_no_plan()
    step = _native.SolveBanded(
        integer("l", l_and_u[0]),
        integer("u", l_and_u[1]),
        call.coefficients("ab", ab, for_planning=is_shared),
        bool(periodic),
        bool(check),
        bool(transposed),
    )
    return cast(Array, call.run(step, axis))
