"""A mistake in a traced call gets an error that says what to do, before any write."""

import math

import bkma
import numpy as np
import pytest
import torch

TABLE = np.ones(3)


@pytest.mark.parametrize(
    ("fn", "error", "words"),
    [
        (lambda u: u[0] if u[0] > 0 else 0, TypeError, "np.where"),
        (lambda u: max(u[0], u[1]), TypeError, "np.maximum"),
        (lambda u: 0 < u[0] < 1, TypeError, "np.where"),
        (lambda u: math.exp(u[0]), TypeError, "NumPy's functions"),
        (lambda u: [1, 2][u[0].astype(int)], TypeError, "index a list"),
        (lambda u: u[0] * TABLE, TypeError, "as an operand"),
        (lambda u: TABLE * u[0], TypeError, "as an operand"),
        (lambda u: u[0] + "1); abort(", TypeError, "met a str"),
        (lambda u: u[0].astype("U3"), TypeError, "cannot have dtype"),
        (lambda u: np.sinc(u[0]), TypeError, "np.sinc cannot be traced"),
        (lambda u: np.spacing(u[0]), TypeError, "spacing cannot be traced"),
        (lambda u: np.add(u[0], 1, dtype=int), TypeError, "options"),
        (lambda u: u[0] & u[1], TypeError, "bitwise_and does not take .* float64"),
        (lambda u: u[0] * 1j < 1, TypeError, "less cannot be traced .* complex128"),
        (lambda u: np.sin(u), TypeError, r"old\[0\]"),
        (lambda u: u, TypeError, r"old\[0\]"),
        (lambda u: u == 0, TypeError, r"old\[0\]"),
        (lambda u: 2 * u, TypeError, r"old\[0\]"),
        (lambda u: np.mean(u[-1:2]), TypeError, "Python's sum"),
        (lambda u: np.dot(TABLE, u[-1:2]), TypeError, "Python's sum"),
        (lambda u: u[0][1], TypeError, "cannot be indexed"),
        (lambda u: u[u[0].astype(int) : 3], TypeError, "constant ends"),
        (lambda u: sum(u), TypeError, "slice"),
        (lambda u: u[0.5], TypeError, "an offset is an integer"),
        (lambda u: u[2**50], TypeError, "2\\^40"),
        (lambda u: u[u[0]], TypeError, "must be an integer"),
        (lambda u: u[u[0].astype(int)], TypeError, "reach="),
        (lambda u: None, TypeError, "must give a value"),
        (lambda u: u[0] * 1j, TypeError, "result has dtype complex128, but out has dtype float64"),
        (lambda u: u[0].astype(np.uint8) + 300, ValueError, "300, which uint8 cannot hold"),
        (lambda u: u[0] + 10**400, ValueError, "float64 cannot hold"),
        (lambda u: sum(u[0] for _ in range(10**9)), ValueError, "too many to compile"),
    ],
)
def test_in_the_function_of_a_map(fn, error, words):
    x = np.arange(3.0)
    with pytest.raises(error, match=words):
        bkma.map(fn, x, out=x)
    assert x.tolist() == [0, 1, 2]


def plus(u, other=0):
    return u[1] + other


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: bkma.map(plus, x, np.ones(2)), ValueError, "does not broadcast"),
        (lambda x: bkma.map(plus, x, np.ones((2, 2, 3))), ValueError, "does not broadcast"),
        (lambda x: bkma.map(plus, x, "text"), TypeError, "array of numbers"),
        (lambda x: bkma.map(plus, x, x, out=x), ValueError, "overlaps"),
        (lambda x: bkma.map(plus, x[:, 1:], x[:, 1:] + 0, out=x[:, :2]), ValueError, "overlaps"),
        (lambda x: bkma.map(plus, x, out=np.ones(3)), ValueError, "out has shape"),
        (lambda x: bkma.map(plus, x, axis=2), ValueError, "axis 2 does not exist"),
        (lambda x: bkma.map(plus, x, mode="Wrap"), ValueError, "mode is 'Wrap'"),
        (lambda x: bkma.map(plus, x, mode="constant", cval=1j), ValueError, "cval"),
        (lambda x: bkma.map(plus, x.astype(int), mode="constant", cval=0.5), ValueError, "cval"),
        (lambda x: bkma.map(plus, x, reach=0), ValueError, "reads 1 points away"),
        (lambda x: bkma.map(plus, x.astype(str)), TypeError, "x has dtype"),
        (lambda x: bkma.map(plus, x, torch.ones(1, requires_grad=True)), ValueError, "gradient"),
        (lambda x: bkma.map(plus, (1j * torch.ones(3)).conj()), TypeError, "resolve_conj"),
        (lambda x: bkma.sweep(np.add, 0.0, x), TypeError, r"must return \(state, result\)"),
        (lambda x: bkma.reduce(lambda s, v: (v, v), 0.0, x), TypeError, "init has the form"),
        (lambda x: bkma.reduce(np.add, np.ones(3), x), ValueError, "init has shape"),
        (lambda x: bkma.reduce(np.add, (), x), ValueError, "empty tuple"),
        (lambda x: bkma.explain(print, x), TypeError, "one of bkma's operators"),
    ],
)
def test_in_the_arguments(call, error, words):
    x = np.ones((2, 3))
    with pytest.raises(error, match=words):
        call(x)
    assert (x == 1).all()


def test_a_number_that_stops_fitting_is_refused_by_a_kept_plan_too():
    x = np.zeros(3, np.uint8)
    for _ in range(2):
        bkma.map(plus, x, 100, out=x)
    with pytest.raises(ValueError, match="256, which uint8 cannot hold"):
        bkma.map(plus, x, 256, out=x)
    assert x.tolist() == [200] * 3


def test_a_value_cannot_be_kept_for_another_call():
    kept = []

    def keeping(u):
        kept.append(u[0])
        return u[1] + kept[0]

    bkma.explain(bkma.map, keeping, np.ones(3))
    with pytest.raises(TypeError, match="kept from another call"):
        bkma.map(keeping, np.ones(3))


def test_no_name_of_the_users_is_in_the_source():
    def secret_function(secret_window, secret_operand=0):
        return secret_window[1] + secret_operand

    secret_function.__name__ = 'secret"); abort(); //'
    assert "secret" not in bkma.explain(bkma.map, secret_function, np.ones(3)).source
