"""FP16 and BF16 in the operators that have no kernels for them."""

import bkma
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from support import check_like, host, leaves_on

pytestmark = pytest.mark.usefixtures("quick_compiles")

OPERATORS = [
    lambda x, c, **out: bkma.shift(x, c, **out),
    lambda x, c, **out: bkma.solve_tridiagonal(c, 9, 1, x, **out),
    lambda x, _, **out: bkma.spline_filter1d(x, **out),
]


@pytest.mark.parametrize("operator", OPERATORS)
def test_the_result_is_rounded_once(place, operator):
    values = np.random.default_rng(0).uniform(-1, 1, (5, 300)).astype(np.float16)
    expected = operator(values.astype(np.float64), 0.3)
    x = place.put(values)
    new = operator(x, 0.3)
    assert new.dtype == x.dtype
    assert operator(x, 0.3, out=x) is x
    for found in new, x:
        np.testing.assert_allclose(host(found), expected, rtol=2**-11, atol=1e-6)


def test_a_wrong_out_is_not_written(place):
    out = place.put(np.zeros(3, np.float16))
    with pytest.raises(ValueError, match="out has shape"):
        bkma.shift(place.put(np.ones(4, np.float16)), 0.5, out=out)
    assert not host(out).any()


@pytest.mark.parametrize("operator", OPERATORS[:2])
def test_gradients(device, operator):
    inputs = leaves_on(device, (3, 40), (3, 1), dtype=torch.bfloat16)
    check_like(operator, operator, inputs, 2**-7)
    compiled = torch.compile(operator, fullgraph=True, backend="aot_eager")
    assert torch.equal(compiled(*inputs), operator(*inputs))


def test_jax():
    x = jnp.arange(8, dtype=jnp.bfloat16)
    moved = jax.jit(bkma.shift)(x, 1.0)
    assert moved.dtype == x.dtype
    np.testing.assert_allclose(host(moved), np.roll(host(x), 1), atol=1e-5)
