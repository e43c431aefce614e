"""Arrays whose dtype, byte order or alignment the built-in operators have no kernels for."""

import tracemalloc

import bkma
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from scipy import ndimage, signal
from support import check_gradients, exact, leaves_on

pytestmark = pytest.mark.usefixtures("quick_compiles")

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
SOS = signal.butter(4, 0.2, output="sos")


def integers(dtype, shape=(5, 60), seed=0):
    limits = np.iinfo(dtype)
    low, high = max(limits.min, -(2**40)), min(limits.max, 2**40)
    return np.random.default_rng(seed).integers(low, high, shape, dtype, endpoint=True)


def unaligned(values):
    """As the samples of a WAV file lie after its header."""
    memory = np.empty(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    memory[...] = values
    return memory


def swapped(values):
    return values.astype(values.dtype.newbyteorder())


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_give_what_scipy_gives(each_device, dtype):
    x = integers(dtype)
    # These weights are exact in binary, so no sum is near a whole number by rounding alone.
    for ours, theirs in (
        (lambda x: bkma.correlate1d(x, [0.25, 0.625], 0), ndimage.correlate1d(x, [0.25, 0.625], 0)),
        (lambda x: bkma.convolve1d(x, [0.5, 0, 0.375]), ndimage.convolve1d(x, [0.5, 0, 0.375])),
        (lambda x: bkma.shift(x, 0.25, order=1), ndimage.shift(x, (0, 0.25), None, 1, "grid-wrap")),
        (lambda x: bkma.spline_filter1d(x), ndimage.spline_filter1d(x)),
        (lambda x: bkma.sosfilt(SOS, x), signal.sosfilt(SOS, x)),
    ):
        found = exact(ours(each_device.put(x)))
        assert found.dtype == theirs.dtype
        slack = 1e-13 * float(x.max()) if found.dtype.kind == "f" else 0
        np.testing.assert_allclose(found, theirs, rtol=0, atol=slack)


def test_a_shift_saturates_and_a_filter_wraps_round(each_device):
    x = np.array([0, 0, 255, 255, 255, 0, 0], np.uint8)
    for ours, theirs in (
        (bkma.shift(each_device.put(x), 0.5), ndimage.shift(x, 0.5, mode="grid-wrap")),
        (bkma.correlate1d(each_device.put(x), [-1, 0, 1]), ndimage.correlate1d(x, [-1, 0, 1])),
    ):
        np.testing.assert_allclose(exact(ours).astype(int), theirs, atol=1)
    assert exact(bkma.shift(each_device.put(x), 0.5)).max() == 255
    highest = np.full(4, 2**64 - 1, np.uint64)
    assert (bkma.shift(highest, 0.5) >= 2**64 - 2**13).all()


@pytest.mark.parametrize("dtype", ["uint16", "int64", "uint64"])
def test_a_flat_line_of_integers_stays_as_it_is(dtype):
    for length in 9, 200:
        x = np.repeat(np.arange(1, 4000, dtype=dtype)[:, None], length, 1)
        np.testing.assert_array_equal(bkma.gaussian_filter1d(x, 2), x)


def test_a_negative_sum_wraps_round_in_uint64_at_any_size():
    x = np.arange(2**19 + 1, dtype=np.uint64)
    for line in x, x[:9]:
        assert bkma.correlate1d(line, [5, -5, 0])[1] == 2**64 - 5


def test_jax_without_doubles_truncates_only_what_float32_holds():
    levels = jnp.repeat(jnp.arange(256, dtype="uint8")[:, None], 9, 1)
    np.testing.assert_array_equal(bkma.gaussian_filter1d(levels, 1), levels)
    with jax.enable_x64(False), pytest.raises(TypeError, match="jax_enable_x64"):
        bkma.correlate1d(jnp.array([2**24 + 1], "int32"), [1.0])


def test_out_may_be_a_coefficient_if_x_is_converted():
    factors = np.full(3, 0.5)
    assert bkma.linear_recurrence(factors, np.array([4, 0, 0]), out=factors).tolist() == [4, 2, 1]
    states = np.full(4, -7.0)
    bkma.lfilter([1, 1, 1], [1], np.ones(4), zi=states[:2], out=states)
    assert states.tolist() == [-6, -5, 3, 3]


def test_what_changes_nothing_still_converts():
    x = np.array([1, 2, 3], ">i2")
    for found in bkma.ffill(x), bkma.gaussian_filter(x, 0), bkma.resample_poly(x, 2, 2):
        np.testing.assert_array_equal(found, x.astype("i2"), strict=True)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64"])
def test_sums_of_integers_are_exact(each_device, dtype):
    x = (
        integers("int64", (3, 500)) * 4097 + 1
        if dtype == "int64"
        else integers("uint8").astype(dtype)
    )
    found = exact(bkma.cumsum(each_device.put(x), dim=1))
    assert found.dtype == np.cumsum(x, 1).dtype
    np.testing.assert_array_equal(found, np.cumsum(x, 1))


@pytest.mark.parametrize(
    ("dtype", "result"), [("uint16", "uint16"), ("int16", "float32"), ("float32", "float64")]
)
def test_a_large_filter_converts_as_it_loads(each_device, dtype, result):
    x = integers("int16", (3, 190_001)).astype(dtype)
    for name, axis, origin, mode in (
        ("correlate1d", 1, -1, "constant"),
        ("convolve1d", 0, 1, "wrap"),
    ):
        options = {"axis": axis, "origin": origin, "mode": mode, "cval": 2.5, "output": result}
        weights = [0.25, 0.125, 0.0625, 0.5]
        found = exact(getattr(bkma, name)(each_device.put(x), weights, **options))
        assert found.dtype == result
        np.testing.assert_array_equal(found, getattr(ndimage, name)(x, weights, **options))


@pytest.mark.parametrize(
    "operator",
    [
        lambda x, **out: bkma.correlate1d(x, [0.25, 0.625], 0, **out),
        lambda x, **out: bkma.shift(x, np.linspace(0, 1, x.shape[1]), 0, **out),
        lambda x, **out: bkma.sosfilt(SOS, x, **out),
        lambda x, **out: bkma.solve_tridiagonal(1, 4, 1, x, **out),
    ],
)
@pytest.mark.parametrize("stored", [lambda x: x, swapped, unaligned])
def test_no_copy_of_the_array_is_made(operator, stored):
    values = integers("uint16", (4000, 4000))
    expected = operator(values[:, :1], dtype="float64")
    x, out = stored(values), np.empty(values.shape, operator(values[:9, :9]).dtype)
    tracemalloc.start()
    operator(x, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes * 2 / 3
    if out.dtype.kind == "u":
        np.testing.assert_allclose(out[:, :1], expected.clip(0, 65535), atol=1)
    else:
        np.testing.assert_allclose(out[:2], operator(values[:2] * 1.0), atol=1e-9)


@pytest.mark.parametrize(
    "operator",
    [
        lambda x, **out: bkma.conv1d(x, np.arange(24).reshape(2, 4, 3) / 64, stride=2, **out),
        lambda x, **out: bkma.interpolate(np.arange(1000), x, np.linspace(0, 999, 77), **out),
        lambda x, **out: bkma.sosfilt(SOS, x, **out),
    ],
)
def test_a_result_of_another_shape_or_a_narrow_one_needs_no_copy(operator):
    x = swapped(integers("int16", (4000, 4, 1000)) // 8)
    expected = operator(x[-3:].astype(np.float64))
    out = np.empty((len(x), *expected.shape[1:]), np.int16)
    tracemalloc.start()
    operator(x, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes
    np.testing.assert_allclose(out[-3:], expected, atol=1)
    np.testing.assert_allclose(operator(x[-300:])[-3:], expected, atol=1e-9)


def test_a_layer_with_states_takes_integers():
    x, weight = integers("int16", (32, 4, 8192)), np.arange(12.0).reshape(4, 1, 3)
    options = {"padding": "causal", "groups": 4, "initial": x[..., :2] * 1.0, "return_final": True}
    found, expected = (bkma.conv1d(each, weight, **options) for each in (x, x * 1.0))
    for own, right in zip(found, expected, strict=True):
        np.testing.assert_array_equal(own, right)


@pytest.mark.parametrize("stored", [swapped, unaligned, lambda x: unaligned(swapped(x))])
def test_in_place_in_any_storage(stored):
    values = np.random.default_rng(0).normal(size=(4, 50))
    for operator in bkma.cumsum, bkma.spline_filter1d, lambda x, **out: bkma.sosfilt(SOS, x, **out):
        x = stored(values)
        np.testing.assert_array_equal(operator(x), operator(values))
        assert operator(x, out=x) is x
        np.testing.assert_array_equal(x, operator(values))


def test_a_field_of_a_record_array():
    records = np.zeros(6, [("flag", "u1"), ("value", "<f8")])
    records["value"] = np.arange(6)
    assert bkma.cumsum(records["value"]).tolist() == [0, 1, 3, 6, 10, 15]


def test_out_may_overlap_an_x_of_another_dtype(place):
    memory = place.put(np.zeros(8))
    x = memory.view(torch.int16 if "torch" in place.name else np.int16)[3:11]
    x[:] = place.put(np.arange(8, dtype=np.int16))
    assert exact(bkma.cumsum(x, out=memory)).tolist() == [0, 1, 3, 6, 10, 15, 21, 28]


def test_complex_numbers_follow_scipy(each_device):
    x, weights = integers("int8")[:, :9], np.array([1 + 2j, -1j, 0.5, 3])
    for name in "correlate1d", "convolve1d":
        for lines, cval in (x, 2.0), (x + 1j * x[::-1], 1 - 3j):
            options = {"mode": "constant", "cval": cval, "origin": 1}
            found = getattr(bkma, name)(each_device.put(lines), weights, **options)
            expected = getattr(ndimage, name)(lines, weights, **options)
            np.testing.assert_allclose(exact(found), expected, atol=1e-12)
    with pytest.warns(UserWarning, match="complex"):
        assert bkma.correlate1d(x, weights, output=np.float32).dtype == np.complex64


def test_conjugated_weights_keep_their_gradient(device):
    x, weights = leaves_on(device, (2, 9), (4,), dtype=torch.complex128)
    plain = bkma.correlate1d(x.detach(), weights.detach(), origin=1)
    torch.testing.assert_close(bkma.correlate1d(x, weights, origin=1), plain)
    check_gradients(lambda x, weights: bkma.correlate1d(x, weights, origin=1), (x, weights))


def test_off_diagonals_may_lack_the_value_that_is_ignored(each_device):
    random = np.random.default_rng(0)
    lower, upper, rhs = random.uniform(-1, 1, (3, 7, 2))
    matrix = np.diag(lower[1:, 0], -1) + 3 * np.eye(7) + np.diag(upper[:-1, 0], 1)
    for short in (lower[1:, 0].tolist(), upper[:-1, 0]), (lower[1:, :1], upper[:-1, :1]):
        found = bkma.solve_tridiagonal(short[0], 3, short[1], each_device.put(rhs), 0)
        np.testing.assert_allclose(exact(found), np.linalg.solve(matrix, rhs))
    inputs = leaves_on("cpu", (6,), (6,), (2, 7))
    check_gradients(lambda lower, upper, rhs: bkma.solve_tridiagonal(lower, 9, upper, rhs), inputs)


def test_frameworks_transform_calls_on_integers():
    x = integers("int16", (2, 9))
    (weights,) = leaves_on("cpu", (3,))
    check_gradients(lambda w: bkma.correlate1d(torch.from_numpy(x), w, dtype=float), (weights,))
    found = jax.jit(lambda x: bkma.correlate1d(x, [0.25, 0.5]))(jnp.asarray(x))
    np.testing.assert_array_equal(found, ndimage.correlate1d(x, [0.25, 0.5]))
    compiled = torch.compile(
        lambda x: bkma.cumsum(x, dim=0, dtype=torch.float32), fullgraph=True, backend="aot_eager"
    )
    np.testing.assert_array_equal(compiled(torch.from_numpy(x)), np.cumsum(x, 0))


def test_explaining_a_conversion_writes_nothing():
    out = np.zeros(5)
    assert "Schedule" in bkma.explain(bkma.sosfilt, SOS, np.ones(5, np.int16), out=out).plan
    assert not out.any()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x, out: bkma.correlate1d(x, [1, 2], mode="sideways", out=out), "mode"),
        (lambda x, out: bkma.shift(x, [1, 2], out=out), "by"),
        (lambda x, out: bkma.shift(x, 1, degree=3, order=3, out=out), "another name"),
        (lambda x, out: bkma.sosfilt([[1, 0, 0, 2, 0, 0]], x, out=out), "sos"),
        (lambda x, out: bkma.cumsum(x, 5, out=out), "axis"),
        (lambda x, out: bkma.cumsum(x, dtype="float32", out=out), "out has dtype"),
        (lambda x, out: bkma.cumsum(x, dtype="no such", out=out), "not a dtype"),
        (lambda x, out: bkma.cumsum(x[1:], out=out), "out has shape"),
        (lambda x, out: bkma.cumsum(x * 1j, out=out), "complex"),
        (lambda x, out: bkma.cumsum(x.astype(np.longdouble), out=out), "64 bits"),
        (lambda x, out: bkma.correlate1d(x, [1], output=float, out=out), "only one"),
    ],
)
@pytest.mark.parametrize("dtype", ["float64", "int8"])
def test_a_bad_argument_leaves_out_alone(call, words, dtype):
    out = np.zeros((3, 5), dtype)
    with pytest.raises((TypeError, ValueError), match=words):
        call(np.ones((3, 5), np.int16), out)
    assert not out.any()
