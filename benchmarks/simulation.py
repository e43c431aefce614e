"""Times the splines and solves of simulation codes on each axis of a cube, and prints a table.

Each figure is the time to copy the bytes that must move, over the operator's time.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import bkma
import numpy as np
import torch
from scipy import interpolate, linalg

from .markdown import table
from .peers.rows import median_seconds

# The sixth-order compact derivative, for cells of width 1.
COMPACT_SIDES = 1 / 3
COMPACT_NEAR, COMPACT_FAR = 7 / 9, 1 / 36


@dataclass
class Case:
    work: str
    # The operator and its arguments, apart from `out`.
    call: tuple[Any, ...]
    options: dict[str, Any]
    # The right result, from a function that picks one line out of any array.
    expected: Callable[[Callable[[Any], Any]], Any]
    arrays_moved: int = 2


def advections(x: Any, axis: int) -> Iterator[Case]:
    """The cells' widths vary by a factor of 3, and each foot is within 2 cells of its point."""
    n = x.shape[axis]
    even = np.linspace(0, 2 * np.pi, n)
    grid = even + np.sin(even) / 2
    points = torch.tensor(grid, device=x.device).reshape(n, *[1] * (2 - axis))
    feet = torch.empty_like(x).uniform_(-2 * np.pi / n, 2 * np.pi / n).add_(points)
    x.select(axis, -1).copy_(x.select(axis, 0))
    for degree, ends in (3, "periodic"), (3, "natural"), (3, "not-a-knot"), (5, "periodic"):

        def expected(line: Any, degree: int = degree, ends: str = ends) -> Any:
            return interpolate.make_interp_spline(grid, line(x), degree, None, ends)(line(feet))

        call = bkma.interpolate, grid, x, feet, axis
        options = {"degree": degree, "bc_type": ends}
        yield Case(f"uneven advection, degree {degree}, {ends}", call, options, expected, 3)


def compact_derivative(x: Any, axis: int) -> Iterator[Case]:
    def differences(u: Any) -> Any:
        return COMPACT_NEAR * (u[1] - u[-1]) + COMPACT_FAR * (u[2] - u[-2])

    def steps(y: Any) -> Any:
        y = bkma.map(differences, y, axis=axis, mode="wrap")
        return bkma.solve_banded((1, 1), [COMPACT_SIDES, 1, COMPACT_SIDES], y, axis, periodic=True)

    def expected(line: Any) -> Any:
        column = np.zeros(x.shape[axis])
        column[[-1, 0, 1]] = COMPACT_SIDES, 1, COMPACT_SIDES
        right = differences({k: np.roll(line(x), -k) for k in range(-2, 3)})
        return linalg.solve_circulant(column, right)

    yield Case("compact derivative, periodic", (bkma.chain, steps, x), {}, expected)


def solve_for_each_line(work: str, ab: Any, x: Any, axis: int) -> Case:
    """`ab` has five diagonals, each of the shape of `x`."""
    return Case(
        work,
        (bkma.solve_banded, (2, 2), ab, x, axis),
        {"check": False},
        lambda line: linalg.solve_banded((2, 2), [*map(line, ab)], line(x)),
        7,
    )


def pentadiagonal_solves(x: Any, axis: int) -> Iterator[Case]:
    def dominant(*shape: int) -> Any:
        ab = x.new_empty(5, *shape).uniform_(-1, 1)
        ab[2] += 6
        return ab

    shared, each = dominant(x.shape[axis]), dominant(*x.shape)
    on_host = shared.cpu().numpy()
    for words, ab in ("on the host", on_host), ("on the device", shared):
        yield Case(
            f"pentadiagonal, shared, {words}",
            (bkma.solve_banded, (2, 2), ab, x, axis),
            {"check": False},
            lambda line: linalg.solve_banded((2, 2), on_host, line(x)),
        )
    yield solve_for_each_line("pentadiagonal, one for each line", each, x, axis)


