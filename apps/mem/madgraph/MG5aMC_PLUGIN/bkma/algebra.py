"""Four-vectors as (t, x, y, z), and spinors in the Weyl basis with the left-handed half first."""

from collections.abc import Iterable, Sequence

from .scalars import IMAGINARY_UNIT, Complex, total

Wave = Sequence[Complex]
"""A scalar's one component, or the four of a spinor or vector."""


def scaled(factor: Complex, wave: Wave) -> Wave:
    return [factor * each for each in wave]


def added(waves: Iterable[Wave]) -> Wave:
    return [total(parts) for parts in zip(*waves, strict=True)]


def minkowski(a: Wave, b: Wave) -> Complex:
    return a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]


def contracted(a: Wave, b: Wave) -> Complex:
    return total(x * y for x, y in zip(a, b, strict=True))


def slashed(vector: Wave, spinor: Wave, barred: bool) -> Wave:
    """The slashed vector times a spinor, or a barred spinor times the slashed vector."""
    t, x, y, z = vector
    plus, minus = t + z, t - z
    below, above = x + IMAGINARY_UNIT * y, x - IMAGINARY_UNIT * y
    a, b, c, d = spinor
    if barred:
        return [
            plus * c + below * d,
            above * c + minus * d,
            minus * a - below * b,
            plus * b - above * a,
        ]
    return [
        minus * c - above * d,
        plus * d - below * c,
        plus * a + above * b,
        below * a + minus * b,
    ]


def vector_current(barred: Wave, spinor: Wave) -> Wave:
    """The barred spinor, times each gamma matrix, times the spinor."""
    plus = barred[1] * spinor[3] + barred[2] * spinor[0]
    minus = barred[0] * spinor[2] + barred[3] * spinor[1]
    below = barred[3] * spinor[0] - barred[1] * spinor[2]
    above = barred[2] * spinor[1] - barred[0] * spinor[3]
    return [plus + minus, -below - above, IMAGINARY_UNIT * (above - below), minus - plus]
