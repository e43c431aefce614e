"""Inputs on which plain FP32 or 16-bit arithmetic, or a careless parallel order, is wrong."""

import bkma
import numpy as np
import pytest
import torch
from scipy import ndimage, signal
from support import host

AUDIO = {"fs": 48000, "output": "sos"}
FILTERS = {
    "low-pass at 1 Hz": signal.butter(4, 1, **AUDIO),
    "high-pass at 2 Hz": signal.butter(3, 2, "high", **AUDIO),
    "notch": signal.tf2sos(*signal.iirnotch(50, 30, fs=48000)),
    "narrow band": signal.butter(8, [10, 20], "band", **AUDIO),
    "band stop": signal.butter(6, [45, 55], "bandstop", **AUDIO),
    "gain that underflows": signal.butter(16, 10, **AUDIO),
    "steep elliptic": signal.ellip(14, 0.1, 120, [900, 1100], "band", **AUDIO),
    "forty Chebyshev poles": signal.cheby1(40, 0.5, 4000, **AUDIO),
    "three integrators": np.array([[1e-3, 0, 0, 1, -1, 0]] * 3),
    "gentle": signal.butter(6, 8000, **AUDIO),
}
each_filter = pytest.mark.parametrize("sos", FILTERS.values(), ids=FILTERS.keys())


def assert_within(tolerance, found, expected):
    assert np.abs(host(found) - expected).max() <= tolerance * np.abs(expected).max()


def test_a_slow_low_pass_settles_at_one(place):
    y = bkma.sosfilt(FILTERS["low-pass at 1 Hz"], place.put(np.ones(200000, "f4")))
    assert y.dtype == place.put(np.float32(0)).dtype
    assert float(y[-1]) == pytest.approx(1, abs=1e-4)


@each_filter
@pytest.mark.parametrize("on_device", [False, True])
def test_a_sharp_filter_is_still_itself_in_float(place, sos, on_device):
    x = np.random.default_rng(0).uniform(0, 1, (3, 40000)).astype("f4")
    found = bkma.sosfilt(place.put(sos) if on_device else sos, place.put(x))
    assert_within(1e-4, found, signal.sosfilt(sos, x.astype("f8")))


@each_filter
@pytest.mark.parametrize("on_device", [False, True])
def test_a_sharp_filter_goes_on_from_its_states(place, sos, on_device):
    x = np.random.default_rng(0).uniform(0, 1, (30000, 2)).astype("f4")
    given = place.put(sos) if on_device else sos
    states, chunks = place.put(np.zeros((len(sos), 2, 2), "f4")), []
    for chunk in np.split(x, 30):
        y, states = bkma.sosfilt(given, place.put(chunk), 0, states)
        chunks.append(host(y))
    assert_within(1e-4, np.concatenate(chunks), signal.sosfilt(sos, x.astype("f8"), 0))


def test_only_a_sharp_filter_has_wide_states(place):
    x = place.put(np.ones(5, "f4"))
    for name, size in [("gentle", 4), ("notch", 8)]:
        _, zf = bkma.sosfilt(FILTERS[name], x, zi=np.zeros((len(FILTERS[name]), 2)))
        assert zf.dtype.itemsize == size


def test_jax_keeps_the_wide_states():
    jnp = pytest.importorskip("jax.numpy")
    sos, x = FILTERS["gain that underflows"], np.ones(20000, "f4")
    _, states = bkma.sosfilt(sos, jnp.asarray(x[:9000]), zi=np.zeros((len(sos), 2)))
    y, _ = bkma.sosfilt(sos, jnp.asarray(x[9000:]), zi=states)
    assert_within(1e-4, y, signal.sosfilt(sos, x.astype("f8"))[9000:])


def test_random_designs_meet_the_tolerance(place):
    for seed in range(60):
        random = np.random.default_rng(seed)
        kind = random.choice(["lowpass", "highpass", "bandpass", "bandstop"])
        edges = np.sort(10 ** random.uniform(-3, -0.02, 2))
        sos = signal.iirfilter(
            random.integers(1, 11),
            edges if "band" in kind else random.choice(edges),
            1,
            60,
            kind,
            ftype=random.choice(["butter", "cheby1", "cheby2", "ellip"]),
            output="sos",
        )
        x = (random.normal(size=8000) + random.integers(2)).astype("f4") * np.float32(1e-21)
        print("seed", seed)
        assert_within(1e-4, bkma.sosfilt(sos, place.put(x)), signal.sosfilt(sos, x.astype("f8")))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("on_device", [False, True])
