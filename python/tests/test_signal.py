"""The functions of scipy.signal, and Gaussian filters."""

import math
import tracemalloc

import bkma
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from scipy import ndimage, signal
from support import MODES, cases, check, check_gradients, exact, host, leaves_on

pytestmark = pytest.mark.usefixtures("quick_compiles")

SOS = signal.butter(3, [0.1, 0.4], "bandpass", output="sos")
RATES = [(1, 3), (4, 1), (3, 2), (2, 6), (160, 147), (5, 5), (17, 3), (1, 300), (19, 500)]
PADTYPES = ["constant", "edge", "wrap", "reflect", "symmetric", "line", "smooth", "antisymmetric"]
PADTYPES += ["antireflect", "mean", "median", "minimum", "maximum"]


def assert_like(found, expected, roundings=1000):
    found = exact(found)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    scale = np.abs(expected).max(initial=1)
    np.testing.assert_allclose(found, expected, 0, roundings * scale * np.finfo(found.dtype).eps)


def test_sosfiltfilt(place):
    for random, x, axis in cases(30):
        padtype = ["odd", "even", "constant", None][random.integers(4)]
        padlen = None if x.shape[axis] > 21 else int(random.integers(x.shape[axis]))
        expected = signal.sosfiltfilt(SOS, x.astype(np.float64), axis, padtype, padlen)

        def operator(x, out):
            return bkma.sosfiltfilt(SOS, x, axis, padtype, padlen, dtype=x.dtype, out=out)

        check(place, random, x, operator, expected, 1000)


@pytest.mark.parametrize("sos", [SOS, signal.butter(2, 0.4, output="sos")])
def test_sosfiltfilt_in_one_trip(each_device, monkeypatch, sos):
    monkeypatch.setattr("bkma._converting_steps._FEWEST_POINTS", 0)
    monkeypatch.setattr("bkma._cascades._SWEEPS_ON_CARD", 1)
    monkeypatch.setattr("bkma._cascades._SWEEPS_ON_HOST", 1)
    monkeypatch.delattr("bkma._zero_phase._by_sosfilt")
    for random, x, axis in cases(30):
        padtype = ["odd", "even", "constant", None][random.integers(4)]
        padlen = int(random.integers(min(x.shape[axis], 250)))
        if x.size > 99 and random.random() < 0.3:
            x.flat[random.integers(x.size)] = np.nan
        expected = signal.sosfiltfilt(sos, x.astype(np.float64), axis, padtype, padlen)

        def operator(x, out):
            return bkma.sosfiltfilt(sos, x, axis, padtype, padlen, dtype=x.dtype, out=out)

        check(each_device, random, x, operator, expected, 1000)


def test_large_arrays_are_filtered_with_no_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "/nonexistent/g++")
    x = np.random.default_rng(0).integers(-999, 999, 600_000, np.int16)
    assert_like(bkma.sosfiltfilt(SOS, x), signal.sosfiltfilt(SOS, x * 1.0))
    np.testing.assert_array_equal(bkma.correlate1d(x, [1, 2]), ndimage.correlate1d(x, [1, 2]))


@pytest.mark.parametrize("cutoff", [0.3, 0.02])
def test_many_integers_are_filtered_as_they_load(each_device, cutoff):
    x = np.random.default_rng(0).integers(-30000, 30000, (40, 70000), np.int16)
    b, a = signal.butter(2, cutoff)
    found = bkma.sosfiltfilt([*b, *a], each_device.put(x))
    assert_like(found, signal.sosfiltfilt([[*b, *a]], x.astype(np.float64)))
    assert_like(bkma.lfilter(b, a, each_device.put(x)), signal.lfilter(b, a, x))


def test_dtypes_follow_scipy(each_device):
    x = np.random.default_rng(0).integers(-99, 99, (2, 90))
    for dtype in "int16", "float32", "complex64":
        for coefficients in "float32", "float64":
            lines, sos = x.astype(dtype), SOS.astype(coefficients)
            for name, before, after in (
                ("sosfiltfilt", [sos], []),
                ("lfilter", [sos[0, :3], sos[0, 3:4]], []),
                ("resample_poly", [], [3, 2, 1]),
                ("decimate", [], [3]),
            ):
                found = getattr(bkma, name)(*before, each_device.put(lines), *after)
                expected = getattr(signal, name)(*before, lines, *after)
                assert exact(found).dtype == expected.dtype
                np.testing.assert_allclose(exact(found), expected, atol=0.02)


