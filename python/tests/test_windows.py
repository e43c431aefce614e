"""`reduce_windows`, and the box filters and rolling statistics that are written with it."""

import warnings

import bkma
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from support import MODES, cases, check, check_gradients, exact, host, leaves_on

pytestmark = pytest.mark.usefixtures("quick_compiles")

STATISTICS = ["sum", "mean", "var", "std", "min", "max", "median"]


def rolled(x, window, statistic, axis=-1, min_count=None, center=False, ddof=0):
    widths = np.zeros((x.ndim, 2), int)
    widths[axis] = (window // 2, (window - 1) // 2) if center else (window - 1, 0)
    longer = np.pad(x.astype(np.float64), widths, constant_values=np.nan)
    windows = sliding_window_view(longer, window, axis)
    options = {"ddof": ddof} if statistic in ("var", "std") else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = getattr(np, f"nan{statistic}")(windows, axis=-1, **options)
    return np.where((windows == windows).sum(-1) >= (min_count or window), found, np.nan)


@pytest.mark.parametrize("name", ["uniform_filter1d", "minimum_filter1d", "maximum_filter1d"])
def test_box_filters(each_device, name):
    for random, x, axis in cases(30):
        size = int(random.choice([1, 2, 7, 8, 9, *random.integers([10, 60], [60, 700])]))
        origin = int(random.integers(-(size // 2), (size + 1) // 2))
        mode = str(random.choice(list(MODES)))
        arguments = size, axis, None, mode, 0.5, origin
        expected = getattr(ndimage, name)(x.astype(np.float64), *arguments)
        check(
            each_device,
            random,
            x,
            lambda x, out: getattr(bkma, name)(x, *arguments, out=out),
            expected,
        )


def test_box_filters_of_other_dtypes(each_device):
    x = np.random.default_rng(0).integers(-30000, 30000, (40, 50), np.int16)
    for name, lines, options in (
        ("uniform_filter1d", x, {}),
        ("maximum_filter1d", x, {}),
        ("minimum_filter1d", x, {"mode": "constant", "cval": -0.5}),
        ("maximum_filter1d", x > 20000, {}),
        ("uniform_filter1d", x + 1j * x[::-1], {"mode": "constant", "cval": 2j}),
    ):
        found = exact(getattr(bkma, name)(each_device.put(lines), 16, 0, **options))
        expected = getattr(ndimage, name)(lines, 16, 0, **options)
        assert found.dtype == expected.dtype
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
    huge = np.array([2**62 + 1, 2**62 + 3, 2**62])
    assert bkma.maximum_filter1d(huge.astype(">i8"), 2).tolist() == [2**62 + k for k in (1, 3, 3)]


@pytest.mark.parametrize("statistic", STATISTICS)
def test_rolling(each_device, statistic):
    for random, x, axis in cases(16):
        x = x.astype(np.float64).round(int(random.choice([1, 9])))
        x[random.random(x.shape) < random.choice([0, 0.1, 0.8])] = np.nan
        window = int(random.choice([1, 2, 5, 8, *random.integers(9, 70, 2)]))
        options = {
            "min_count": [None, int(random.integers(window)) + 1, 1][random.integers(3)],
            "center": random.random() < 0.5,
            "ddof": int(random.integers(2)),
        }
        expected = rolled(x, window, statistic, axis, **options)

        def operator(x, out):
            return bkma.rolling(x, window, statistic, axis, out=out, **options)

        check(each_device, random, x, operator, expected)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_value_that_has_left_leaves_no_trace(each_device, statistic):
    x = np.random.default_rng(0).normal(size=400)
    clean = host(bkma.rolling(each_device.put(x), 20, statistic))
    x[[50, 150, 151, 300]] = 1e150, np.inf, -np.inf, -np.inf
    found = host(bkma.rolling(each_device.put(x), 20, statistic))
    is_clear = rolled(abs(x), 20, "max") < 1e9
    np.testing.assert_array_equal(found[is_clear], clean[is_clear])
    np.testing.assert_allclose(found, rolled(x, 20, statistic), rtol=1e-12)


def test_a_large_mean_costs_the_variance_no_digits(each_device):
    x = 1e9 + np.random.default_rng(0).integers(0, 3, 300).repeat(20)
    found = host(bkma.rolling(each_device.put(x), 11, "var"))
    np.testing.assert_allclose(found, rolled(x - 1e9, 11, "var"), rtol=1e-14, atol=1e-30)


def test_windows_wider_than_the_marks_hold(each_device, many_threads):
    x = np.random.default_rng(0).integers(-9, 9, 120_000).astype(np.float64)
    sums = np.cumsum(x)
    for window in 3001, 40_003:
        expected = sums - np.pad(sums, (window, 0))[: len(x)]
        found = bkma.rolling(each_device.put(x), window, "sum", min_count=1)
        np.testing.assert_array_equal(host(found), expected)


def test_rolling_of_integers_and_of_nothing(each_device):
    x = np.array([3, 1, 4, 1], np.uint8)
    found = exact(bkma.rolling(each_device.put(x), 9, min_count=2))
    np.testing.assert_array_equal(found, [np.nan, 2, 8 / 3, 9 / 4])
    medians = bkma.rolling(each_device.put(x), 2, "median")
    np.testing.assert_array_equal(exact(medians), [np.nan, 2, 2.5, 2.5])
    assert bkma.rolling(each_device.put(np.zeros((3, 0))), 2).shape == (3, 0)


def test_a_window_is_combined_in_order(each_device):
    """Affine maps do not commute."""
    x = np.random.default_rng(0).uniform(0.5, 1.2, (3, 200))
    for width in 5, 37:
        found = bkma.reduce_windows(
            *(lambda a, b: (b[0] * a[0], b[0] * a[1] + b[1]), (1, 0), each_device.put(x), width),
            summarise=lambda value: (value, value * value),
            finish=lambda summary: summary[1],
            offset=2,
            mode="wrap",
        )
        expected = np.zeros_like(x)
        for k in range(2, 2 + width):
            expected = (expected + np.roll(x, -k, 1)) * np.roll(x, -k, 1)
        np.testing.assert_allclose(host(found), expected, rtol=1e-12)


def test_in_a_chain(each_device):
    x = np.random.default_rng(0).normal(size=(3, 90))
    found = bkma.chain(
        lambda y: bkma.reduce_windows(np.add, 0, bkma.map(lambda u: u[0] ** 2, y), 11),
        each_device.put(x),
    )
    np.testing.assert_allclose(host(found), 11 * ndimage.uniform_filter1d(x**2, 11))


@pytest.mark.parametrize("limit", [None, 0, 2])
def test_ffill(each_device, many_threads, limit):
    for random, x, axis in cases(12):
        x = x.astype(np.float64)
        x[random.random(x.shape) < random.choice([0.3, 0.99])] = np.nan
        x[random.random(x.shape) < 0.01] = np.inf
        places = np.indices(x.shape)[axis]
        sources = np.maximum.accumulate(np.where(x == x, places, 0), axis)
        expected = np.take_along_axis(x, sources, axis)
        expected[places - sources > (np.inf if limit is None else limit)] = np.nan
        given = each_device.scatter(random, x)
        np.testing.assert_array_equal(
            host(bkma.ffill(given, axis, limit=limit, out=given)), expected
        )


@pytest.mark.parametrize(
    "function",
    [
        lambda x: bkma.uniform_filter1d(x, 6, mode="mirror", origin=1),
        lambda x: bkma.rolling(x, 3, "max", 0, min_count=1),
        lambda x: bkma.rolling(x, 5, "std", min_count=2, ddof=1),
        lambda x: bkma.rolling(x, 4, "median", min_count=2, center=True),
        bkma.ffill,
    ],
)
def test_gradients(device, function):
    (x,) = leaves_on(device, (4, 13))
    gaps = torch.zeros_like(x)
    gaps[1, 3:9] = gaps[2, 0] = np.nan
    torch.testing.assert_close(function(x + gaps), function(x.detach() + gaps), equal_nan=True)
    check_gradients(lambda x: function(x + gaps).nan_to_num(), (x,))


def test_gradients_beside_flat_windows_and_infinities(device):
    x = torch.tensor([1.0, 1, 1, 2, 4, 7], dtype=torch.float64, device=device, requires_grad=True)
    bkma.rolling(x, 3, "std")[-1].backward()
    assert x.grad[:3].tolist() == [0, 0, 0]
    y = torch.tensor([1, 2, np.inf, np.inf, 3], dtype=torch.float64, device=device)
    assert bkma.rolling(y.requires_grad_(), 3, "median")[2:].tolist() == [2, np.inf, np.inf]


def test_compiled_by_the_frameworks():
    x = np.random.default_rng(0).normal(size=(2, 20))
    expected = ndimage.uniform_filter1d(x, 3)
    function = torch.compile(bkma.uniform_filter1d, fullgraph=True, backend="aot_eager")
    np.testing.assert_allclose(function(torch.from_numpy(x), 3), expected)
    found = jax.jit(lambda x: bkma.uniform_filter1d(x, 3))(jnp.asarray(x, np.float32))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x: bkma.rolling(x, 0, out=x), "window"),
        (lambda x: bkma.rolling(x, 2**30, out=x), "window"),
        (lambda x: bkma.rolling(x, 3, min_count=4, out=x), "min_count"),
        (lambda x: bkma.rolling(x, 3, "mode", out=x), "statistic"),
        (lambda x: bkma.uniform_filter1d(x, -1, out=x), "size"),
        (lambda x: bkma.minimum_filter1d(x, 3, origin=2, out=x), "origin"),
        (lambda x: bkma.maximum_filter1d(x, 3, mode="edge", out=x), "mode"),
        (lambda x: bkma.ffill(x, limit=-1, out=x), "limit"),
        (lambda x: bkma.reduce_windows(np.add, 0, x, 0, out=x), "width"),
    ],
)
def test_a_bad_argument_is_named_before_any_write(call, name):
    x = np.arange(6.0)
    with pytest.raises(ValueError, match=name):
        call(x)
    assert x.tolist() == list(range(6))