def test_an_unstable_filter_leaves_zeros_alone(place, dtype, on_device):
    sos, x = np.array([[1, 0, 0, 1, -1.5, 0]]), np.zeros(100000, dtype)
    x[-3] = 1
    found = bkma.sosfilt(place.put(sos) if on_device else sos, place.put(x))
    np.testing.assert_array_equal(host(found), signal.sosfilt(sos, x))


def test_a_sum_goes_past_two_to_the_24(place):
    x = place.put(np.ones(20_000_000, "f4"))
    assert float(bkma.cumsum(x, out=x)[-1]) == 2e7


@pytest.mark.parametrize("shape", [(300, 1), (5000, 70), (400000, 1), (100000, 20)])
@pytest.mark.parametrize("axis", [0, 1])
def test_like_terms_do_not_drift(place, shape, axis):
    x = np.full(shape if axis == 0 else shape[::-1], 0.1, "f4")
    expected = x.cumsum(axis, "f8")
    assert_within(1e-5, bkma.cumsum(place.put(x), axis), expected)
    assert_within(1e-5, bkma.cumsum(place.put(x), axis, reverse=True), np.flip(expected, axis))
    for a in (1, place.put(np.ones_like(x))):
        assert_within(1e-4, bkma.linear_recurrence(a, place.put(x), axis), expected)


def test_a_long_sum_of_16_bits_does_not_drift(place):
    x = np.full(2_000_000, 0.01, "f2")
    assert_within(1e-3, bkma.cumsum(place.put(x)), x.cumsum(dtype="f8"))
    assert_within(1e-3, bkma.linear_recurrence(1, place.put(x)), x.cumsum(dtype="f8"))


def test_a_slow_average_keeps_its_factor(place):
    a, x = 1 - 3e-6, np.full(1_000_000, 3e-6, "f4")
    expected = signal.lfilter([1], [1, -a], x.astype("f8"))
    assert_within(1e-4, bkma.linear_recurrence(a, place.put(x)), expected)


def test_a_very_wide_average_does_not_drift(place):
    found = bkma.correlate1d(place.put(np.ones(100, "f4")), np.full(100001, 0.1), mode="nearest")
    assert_within(1e-5, found, np.full(100, 10000.1))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_growing_recurrence_leaves_zeros_alone(place, dtype):
    x = np.zeros(100000, dtype)
    x[-2] = 1
    found = host(bkma.linear_recurrence(1.5, place.put(x)))
    np.testing.assert_array_equal(found, np.r_[x[:-1], 1.5])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("periods", [3, 200])
def test_factors_may_multiply_past_the_range_while_the_state_does_not(place, dtype, periods):
    swing = np.finfo(dtype).maxexp // 8 - 2
    a = np.tile(np.repeat([256, 1 / 256, 1 / 256, 256], swing), periods).astype(dtype)
    x = np.zeros_like(a)
    x[0] = 256
    found = bkma.linear_recurrence(place.put(a), place.put(x))
    np.testing.assert_array_equal(host(found), np.cumprod(a))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(3000, 1), (3000, 40), (300000, 1)])
@pytest.mark.parametrize("bits", [1, 5, 19])
def test_a_state_may_cross_the_whole_range_and_return(place, dtype, shape, bits):
    # The products pass through the subnormals, where these fractions would lose their digits.
    top = np.finfo(dtype).maxexp - 30
    swing = 2 * top // bits
    fractions = np.resize([1.25, 0.8], shape[0])
    a = (np.resize(np.repeat([0.5**bits, 2.0**bits], swing), shape[0]) * fractions).astype(dtype)
    x = np.zeros(shape, dtype)
    x[0] = 2.0**top
    expected = np.cumprod([x[0, 0], *a[1:]], dtype="f8")
    found = bkma.linear_recurrence(place.put(a[:, None]), place.put(x), 0)
    np.testing.assert_allclose(host(found)[:, -1], expected, rtol=1e-4 if dtype == "f4" else 1e-10)


def test_an_infinity_stays_one_under_small_factors(place):
    x = np.zeros(100000, "f4")
    x[0] = np.inf
    assert np.isposinf(host(bkma.linear_recurrence(0.5, place.put(x)))).all()