@pytest.mark.parametrize(("zeros", "poles"), [(3, 3), (1, 2), (12, 1), (30, 3), (1, 1)])
def test_lfilter(each_device, zeros, poles):
    for random, x, axis in cases(12):
        x = x.astype(np.float64)
        b, a = (
            random.normal(size=zeros),
            2 * np.atleast_1d(np.poly(random.uniform(-0.8, 0.8, poles - 1))),
        )
        expected = signal.lfilter(b, a, x, axis)
        check(each_device, random, x, lambda x, out: bkma.lfilter(b, a, x, axis, out=out), expected)
        shape = list(x.shape)
        shape[axis] = max(zeros, poles) - 1
        zi, given = random.normal(size=shape), each_device.put(x)
        found = bkma.lfilter(b, a, given, axis, each_device.put(zi), out=given)
        for own, right in zip(found, signal.lfilter(b, a, x, axis, zi), strict=True):
            assert_like(own, right)


def test_a_narrow_result_does_not_round_the_coefficients(each_device):
    x = np.random.default_rng(0).normal(size=(2, 3000)).astype(np.float32)
    b, a = signal.butter(6, 0.02)
    given = each_device.put(x)
    found = bkma.lfilter(b, a, given, out=given)
    np.testing.assert_allclose(host(found), signal.lfilter(b, a, x), atol=1e-5)


