"""The derivative of each ufunc that can be traced.

A rule is given the gradient `g` of the ufunc's result, and `at`, whose `a` and `b` are the
arguments and whose `y` is the result. It returns the gradient of one argument. Where a function has
a corner, the choice is PyTorch's. A ufunc with no rule here has results that move only by steps.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Rule = Callable[[Any, Any], Any]


def _same(g: Any, _: Any) -> Any:
    return g


def _negated(g: Any, _: Any) -> Any:
    return -g


def _share(g: Any, own: Any, other: Any, y: Any) -> Any:
    """Of a minimum or a maximum. Equal arguments get half each."""
    return np.where(own == y, np.where(own == other, 0.5 * g, g), 0)


def _of_base(g: Any, at: Any) -> Any:
    if at.exponent is not None:
        return g * at.exponent * at.power(at.exponent - 1) if at.exponent else 0 * g
    return np.where(at.b == 0, 0, g * at.b * at.a ** (at.b - 1))


def _of_exponent(g: Any, at: Any) -> Any:
    return g * at.y * np.log(np.where(at.a == 0, 1, at.a))


def _root(value: Any) -> Any:
    return 1 / np.sqrt(value)


_LN_2, _LN_10 = math.log(2), math.log(10)
_EXTREME = (
    lambda g, at: _share(g, at.a, at.b, at.y),
    lambda g, at: _share(g, at.b, at.a, at.y),
)

RULES: dict[str, tuple[Rule | None, ...]] = {
    "where": (None, lambda g, at: np.where(at.a, g, 0), lambda g, at: np.where(at.a, 0, g)),
    "add": (_same, _same),
    "subtract": (_same, _negated),
    "positive": (_same,),
    "negative": (_negated,),
    "multiply": (lambda g, at: g * at.bare(1), lambda g, at: g * at.bare(0)),
    "divide": (lambda g, at: g / at.bare(1), lambda g, at: -(g * at.y) / at.b),
    "square": (lambda g, at: 2 * g * at.a,),
    "reciprocal": (lambda g, at: -(g * at.y) * at.y,),
    "sqrt": (lambda g, at: 0.5 * g / at.y,),
    "cbrt": (lambda g, at: g / (3 * at.y * at.y),),
    **dict.fromkeys(("power", "float_power"), (_of_base, _of_exponent)),
    **dict.fromkeys(("minimum", "maximum", "fmin", "fmax"), _EXTREME),
    **dict.fromkeys(("absolute", "fabs"), (lambda g, at: g.real * np.sign(at.a).conj(),)),
    "sign": (
        lambda g, at: np.where(at.a == 0, 0, (g - (g * at.y).real * at.y.conj()) / abs(at.a)),
    ),
    "real": (lambda g, _: g.real,),
    "imag": (lambda g, _: g.real * -1j,),
    "conjugate": (lambda g, _: g.conj(),),
    "remainder": (_same, lambda g, at: -g * (at.a // at.b)),
    "fmod": (_same, lambda g, at: -g * np.trunc(at.a / at.b)),
    "copysign": (lambda g, at: g * np.sign(at.a) * np.sign(at.y), None),
    "nextafter": (_same, None),
    "heaviside": (None, lambda g, at: np.where(at.a == 0, g, 0)),
    "ldexp": (lambda g, at: np.ldexp(g.real, at.b), None),
    "hypot": (lambda g, at: g * at.a / at.y, lambda g, at: g * at.b / at.y),
    "exp": (lambda g, at: g * at.y,),
    "exp2": (lambda g, at: g * at.y * _LN_2,),
    "expm1": (lambda g, at: g * np.exp(at.a),),
    "logistic": (lambda g, at: g * at.y * (1 - at.y),),
    "log": (lambda g, at: g / at.a,),
    "log2": (lambda g, at: g / (at.a * _LN_2),),
    "log10": (lambda g, at: g / (at.a * _LN_10),),
    "log1p": (lambda g, at: g / (1 + at.a),),
    "logaddexp": (lambda g, at: g * np.exp(at.a - at.y), lambda g, at: g * np.exp(at.b - at.y)),
    "logaddexp2": (lambda g, at: g * np.exp2(at.a - at.y), lambda g, at: g * np.exp2(at.b - at.y)),
    "sin": (lambda g, at: g * np.cos(at.a),),
    "cos": (lambda g, at: -g * np.sin(at.a),),
    "tan": (lambda g, at: g * (1 + at.y * at.y),),
    "sinh": (lambda g, at: g * np.cosh(at.a),),
    "cosh": (lambda g, at: g * np.sinh(at.a),),
    "tanh": (lambda g, at: g * (1 - at.y * at.y),),
    "arcsin": (lambda g, at: g * _root(1 - at.a * at.a),),
    "arccos": (lambda g, at: -g * _root(1 - at.a * at.a),),
    "arctan": (lambda g, at: g / (1 + at.a * at.a),),
    "arctan2": (
        lambda g, at: g * at.b / (at.a * at.a + at.b * at.b),
        lambda g, at: -g * at.a / (at.a * at.a + at.b * at.b),
    ),
    "arcsinh": (lambda g, at: g * _root(at.a * at.a + 1),),
    "arccosh": (lambda g, at: g * _root(at.a * at.a - 1),),
    "arctanh": (lambda g, at: g / (1 - at.a * at.a),),
    **{f"astype:{dtype}": (_same,) for dtype in ("float32", "float64", "complex64", "complex128")},
}
