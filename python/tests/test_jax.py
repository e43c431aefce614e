"""JAX's transforms, on its default device."""

import os
import subprocess
import sys

import bkma
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from jax.test_util import check_grads

pytestmark = pytest.mark.usefixtures("quick_compiles")


@pytest.fixture(autouse=True)
def _in_float64():
    with jax.enable_x64(True):
        yield


def random(*shapes):
    generator = np.random.default_rng(0)
    return [jnp.asarray(generator.normal(size=shape)) for shape in shapes]


def assert_close(found, expected, tolerance=1e-10):
    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, tolerance, tolerance), found, expected
    )


def ours(x, a, weight):
    y = bkma.conv1d(x, weight, weight[:, 0, 0], padding="causal", groups=3, activation="silu")
    return bkma.cumsum(bkma.linear_recurrence(a, y), -2)


def plain(x, a, weight):
    n, longer = x.shape[-1], jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(3, 0)])
    y = jax.nn.silu(weight[..., 0] + sum(weight[..., k] * longer[..., k : k + n] for k in range(4)))
    results = [y[..., 0]]
    for i in range(1, n):
        results.append(a[..., i] * results[-1] + y[..., i])
    return jnp.stack(results, -1).cumsum(-2)


def loss_of(function):
    return lambda *inputs: jnp.square(function(*inputs)).sum()


def scanned(function):
    return lambda x, a, w: jax.lax.scan(
        lambda y, _: (jnp.tanh(function(y, a, w)), None), x, length=3
    )[0]