@pytest.mark.parametrize("in_parts", [False, True])
def test_resample_poly(place, monkeypatch, in_parts):
    if in_parts:
        monkeypatch.setattr("bkma._polyphase.block_points", lambda x: math.prod(x.shape) // 5 + 1)
    for random, x, axis in cases(40):
        up, down = RATES[random.integers(len(RATES))]
        window = [("kaiser", 5.0), "hann", random.normal(size=random.integers(1, 30))]
        padtype = str(random.choice(PADTYPES)) if x.shape[axis] > 2 else "constant"
        cval = 0.5 if padtype == "constant" and random.random() < 0.5 else None
        arguments = up, down, axis, window[random.integers(3)], padtype, cval
        found = bkma.resample_poly(place.scatter(random, x), *arguments)
        expected = signal.resample_poly(x, *arguments)
        assert exact(found).dtype == expected.dtype
        np.testing.assert_allclose(host(found), expected, atol=2e4 * np.finfo(x.dtype).eps)


@pytest.mark.parametrize(("up", "down"), [(1, 4), (3, 2), (21, 20)])
def test_a_nan_spoils_only_the_results_that_read_it(each_device, up, down):
    x = np.ones(200)
    x[100] = np.nan
    found = exact(bkma.resample_poly(each_device.put(x), up, down, window=np.ones(41)))
    places = np.arange(len(found)) * down + 20 - 100 * up
    np.testing.assert_array_equal(np.isnan(found), (places >= 0) & (places <= 40))


def test_a_long_recording_is_resampled_without_a_copy():
    x = np.random.default_rng(0).integers(-9999, 9999, (6_000_000, 2)).astype(">i2")
    out = np.empty((4_000_000, 2), np.float32)
    tracemalloc.start()
    bkma.resample_poly(x, 2, 3, padtype="edge", out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 2
    expected = signal.resample_poly(x[-300_000:] * 1.0, 2, 3, padtype="edge")
    np.testing.assert_allclose(out[-190_000:], expected[-190_000:], atol=0.02)


@pytest.mark.parametrize("ftype", ["iir", "fir"])
@pytest.mark.parametrize("zero_phase", [True, False])
def test_decimate(place, ftype, zero_phase):
    x = np.random.default_rng(0).integers(-999, 999, (3, 101, 2), np.int16)
    for q, n in (2, None), (7, 5):
        arguments = q, n, ftype, 1, zero_phase
        expected = signal.decimate(x.astype(np.float64), *arguments)
        assert_like(bkma.decimate(place.put(x), *arguments), expected)


def test_gaussian_filters(place):
    for random, x, axis in cases(20):
        mode, order = str(random.choice(list(MODES))), int(random.integers(4))
        sigmas = random.uniform(0.6, 3, x.ndim)
        wide = x.astype(np.float64)
        one = sigmas[0], axis, order, None, mode, 0.5, 3.0
        expected = ndimage.gaussian_filter1d(wide, *one)
        check(place, random, x, lambda x, out: bkma.gaussian_filter1d(x, *one, out=out), expected)
        sigmas[random.random(x.ndim) < 0.3] = 0
        expected = ndimage.gaussian_filter(wide, sigmas, mode=mode, radius=4)

        def operator(x, out):
            return bkma.gaussian_filter(x, sigmas, mode=mode, radius=4, out=out)

        check(place, random, x, operator, expected)


def test_a_blur_of_small_planes_takes_one_pass(each_device):
    x = np.random.default_rng(0).normal(size=(300, 40, 50))
    options = {"sigma": (1, 0.7), "order": (1, 0), "mode": ("wrap", "mirror"), "axes": (2, 1)}
    given = each_device.put(x)
    both = given, 1, np.ones(5), "wrap", 2, np.ones(7), "mirror", given
    assert "whole planes" in bkma.explain(bkma._gaussian._correlate_two_axes, *both).plan
    assert_like(bkma.gaussian_filter(given, **options), ndimage.gaussian_filter(x, **options))


def test_a_blur_of_integers_is_truncated_after_each_axis(each_device):
    x = np.random.default_rng(0).integers(0, 65535, (9, 20, 30), np.uint16)
    found = exact(bkma.gaussian_filter(each_device.put(x), 1.5, axes=(2, 0)))
    np.testing.assert_array_equal(found, ndimage.gaussian_filter(x, 1.5, axes=(2, 0)), strict=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, c: bkma.sosfiltfilt(SOS, x * c, 0, padlen=5),
        lambda x, c: bkma.sosfiltfilt(
            torch.cat([c, c**0, c / 9, c / 20])[None, [0, 1, 0, 2, 4, 6]], x, 0, padlen=2
        ),
        lambda x, c: bkma.lfilter(c, 0.1 * c + c.new_tensor([1, 0]), x),
        lambda x, c: bkma.lfilter(x[:12, 0], [1, 0.5], x, 0, x[:11] * c)[1],
        lambda x, c: bkma.resample_poly(x * c, 3, 2, padtype="line"),
        lambda x, c: bkma.decimate(x * c, 2, 2, axis=0),
        lambda x, c: bkma.gaussian_filter(x * c, (2, 0.5)),
    ],
)
def test_gradients(device, function):
    x, c = leaves_on(device, (14, 2), (2,))
    torch.testing.assert_close(function(x, c), function(x.detach(), c.detach()))
    check_gradients(function, (x, c))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: bkma.sosfiltfilt(SOS, x, dtype=x.dtype),
        lambda x: bkma.resample_poly(x, 2, 3, 1),
        lambda x: bkma.gaussian_filter(x, 1.0),
    ],
)
def test_compiled_by_the_frameworks(function):
    x = np.random.default_rng(0).normal(size=(2, 40)).astype(np.float32)
    assert_like(torch.compile(function, backend="aot_eager")(torch.from_numpy(x)), function(x))
    assert_like(jax.jit(function)(jnp.asarray(x)), function(x))
    assert_like(function(jnp.asarray(x)), function(x))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x: bkma.sosfiltfilt([[1, 0, 0, 1, -1.5, 0]], x, out=x), "sos is not stable"),
        (lambda x: bkma.sosfiltfilt([[1, 0, 0, 1, -1, 0]], x, out=x), "sos is not stable"),
        (lambda x: bkma.sosfiltfilt(SOS, x, out=x), "padlen"),
        (lambda x: bkma.sosfiltfilt(SOS, x, padtype="zero", out=x), "padtype"),
        (lambda x: bkma.lfilter([1], [0, 1], x, out=x), r"a\[0\]"),
        (lambda x: bkma.lfilter([1], np.ones(99), x, out=x), "a has 99"),
        (lambda x: bkma.lfilter([1, 2], [1], x, zi=[1, 2], out=x), "zi"),
        (lambda x: bkma.resample_poly(x, 0, 1, out=x), "up"),
        (lambda x: bkma.resample_poly(x, 10**6 + 1, 10**6, out=x), "up and down"),
        (lambda x: bkma.resample_poly(x, 2, 1, out=x), "out has shape"),
        (lambda x: bkma.decimate(x, 1, ftype="cic", out=x), "ftype"),
        (lambda x: bkma.gaussian_filter(x.reshape(2, 6), (1, -1), out=x.reshape(2, 6)), "sigma"),
        (lambda x: bkma.gaussian_filter1d(x, 1e9, out=x), "sigma"),
    ],
)
def test_a_bad_argument_is_named_before_any_write(call, name):
    x = np.arange(12.0)
    with pytest.raises(ValueError, match=name):
        call(x)
    assert x.tolist() == list(range(12))
