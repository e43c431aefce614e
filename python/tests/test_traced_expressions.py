"""Traced expressions give what NumPy gives: each ufunc, and seeded random trees of them.

All the expressions of a case are the results of one map, as compiling is what takes the time.
"""

import operator
import os

import bkma
import numpy as np
import pytest
from bkma._jit.ufuncs import EXPRESSIONS
from support import Shifted, exact

SEEDS = range(int(os.environ.get("BKMA_TEST_EXPRESSION_SEEDS", "1")))
MOST_RESULTS = 24
UFUNCS = [
    *(name for name in EXPRESSIONS if name != "logistic"),
    *("positive", "square", "deg2rad", "rad2deg", "degrees", "radians"),
    *("logical_and", "logical_or", "logical_xor", "logical_not"),
]
ON_COMPLEX = [name for name, kinds in EXPRESSIONS.items() if "c" in "".join(kinds)]


def telling_values(dtype):
    """Each value then stands beside each other one somewhere."""
    if dtype.kind == "f":
        values = [0, -0.0, 0.3, -0.7, 1, -1, 2.5, -3.5, 7, 40, np.inf, -np.inf, np.nan]
    elif dtype.kind == "c":
        values = [0.5, -2, 1j, -0.3 - 0.8j, 1.5 + 2j, -1 + 0.01j]
    elif dtype.kind == "b":
        values = [False, True]
    else:
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, 12, 64, limits.max, *([-1, -2, -7, limits.min] * (limits.min < 0))]
    return np.array([each for a in values for b in values for each in (a, b)], dtype)


def expect_as_numpy(place, functions, x):
    """Each function takes a window."""
    with np.errstate(all="ignore"):
        expected = {name: np.asarray(fn(Shifted(x, -1, "wrap"))) for name, fn in functions.items()}
    names = list(functions)
    for some in (names[k : k + MOST_RESULTS] for k in range(0, len(names), MOST_RESULTS)):
        results = bkma.map(
            lambda u: tuple(functions[name](u) for name in some), place.put(x), mode="wrap"
        )
        for name, result in zip(some, map(exact, results), strict=True):
            wanted = np.broadcast_to(expected[name], x.shape)
            if wanted.dtype.kind in "fc":
                eps = np.finfo(result.dtype).eps
                np.testing.assert_allclose(result, wanted, 64 * eps, 64 * eps, err_msg=name)
            else:
                np.testing.assert_array_equal(result, wanted, name, strict=True)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int8", "uint64", "bool", "complex128"])
def test_each_ufunc(each_device, dtype):
    dtype = np.dtype(dtype)
    functions = {}
    for name in ON_COMPLEX if dtype.kind == "c" else UFUNCS:
        ufunc = getattr(np, name)
        if f"{dtype.char * ufunc.nin}->" in " ".join(ufunc.types).replace("q", "l").replace(
            "Q", "L"
        ):
            functions[name] = lambda u, ufunc=ufunc: ufunc(*u[0 : ufunc.nin])
    if dtype.kind == "i":
        functions["power"] = lambda u: u[0] ** (u[1] & 127)
    if dtype.kind == "f":
        functions["nested extremes"] = lambda u: np.maximum(np.minimum(u[0], u[1]), u[2])
        functions["decimals"] = lambda u: np.round(u[0] / 7, 2)
        functions["ldexp"] = lambda u: np.ldexp(u[0], 3)
        functions["modf"] = lambda u: np.modf(u[0])[0]
        functions["literal powers"] = lambda u: u[0] ** 3 + u[1] ** -2 + u[0] ** 0.5 + u[1] ** 0
        functions["round"] = lambda u: np.round(u[0]) + np.clip(u[1], -1, 2) + np.reciprocal(u[0])
    if dtype.kind == "c":
        functions["parts"] = lambda u: np.angle(u[0]) + u[1].real * u[0].imag * u[1].conj() ** 2
    assert len(functions) > 15
    expect_as_numpy(each_device, functions, telling_values(dtype))


def random_expression(random, kind, depth):
    """Returns its text, and a function of a window. Floats stay within a few orders of 1."""
    if depth == 0:
        k = int(random.integers(-3, 4))
        return f"u[{k}]", lambda u: u[k]
    number = int(random.integers(1, 100)) if kind in "iu" else random.uniform(0.5, 2)
    operations = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "where": lambda a, b: np.where(a == b, number, a),
        "number": lambda a, b: number - a * number + b,
    }
    if kind in "iu":
        operations |= {
            "//": operator.floordiv,
            "%": operator.mod,
            "^": operator.xor,
            "shift": lambda a, b: (a << (b & 7)) | (b >> 1),
            "choice": lambda a, b: np.where((a < b) & ~(b > number), a, ~b),
            "wider": lambda a, b: (a.astype(np.int16) * b // number).astype(np.uint8) + a,
        }
    else:
        operations |= {
            "/": lambda a, b: a / (number + abs(b) ** 2),
            "sin": lambda a, b: np.sin(a / (1 + abs(a))) * b,
            "root": lambda a, b: np.sqrt(abs(a) + number) - b,
        }
    if kind == "f":
        operations |= {"min": np.minimum, "max": np.maximum, "tanh": lambda a, b: np.tanh(a) * b}
    name = random.choice(list(operations)).item()
    (left, first), (right, second) = (
        random_expression(random, kind, int(random.integers(depth))) for _ in range(2)
    )
    return f"{name}({left}, {right}; {number})", lambda u: operations[name](first(u), second(u))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", ["float64", "float32", "complex64", "int32", "int16", "uint8"])
def test_random_expressions(each_device, dtype, seed):
    dtype = np.dtype(dtype)
    random = np.random.default_rng([seed, dtype.num])
    x = random.uniform(-1, 1, (3, 101))
    if dtype.kind == "c":
        x = x + 1j * random.uniform(-1, 1, x.shape)
    if dtype.kind in "iu":
        x = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, x.shape)
    functions = dict(random_expression(random, dtype.kind, 5) for _ in range(MOST_RESULTS))
    expect_as_numpy(each_device, functions, x.astype(dtype))