def solves_with_exchanges(x: Any, axis: int) -> Iterator[Case]:
    """Each matrix is well conditioned, but has its large entries beside the main diagonal."""
    ab = x.new_empty(5, *x.shape).uniform_(-1, 1)
    ab[1].movedim(axis, 0)[1::2] += 6
    ab[3].movedim(axis, 0)[::2] += 6
    yield solve_for_each_line("pentadiagonal, one for each line, with row exchanges", ab, x, axis)


def periodic_solves(x: Any, axis: int) -> Iterator[Case]:
    ab = x.new_empty(3, *x.shape).uniform_(-1, 1)
    ab[1] += 4

    def expected(line: Any) -> Any:
        matrix = sum(np.roll(np.diag(line(entries)), k - 1, 0) for k, entries in enumerate(ab))
        return linalg.solve(matrix, line(x))

    call = bkma.solve_banded, (1, 1), ab, x, axis
    options = {"periodic": True, "check": False}
    yield Case("periodic tridiagonal as a band, one for each line", call, options, expected, 5)


def cusparse_seconds(x: Any) -> float:
    """It takes only the first axis, and destroys its matrices, which are restored untimed."""
    from .peers.cusparse import pentadiagonal_solver

    rows = [torch.empty_like(x).uniform_(-1, 1) + 6 * (k == 2) for k in range(5)]
    rows[0][:2] = rows[1][:1] = rows[3][-1:] = rows[4][-2:] = 0
    solve, reset = pentadiagonal_solver(rows, x)
    reset()
    solved = solve()[:, 0, 0]
    left = sum(row[:, 0, 0] * solved.roll(2 - k) for k, row in enumerate(rows))
    torch.testing.assert_close(left, x[:, 0, 0])
    return median_seconds(solve, True, reset)


def measure(case: Case, x: Any, axis: int) -> tuple[float, int]:
    """The seconds of a run in place, and the bytes of scratch. `x` is restored."""
    operator, *arguments = case.call
    old = x.clone()

    def line(array: Any) -> Any:
        return array.movedim(axis, -1)[-1, len(x) // 3].cpu().numpy().copy()

    def run() -> Any:
        return operator(*arguments, **case.options, out=x)

    expected = case.expected(line)
    np.testing.assert_allclose(line(run()), expected, atol=1e-11, err_msg=case.work)
    seconds = median_seconds(run, x.is_cuda)
    x.copy_(old)
    plan = bkma.explain(*case.call, **case.options, out=x).plan
    print(f"{case.work}, axis {axis}: {1e3 * seconds:.3f} ms\n{plan}", file=sys.stderr)
    return seconds, int(re.findall(r"Scratch:\s+(\d+)", plan)[0])


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m benchmarks.simulation", description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    parser.add_argument("--points", type=int, default=512, help="on each axis")
    parser.add_argument("--filter", default="", help="only the work whose name has this")
    given = parser.parse_args()
    torch.manual_seed(0)
    x = torch.rand([given.points] * 3, dtype=torch.float64, device=given.device)
    spare = torch.empty_like(x)
    array_seconds = median_seconds(lambda: spare.copy_(x), x.is_cuda) / 2
    rows: dict[str, list[tuple[float, int]]] = {}
    families = (
        advections,
        compact_derivative,
        pentadiagonal_solves,
        solves_with_exchanges,
        periodic_solves,
    )
    for family in families:
        for axis in range(3):
            for case in family(x, axis):
                if given.filter in case.work:
                    seconds, scratch = measure(case, x, axis)
                    share = case.arrays_moved * array_seconds / seconds
                    rows.setdefault(case.work, []).append((share, scratch))
    cells = [
        [work, *(f"{share:.2f}" for share, _ in row), f"{max(b for _, b in row) / x.nbytes:.2%}"]
        for work, row in rows.items()
    ]
    if x.is_cuda:
        share = 7 * array_seconds / cusparse_seconds(x)
        cells.append(["pentadiagonal, one for each line, by cuSPARSE", f"{share:.2f}", "", "", ""])
    name = torch.cuda.get_device_name() if x.is_cuda else f"{torch.get_num_threads()} CPU threads"
    heads = [f"share of copy, axis {axis}" for axis in range(3)]
    print(table([name, *heads, "extra memory"], cells))


if __name__ == "__main__":
    main()
