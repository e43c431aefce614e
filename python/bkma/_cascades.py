"""What the functions for recursive filters need to know of second-order sections."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._transforms.arrays import framework

# The sweeps that keep a card busy, and those that fill a CPU's vectors.
_SWEEPS_ON_CARD = 2048
_SWEEPS_ON_HOST = 8
# A line this short is not worth cutting.
_SHORT_LINE = 1024


class Cascade(NamedTuple):
    # The same filter, with its gain spread evenly over the sections.
    rows: Any
    # float32 arithmetic is exact enough for float32 lines.
    suits_float32: bool
    # For each dtype, the points after which it has forgotten its delays, or None if it never does.
    fades: dict[str, int | None]


def examined(sos: Any) -> Cascade:
    """`sos` is a NumPy array of real numbers."""
    return _examined(np.asarray(sos, float).tobytes())


@functools.lru_cache(maxsize=64)
def _examined(numbers: bytes) -> Cascade:
    rows, suits_float32, *fades = _native.examine_cascade(np.frombuffer(numbers).tolist())
    known = [None if points < 0 else points for points in fades]
    return Cascade(
        np.reshape(rows, (-1, 6)), suits_float32, {"float32": known[0], "float64": known[1]}
    )


@functools.lru_cache(maxsize=64)
def of_poles(a: tuple[float, ...]) -> Cascade:
    """The filter ``1 / a``, whose coefficients are real and finite."""
    poles = np.roots(a)
    rows = [[1, 0, 0, 1, -2 * each.real, abs(each) ** 2] for each in poles if each.imag > 0]
    return examined(rows + [[1, 0, 0, 1, -each.real, 0] for each in poles if each.imag == 0])


def has_many_parts(x: Any, axis: int, fade: int | None) -> bool:
    """Whether the lines, and their parts that a filter forgets, are enough for a thread each."""
    if fade is None:
        return False
    length = x.shape[axis]
    parts = math.prod(x.shape) // max(min(length, max(fade, _SHORT_LINE)), 1)
    on_host = framework(x).card(x) is None
    return bool(length <= _SHORT_LINE or parts >= (_SWEEPS_ON_HOST if on_host else _SWEEPS_ON_CARD))
