"""The six tasks' arithmetic, which every tool is given unchanged but for the names of ufuncs."""

import types
from collections.abc import Callable
from typing import Any

from numpy import maximum, minimum, where

Real = Any
Function = Callable[..., Any]

MAPS = {"weno5": "wrap", "median5": "nearest"}
# Each has two numbers in its state, so that one kernel of each peer serves them all. The first is
# also the result.
SWEEPS = ("returns", "envelope", "kalman")
TASKS = (*MAPS, *SWEEPS, "thomas")
INIT = (0.0, 1.0)


def weno5(a: Real, b: Real, c: Real, d: Real, e: Real) -> Real:
    """Jiang and Shu's reconstruction at a cell's right face."""
    p0, q0 = a - 2 * b + c, a - 4 * b + 3 * c
    p1, q1 = b - 2 * c + d, b - d
    p2, q2 = c - 2 * d + e, 3 * c - 4 * d + e
    s0 = 1e-6 + 13 / 12 * p0 * p0 + 0.25 * q0 * q0
    s1 = 1e-6 + 13 / 12 * p1 * p1 + 0.25 * q1 * q1
    s2 = 1e-6 + 13 / 12 * p2 * p2 + 0.25 * q2 * q2
    w0, w1, w2 = 0.1 / (s0 * s0), 0.6 / (s1 * s1), 0.3 / (s2 * s2)
    total = w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)
    return total / (6 * (w0 + w1 + w2))


def median5(a: Real, b: Real, c: Real, d: Real, e: Real) -> Real:
    low, high = maximum(minimum(a, b), minimum(d, e)), minimum(maximum(a, b), maximum(d, e))
    return maximum(minimum(low, high), minimum(maximum(low, high), c))


def returns(total: Real, unused: Real, reward: Real) -> tuple[Real, Real]:
    """Discounted returns. This one runs backward."""
    return reward + 0.99 * total, unused


def envelope(level: Real, unused: Real, x: Real) -> tuple[Real, Real]:
    rise = maximum(x, -x) - level
    return level + where(rise > 0, 0.3 * rise, 0.01 * rise), unused


def kalman(mean: Real, variance: Real, measured: Real) -> tuple[Real, Real]:
    predicted = variance + 0.01
    gain = predicted / (predicted + 0.5)
    return mean + gain * (measured - mean), (1 - gain) * predicted


def eliminate(
    y: Real, ratio: Real, rhs: Real, lower: Real, diag: Real, upper: Real
) -> tuple[Real, Real]:
    """The Thomas algorithm's way forward. The way back is x = y - ratio * next x."""
    inverse = 1 / (diag - lower * ratio)
    return (rhs - lower * y) * inverse, upper * inverse


def function_of(task: str, **names: Any) -> Function:
    """A copy of the task's function, which sees these `minimum`, `maximum` and `where`."""
    original = globals()["eliminate" if task == "thomas" else task]
    copy = types.FunctionType(original.__code__.replace(), globals() | names)
    copy.__module__ = __name__
    return copy