EVERY = (0, 1, 2)
TRANSFORMS = {
    "jit": lambda f: f,
    "grad": lambda f: jax.grad(loss_of(f), EVERY),
    "jvp": lambda f: lambda *each: jax.jvp(f, each, each),
    "jvp of jvp": lambda f: TRANSFORMS["jvp"](lambda *each: jax.jvp(f, each, each)[1]),
    "hessian": lambda f: jax.hessian(loss_of(f), 1),
    "grad of jacfwd": lambda f: jax.grad(loss_of(jax.jacfwd(f, 1))),
    "vmap": lambda f: jax.vmap(f, (0, 0, None), 1),
    "vmap of weights": lambda f: lambda x, a, w: jax.vmap(f, (None, None, 3))(
        x, a, jnp.stack([w, w * w], 3)
    ),
    "gradients of each sample": lambda f: jax.vmap(jax.grad(loss_of(f), EVERY), (0, 0, None)),
    "grad of scan": lambda f: jax.grad(loss_of(scanned(f)), EVERY),
    "grad of checkpoint": lambda f: jax.grad(loss_of(jax.checkpoint(f)), EVERY),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_agrees_with_that_of_plain_jax(name):
    inputs = random((2, 3, 4), (2, 3, 4), (3, 1, 4))
    assert_close(*(jax.jit(TRANSFORMS[name](f))(*inputs) for f in (ours, plain)))


def test_grad_needs_no_jit():
    inputs = random((2, 3, 4), (2, 3, 4), (3, 1, 4))
    assert_close(*(TRANSFORMS["grad"](f)(*inputs) for f in (ours, plain)))


SOS = scipy.signal.butter(2, 0.3, output="sos")


@pytest.mark.parametrize(
    "function",
    [
        lambda x, c: bkma.shift(x, c[:, :1]),
        lambda x, c: bkma.shift(x, c, mode="constant"),
        lambda x, c: bkma.correlate1d(x, c[0, :4], mode="mirror"),
        lambda x, c: bkma.conv1d(
            x, c.reshape(3, 4, 3), stride=2, padding=1, padding_mode="circular"
        ),
        lambda x, c: bkma.solve_tridiagonal(c, 9 + c, c * c, x, periodic=True),
        lambda x, c: bkma.sosfilt(SOS + c[:1, :6] * np.array([1, 1, 1, 0, 0, 0]), x),
        lambda x, c: bkma.sosfilt(SOS[0] + c[0, :6] * np.array([1, 1, 1, 0, 0, 0]), x),
        lambda x, c: bkma.linear_recurrence(c, x, seq_idx=np.arange(9) // 4),
        lambda x, c: bkma.linear_recurrence(c[0] * 1j, x + 1j * c, 0).imag,
        lambda x, c: bkma.map(lambda u: u[0] * u[1], x * c),
    ],
)
def test_each_operator(function):
    inputs = random((4, 9), (4, 9))
    assert_close(jax.jit(function)(*inputs), function(*map(np.asarray, inputs)))
    check_grads(jax.jit(function), inputs, 1, eps=1e-6)


def test_numbers_of_32_bits_stand_for_those_of_64_by_default():
    def count(x):
        return bkma.sweep(lambda n, v: (n + 1, n * v), 0, x, return_final=True)

    with jax.enable_x64(False):
        y, n = jax.jit(count)(jnp.ones(3))
        gradient = jax.grad(lambda x: count(x)[0].sum())(jnp.ones(3))
    assert (y.dtype, n.dtype, gradient.dtype) == (np.float32, np.int32, np.float32)
    assert (y.tolist(), n.item(), gradient.tolist()) == ([0, 1, 2], 3, [0, 1, 2])


def test_linear_transpose():
    (x,) = random((5,))
    assert_close(jax.linear_transpose(bkma.cumsum, x)(x)[0], x[::-1].cumsum()[::-1])
    (back,) = jax.linear_transpose(lambda x: bkma.map(lambda u: 2 * u[1], x, mode="wrap"), x)(x)
    assert_close(back, 2 * jnp.roll(x, 1))
    with pytest.raises(TypeError, match="linear_transpose needs an operator that is linear"):
        jax.linear_transpose(lambda x: bkma.map(lambda u: u[0] * u[1], x), x)(x)


def test_lines_with_no_points_keep_their_state():
    (h,) = random((2,))
    run = jax.jit(
        lambda h: bkma.linear_recurrence(0.5, jnp.ones((2, 0)), initial=h, return_final=True)
    )
    assert_close(run(h)[1], h)


def test_only_a_donated_array_is_overwritten_and_none_is_copied():
    (x,) = random((64, 64))
    expected, address = np.cumsum(np.array(x), -1), x.unsafe_buffer_pointer()
    for donated in (), (0,):
        function = jax.jit(bkma.cumsum, donate_argnums=donated).lower(x).compile()
        assert "copy" not in function.as_text()
        y = function(x)
        assert (y.unsafe_buffer_pointer() == address) == bool(donated)
        assert_close(y, expected)


def test_errors_name_their_cause():
    x = jnp.ones((2, 5))
    for error, words, function in [
        (ValueError, "degree is 4", lambda x: bkma.shift(x, 1, degree=4)),
        (ValueError, "a has shape", lambda x: bkma.linear_recurrence(x[:, :3], x)),
        (ValueError, "takes no out", lambda x: bkma.cumsum(x, out=x)),
        (TypeError, "result is complex", lambda x: bkma.cumsum(x * 1j, dtype=float)),
        (TypeError, "cval", lambda x: bkma.shift(x, 1, cval=x[0, 0])),
        (
            jax.errors.JaxRuntimeError,
            "LinAlgError",
            lambda x: bkma.solve_tridiagonal(0, 0 * x, 0, x),
        ),
    ]:
        with pytest.raises(error, match=words):
            jax.jit(function)(x).block_until_ready()


SHARDED = """
import bkma, jax, numpy as np

jax.config.update("jax_enable_x64", True)
mesh = jax.sharding.Mesh(jax.devices(), "batch")
x, a = np.random.default_rng(0).normal(size=(2, 4, 6))
rows = jax.P("batch")
split = jax.shard_map(bkma.linear_recurrence, mesh=mesh, in_specs=(jax.P(), rows), out_specs=rows)
found, expected = (
    jax.jit(jax.value_and_grad(lambda a, x: (f(a, x) ** 2).sum(), (0, 1)))(a[0], x)
    for f in (split, bkma.linear_recurrence)
)
jax.tree.map(np.testing.assert_allclose, found, expected)

layer = jax.grad(lambda x: (bkma.conv1d(x, np.ones((1, 2, 3)), padding_mode="circular") ** 2).sum())
expected = layer(x.reshape(2, 2, 6))
with jax.set_mesh(jax.make_mesh((mesh.size,), ("batch",))):
    found = jax.jit(layer)(jax.device_put(x.reshape(2, 2, 6), rows))
np.testing.assert_allclose(found, expected)
print(mesh.size)
"""


def test_sharded_arrays():
    """A process has as many CPUs as it was told when it started."""
    own = {**os.environ, "JAX_NUM_CPU_DEVICES": "2"}
    run = subprocess.run([sys.executable, "-c", SHARDED], env=own, capture_output=True, text=True)
    assert run.stdout.strip() == str(2 if jax.default_backend() == "cpu" else jax.device_count()), (
        run.stderr
    )
