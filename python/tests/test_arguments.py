"""What the package takes, and what it refuses before any write."""

import subprocess
import sys
import threading
import time
from fractions import Fraction

import bkma
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from support import host

SOS = [[1, 0, 0, 1, 0, 0]]
WEIGHT = np.ones((4, 4, 3))

REFUSALS = [
    (TypeError, "out is a list", lambda x, put: bkma.cumsum(x, out=[])),
    (ValueError, r"out has shape \(4, 5\)", lambda x, put: bkma.correlate1d(x, [1], out=x[:, :5])),
    (ValueError, "out overlaps x", lambda x, put: bkma.cumsum(x[:, 1:], out=x[:, :-1])),
    (ValueError, "out overlaps x", lambda x, put: bkma.cumsum(x[:, :4], out=x[:, :4].T)),
    (ValueError, "overlaps weights", lambda x, put: bkma.correlate1d(x, x[0], out=x)),
    (ValueError, "overlaps by", lambda x, put: bkma.shift(x, x, out=x)),
    (ValueError, "overlaps diag", lambda x, put: bkma.solve_tridiagonal(0, x, 0, x, out=x)),
    (ValueError, "overlaps a", lambda x, put: bkma.linear_recurrence(x, x, out=x)),
    (ValueError, "out overlaps x", lambda x, put: bkma.conv1d(x, WEIGHT, out=x[:, 2:])),
    (
        ValueError,
        "out overlaps x",
        lambda x, put: bkma.conv1d(x, WEIGHT[:2], padding=1, out=x[:2]),
    ),
    (TypeError, "complex, but out has dtype", lambda x, put: bkma.correlate1d(x, [1j], out=x)),
    (TypeError, "weights is not an array", lambda x, put: bkma.correlate1d(x, [1, [2]], out=x)),
    (TypeError, "real and imaginary parts", lambda x, put: bkma.conv1d(put([[1j]]), [[[1.0]]])),
    (TypeError, "cval is array", lambda x, put: bkma.shift(x, 1, cval=np.ones(2), out=x)),
    (TypeError, "axis is 1.0", lambda x, put: bkma.cumsum(x, 1.0, out=x)),
    (TypeError, "cval is 'a'", lambda x, put: bkma.correlate1d(x, [1], cval="a", out=x)),
    (ValueError, "cval is too large", lambda x, put: bkma.correlate1d(x, [1], cval=10**400, out=x)),
    (ValueError, "max_shift is too", lambda x, put: bkma.shift(x, 1, max_shift=10**400, out=x)),
    (ValueError, "of weights is too large", lambda x, put: bkma.correlate1d(x, [10**400], out=x)),
    (TypeError, "of weights is None", lambda x, put: bkma.correlate1d(x, [1, None], out=x)),
    (TypeError, "cval is .*1j", lambda x, put: bkma.shift(x, 1, cval=np.complex64(1j), out=x)),
    (TypeError, "by has dtype complex", lambda x, put: bkma.shift(x, np.ones(1, ">c16"), out=x)),
    (ValueError, "axis is a very long", lambda x, put: bkma.cumsum(x, 10**5000, out=x)),
    (ValueError, "axis 2 does not exist", lambda x, put: bkma.cumsum(x, 2, out=x)),
    (ValueError, "mode is 'edge'", lambda x, put: bkma.correlate1d(x, [1], mode="edge", out=x)),
    (ValueError, "mode is 'wrap'", lambda x, put: bkma.shift(x, 1, mode="wrap", out=x)),
    (ValueError, "method is 'sinc'", lambda x, put: bkma.shift(x, 1, method="sinc", out=x)),
    (ValueError, "degree is 7", lambda x, put: bkma.shift(x, 1, degree=7, out=x)),
    (ValueError, "by has shape", lambda x, put: bkma.shift(x, [1, 2, 3, 4], out=x)),
    (
        ValueError,
        "by has a shift of 3",
        lambda x, put: bkma.shift(x, np.full((4, 1), -3.0), max_shift=2, out=x),
    ),
    (ValueError, "max_shift is -1", lambda x, put: bkma.shift(x, 0, max_shift=-1, out=x)),
    (ValueError, "order is 6", lambda x, put: bkma.spline_filter1d(x, 6, out=x)),
    (ValueError, "weights has shape", lambda x, put: bkma.correlate1d(x, [], out=x)),
    (ValueError, "origin is 2", lambda x, put: bkma.convolve1d(x, [1, 2, 3], origin=2, out=x)),
    (ValueError, "lower has shape", lambda x, put: bkma.solve_tridiagonal([1] * 4, 4, 1, x, out=x)),
    (ValueError, "sos has shape", lambda x, put: bkma.sosfilt([40], x, out=x)),
    (ValueError, "all ones", lambda x, put: bkma.sosfilt([[1, 0, 0, 2, 0, 0]], x, out=x)),
    (ValueError, "zi has shape", lambda x, put: bkma.sosfilt(SOS, x, zi=[[0, 0]], out=x)),
    (
        ValueError,
        "weight has shape",
        lambda x, put: bkma.conv1d(x, WEIGHT[:, :3], padding=1, out=x),
    ),
    (ValueError, "weight spans 7", lambda x, put: bkma.conv1d(x, WEIGHT, dilation=3)),
    (ValueError, "bias has shape", lambda x, put: bkma.conv1d(x, WEIGHT, [1], padding=1, out=x)),
    (ValueError, "groups is 3", lambda x, put: bkma.conv1d(x, WEIGHT, groups=3)),
    (ValueError, "stride is 0", lambda x, put: bkma.conv1d(x, WEIGHT, stride=0)),
    (
        ValueError,
        "padding is 'same'",
        lambda x, put: bkma.conv1d(x, WEIGHT, stride=2, padding="same"),
    ),
    (ValueError, "padding is 'full'", lambda x, put: bkma.conv1d(x, WEIGHT, padding="full")),
    (ValueError, "padding_mode is", lambda x, put: bkma.conv1d(x, WEIGHT, padding_mode="edge")),
    (ValueError, "activation is", lambda x, put: bkma.conv1d(x, WEIGHT, activation="gelu")),
]


