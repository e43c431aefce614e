"""The families of calls. Each draws an operator's options, for an array `x` to update in place."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

import bkma
import numpy as np
import torch
from numpy.typing import NDArray
from scipy import interpolate, linalg, ndimage, signal

from ..peers.rows import Work

Line = NDArray[np.float64]
# A line's slab and column.
Place = tuple[int, int]

MAX_SHIFT = 4
MOST_CHANNELS = 4096


@dataclass(frozen=True)
class Call:
    run: Work
    # The right result for one line, from its old values and its place.
    expected: Callable[[Line, Place], Any]
    # By the textbook's algorithm.
    flops_per_point: float
    # What must be read and written, in units of the size of `x`. A copy moves two.
    arrays_moved: float = 2
    options: str = ""


def uniform(x: Any, shape: tuple[int, ...], low: float = 0, high: float = 1) -> Any:
    """Random values with the element type and device of `x`."""
    return x.new_empty(shape).uniform_(low, high)


def on_host(values: Any) -> Line:
    return np.array(values.to("cpu", torch.float64).numpy())


def line_of(array: Any, place: Place) -> Line:
    """An axis of extent 1 is broadcast."""
    slab, column = place
    slabs, _, columns = array.shape
    return on_host(array[slab if slabs > 1 else 0, :, column if columns > 1 else 0])


def shift_for_each_line(x: Any) -> Any:
    slabs, _, columns = x.shape
    return uniform(x, (slabs, 1, columns), -MAX_SHIFT, MAX_SHIFT)


def correlate(random: Random, x: Any) -> Call:
    taps = random.choice([3, 3, 5, 5, 7, 9, 11, 17, 25, 41])
    mode: Any = random.choice(["reflect", "nearest", "wrap", "constant"])
    weight_type = torch.promote_types(x.dtype, torch.float32)
    weights = torch.rand(taps, dtype=weight_type, device=x.device) / taps
    return Call(
        run=lambda: bkma.correlate1d(x, weights, axis=1, mode=mode, out=x),
        expected=lambda old, _: ndimage.correlate1d(old, on_host(weights), mode=mode),
        flops_per_point=2 * taps,
        options=f"{taps} taps {mode}",
    )


def depthwise(random: Random, x: Any) -> Call:
    """A causal layer with SiLU. Its channels are the columns, or else a divisor of the slabs."""
    taps = random.choice([3, 4, 4, 7, 15])
    dilation = random.choice([1, 1, 1, 2, 8])
    slabs, length, columns = x.shape
    if columns > 1:
        channels, batch = columns, x.permute(0, 2, 1)
    else:
        channels = next(n for n in range(MOST_CHANNELS, 0, -1) if slabs % n == 0)
        batch = x.squeeze(2).view(slabs // channels, channels, length)
    weights = uniform(x, (channels, 1, taps), high=1 / taps)

    def run() -> Any:
        return bkma.conv1d(
            batch,
            weights,
            padding="causal",
            dilation=dilation,
            groups=channels,
            activation="silu",
            out=batch,
        )

    def expected(old: Line, place: Place) -> Any:
        slab, column = place
        channel = (slab * columns + column) % channels
        newest_first = on_host(weights[channel, 0])[::-1]
        sums = signal.lfilter(signal.upfirdn([1], newest_first, up=dilation), 1, old)
        return sums / (1 + np.exp(-sums))

    return Call(run, expected, 2 * taps + 8, options=f"{taps} taps dilation {dilation}")


def lagrange(random: Random, x: Any) -> Call:
    degree = random.choice([1, 3, 5, 7])
    mode: Any = random.choice(["grid-wrap", "grid-constant"])
    shifts = shift_for_each_line(x)

    def run() -> Any:
        return bkma.shift(
            x, shifts, 1, method="lagrange", degree=degree, mode=mode, max_shift=MAX_SHIFT, out=x
        )

    def expected(old: Line, place: Place) -> Any:
        source = -line_of(shifts, place).item()
        nodes = math.floor(source) - degree // 2 + np.arange(degree + 1)
        result = np.zeros_like(old)
        for node in nodes:
            others = nodes[nodes != node]
            weight = np.prod((source - others) / (node - others))
            result += weight * ndimage.shift(old, -node, order=0, mode=mode)
        return result

    return Call(run, expected, 2 * (degree + 1), 2 + 1 / x.shape[1], f"degree {degree} {mode}")


def spline(random: Random, x: Any) -> Call:
    degree = random.choice([3, 3, 5])
    mode: Any = random.choice(["grid-wrap", "nearest", "grid-constant"])
    shifts = shift_for_each_line(x)

    def run() -> Any:
        return bkma.shift(x, shifts, 1, degree=degree, mode=mode, max_shift=MAX_SHIFT, out=x)

    def expected(old: Line, place: Place) -> Any:
        return ndimage.shift(old, line_of(shifts, place).item(), order=degree, mode=mode)

    return Call(run, expected, 4 * degree, 2 + 1 / x.shape[1], f"degree {degree} {mode}")


def cumsum(_random: Random, x: Any) -> Call:
    return Call(
        run=lambda: bkma.cumsum(x, axis=1, out=x),
        expected=lambda old, _: old.cumsum(),
        flops_per_point=1,
    )


def solve_with_scipy(lower: Line, diagonal: Line, upper: Line, right_side: Line) -> Any:
    """Each band is indexed by row, as in bkma. SciPy indexes them by column."""
    bands = np.zeros((3, len(diagonal)))
    bands[0, 1:], bands[1], bands[2, :-1] = upper[:-1], diagonal, lower[1:]
    return linalg.solve_banded((1, 1), bands, right_side)


def recurrence(_random: Random, x: Any) -> Call:
    factors = uniform(x, x.shape, high=0.9)

    def expected(old: Line, place: Place) -> Any:
        lower = -line_of(factors, place)
        return solve_with_scipy(lower, np.ones_like(old), np.zeros_like(old), old)

    return Call(
        run=lambda: bkma.linear_recurrence(factors, x, axis=1, out=x),
        expected=expected,
        flops_per_point=2,
        arrays_moved=3,
    )


def sosfilt(random: Random, x: Any) -> Call:
    order = random.choice([2, 4, 4, 6, 8])
    cutoff = random.choice([0.02, 0.1, 0.4])
    sections = signal.butter(order, cutoff, output="sos")
    return Call(
        run=lambda: bkma.sosfilt(sections, x, axis=1, out=x),
        expected=lambda old, _: signal.sosfilt(sections, old),
        flops_per_point=9 * len(sections),
        options=f"order {order} at {cutoff}",
    )


def tridiagonal(random: Random, x: Any) -> Call:
    """A diagonally dominant matrix, for all lines or for each."""
    is_shared = random.random() < 0.6
    shape = (1, x.shape[1], 1) if is_shared else x.shape
    lower, diagonal, upper = uniform(x, shape), uniform(x, shape, 2.2, 3.2), uniform(x, shape)

    def expected(old: Line, place: Place) -> Any:
        return solve_with_scipy(
            line_of(lower, place), line_of(diagonal, place), line_of(upper, place), old
        )

    return Call(
        run=lambda: bkma.solve_tridiagonal(lower, diagonal, upper, x, axis=1, check=False, out=x),
        expected=expected,
        flops_per_point=8,
        arrays_moved=2 + 3 * math.prod(shape) / x.numel(),
        options="shared" if is_shared else "per line",
    )


def banded(random: Random, x: Any) -> Call:
    """As `tridiagonal`, with up to three diagonals on each side."""
    lower, upper = random.choice([(2, 2), (2, 2), (1, 2), (3, 3)])
    count = lower + upper + 1
    is_shared = random.random() < 0.6
    bands = uniform(x, (count, *((1, x.shape[1], 1) if is_shared else x.shape)))
    bands[upper] += count

    def expected(old: Line, place: Place) -> Any:
        return linalg.solve_banded((lower, upper), [line_of(band, place) for band in bands], old)

    substitution, elimination = 2 * count - 1, lower * (2 * upper + 1)
    return Call(
        run=lambda: bkma.solve_banded((lower, upper), bands, x, axis=1, check=False, out=x),
        expected=expected,
        flops_per_point=substitution + (0 if is_shared else elimination),
        arrays_moved=2 + bands.numel() / x.numel(),
        options=f"bands {lower} and {upper} {'shared' if is_shared else 'per line'}",
    )


def uneven_spline(random: Random, x: Any) -> Call:
    """Advection with a foot for each point, on cells whose widths vary by a factor of 3."""
    degree = random.choice([1, 3, 3, 5])
    ends = random.choice(["not-a-knot", "natural"] if degree == 3 else ["not-a-knot"])
    widths = 0.5 + torch.rand(x.shape[1], dtype=torch.float64)
    # Rounded to the lines' type, as the feet are.
    points = widths.cumsum(0).to(x)
    feet = uniform(x, x.shape, -MAX_SHIFT, MAX_SHIFT).add_(points[:, None])
    feet.clamp_(points[0], points[-1])
    grid = on_host(points)

    def expected(old: Line, place: Place) -> Any:
        return interpolate.make_interp_spline(grid, old, degree, None, ends)(line_of(feet, place))

    solve, de_boor = 4 * (degree - 1), 5 * degree * (degree + 1) / 2
    return Call(
        run=lambda: bkma.interpolate(grid, x, feet, axis=1, degree=degree, bc_type=ends, out=x),
        expected=expected,
        flops_per_point=solve + de_boor,
        arrays_moved=3,
        options=f"degree {degree} {ends}",
    )


@dataclass(frozen=True)
class Family:
    name: str
    draw_call: Callable[[Random, Any], Call]
    has_bfloat16_on_gpu: bool = False


# The draws take these in turn.
FAMILIES = [
    Family("correlate", correlate, has_bfloat16_on_gpu=True),
    Family("depthwise", depthwise, has_bfloat16_on_gpu=True),
    Family("lagrange", lagrange),
    Family("spline", spline),
    Family("cumsum", cumsum, has_bfloat16_on_gpu=True),
    Family("recurrence", recurrence, has_bfloat16_on_gpu=True),
    Family("sosfilt", sosfilt),
    Family("tridiagonal", tridiagonal),
    Family("banded", banded),
    Family("interpolate", uneven_spline),
]