def test_a_constant_is_not_rounded_to_the_lines_type(place):
    for dtype, weight, cval in [("f2", 1e-5, 1e6), ("f2", 1e10, 1e-9), ("f4", 1e-49, 1e50)]:
        x = place.put(np.ones(3, dtype))
        assert bkma.correlate1d(x, [weight, 0, 0], mode="constant", cval=cval)[0] == 10
        assert bkma.convolve1d(x, [weight, 0, 0], mode="constant", cval=cval)[-1] == 10
    x = place.put(np.full(3, 2048, "f2"))
    found = bkma.correlate1d(x, [1, -1, 0], mode="constant", cval=2049, out=x)
    assert found.tolist() == [1, 0, 0]


def test_weights_are_not_rounded_to_zero(place):
    found = bkma.correlate1d(place.put(np.float32([1e30, 2e30])), [1e-50])
    np.testing.assert_allclose(host(found), [1e-20, 2e-20], rtol=1e-6)


@pytest.mark.parametrize("method", ["spline", "lagrange"])
@pytest.mark.parametrize("mode", ["constant", "grid-constant"])
@pytest.mark.parametrize("cval", [np.nan, -np.inf])
def test_a_fill_value_spoils_no_other_point(place, method, mode, cval):
    found = bkma.shift(place.put([1.0, 2, 3, 4, 5, 6]), 2, method=method, mode=mode, cval=cval)
    np.testing.assert_allclose(host(found), [cval, cval, 1, 2, 3, 4])


@pytest.mark.parametrize("method", ["spline", "lagrange"])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shape", [(1, 1), (1, 50)])
def test_a_shift_may_round_up_to_its_bound(place, method, sign, shape):
    x, by = np.arange(50, dtype="f4")[None], np.full(shape, sign * 0.3 / 0.1)
    found = bkma.shift(place.put(x), place.put(by), method=method, max_shift=abs(by).max())
    np.testing.assert_allclose(host(found), np.roll(x, 3 * sign), atol=1e-4)


@pytest.mark.parametrize("method", ["spline", "lagrange"])
@pytest.mark.parametrize("mode", ["grid-wrap", "constant"])
@pytest.mark.parametrize("shape", [(), (70000,)])
def test_a_long_shift_of_floats_keeps_its_fraction(place, method, mode, shape):
    x, by = np.random.default_rng(0).uniform(-1, 1, 70000).astype("f4"), 40000.3
    degree = 3 if method == "spline" else 1
    expected = ndimage.shift(x.astype("f8"), by, order=degree, mode=mode)
    for given in (np.full(shape, by).tolist(), place.put(np.full(shape, by))):
        found = bkma.shift(place.put(x), given, method=method, degree=degree, mode=mode)
        assert_within(1e-5, found, expected)


@pytest.mark.parametrize("padding_mode", ["zeros", "replicate"])
@pytest.mark.parametrize("groups", [1, 2])
def test_taps_may_lie_far_beyond_the_line(place, padding_mode, groups):
    random = np.random.default_rng(0)
    x, weight = random.uniform(-1, 1, (3, 4, 8)), random.uniform(-1, 1, (4, 4 // groups, 3))
    padded = torch.nn.functional.pad(
        torch.tensor(x), (16, 0), "constant" if padding_mode == "zeros" else padding_mode
    )
    # Any dilation past the length reads the same values.
    expected = torch.conv1d(padded, torch.tensor(weight), dilation=8, groups=groups).numpy()
    how = {"padding": "causal", "dilation": 10**9, "groups": groups, "padding_mode": padding_mode}
    given = place.put(x)
    assert_within(1e-14, bkma.conv1d(given, weight, **how), expected)
    assert_within(1e-14, bkma.conv1d(given, weight, out=given, **how), expected)


def test_outputs_may_lie_far_apart(place):
    random = np.random.default_rng(0)
    x, weight, bias = (random.uniform(-1, 1, shape) for shape in [(2, 3, 900), (5, 3, 4), 5])
    expected = torch.conv1d(*map(torch.tensor, (x, weight, bias)), 400, 2).relu().numpy()
    found = bkma.conv1d(place.put(x), weight, bias, 400, 2, activation="relu")
    assert_within(1e-14, found, expected)


def test_a_forgotten_groups_is_named(place):
    with pytest.raises(ValueError, match="suits groups=4"):
        bkma.conv1d(place.put(np.ones((1, 4, 8))), np.ones((4, 1, 3)))