@pytest.mark.parametrize(("kind", "words", "call"), REFUSALS, ids=[row[1] for row in REFUSALS])
def test_bad_input_is_refused_before_any_write(place, kind, words, call):
    values = np.random.default_rng(0).random((4, 6))
    x = place.put(values)
    with pytest.raises(kind, match=words):
        call(x, place.put)
    np.testing.assert_array_equal(host(x), values)


def test_an_output_that_cannot_be_written_names_the_alternative():
    frozen = np.arange(4.0)
    frozen.flags.writeable = False
    assert bkma.cumsum(frozen).tolist() == [0, 1, 3, 6]
    for x in (frozen, np.broadcast_to(1.0, 4), jnp.arange(4.0)):
        with pytest.raises(ValueError, match="omit out"):
            bkma.cumsum(x, out=x)
    with pytest.raises(ValueError, match="out has zero or overlapping strides"):
        bkma.cumsum(torch.ones(4), out=torch.ones(1).expand(4))


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
def test_jax_arrays_come_back_as_jax_arrays(dtype):
    x = jnp.arange(6, dtype=dtype).reshape(2, 3)
    found = bkma.cumsum(x)
    assert (type(found), found.dtype, found.device) == (type(x), x.dtype, x.device)
    assert found.tolist() == [[0, 1, 3], [3, 7, 12]]
    assert bkma.cumsum(np.asarray(x)).tolist() == found.tolist()
    assert x.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_pattern_refuses_arrays_that_would_need_a_hidden_copy():
    def copy(x):
        return bkma.map(lambda u: u[0], x)

    with pytest.raises(TypeError, match="x has dtype >f8, whose byte order"):
        copy(np.ones(3, ">f8"))
    with pytest.raises(ValueError, match="not whole elements"):
        copy(np.ones(3, "f8,i4")["f0"])
    with pytest.raises(ValueError, match="not aligned"):
        copy(np.zeros(25, np.uint8)[1:].view(np.float64))


@pytest.mark.parametrize("weight", [10**30, Fraction(1, 4), np.array(3, ">f4"), np.array(3, ">i2")])
def test_coefficients_may_be_any_real_numbers(weight):
    assert bkma.correlate1d([2.0], np.reshape(weight, 1)).tolist() == [2 * float(weight)]


def test_autograd_is_never_misled():
    leaf = torch.ones(3, requires_grad=True)
    factors = torch.ones(3)
    total = (leaf * factors).sum()
    bkma.cumsum(factors, out=factors)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        total.backward()


def test_other_threads_run_during_a_call():
    x, weights = np.random.default_rng(0).random((100, 10000)), np.ones(2001)
    span = []
    worker = threading.Thread(
        target=lambda: span.extend(
            [time.monotonic(), bkma.correlate1d(x, weights), time.monotonic()]
        )
    )
    worker.start()
    ticks = []
    while worker.is_alive():
        ticks.append(time.monotonic())
        time.sleep(0)
    start, _, end = span
    assert any(start + 0.4 * (end - start) < tick < start + 0.8 * (end - start) for tick in ticks)


def test_importing_loads_no_framework():
    script = "import sys, bkma; print({'torch', 'jax', 'cupy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_public_names_are_the_documented_operators():
    public = [name for name in dir(bkma) if not name.startswith("_")]
    # `bkma.torch` is there once any test has used it.
    assert set(public) - {"torch"} == {*bkma.__all__, "map", "reduce"}
    assert all(getattr(bkma, name).__doc__ for name in public)
