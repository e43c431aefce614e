import bkma
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import ndimage
from support import CASES, Place, cases, check, host

MODES = [
    "reflect",
    "constant",
    "nearest",
    "mirror",
    "wrap",
    "grid-mirror",
    "grid-constant",
    "grid-wrap",
]


@pytest.mark.parametrize("name", ["correlate1d", "convolve1d"])
def test_filters_match_scipy(place, name):
    for random, x, axis in cases():
        width = int(random.choice([1, 2, 3, 4, 7, 11, 31, 150]))
        weights = random.uniform(-1, 1, width)
        how = {
            "mode": str(random.choice(MODES)),
            "cval": 2.5,
            "origin": int(random.integers(-(width // 2), (width + 1) // 2)),
        }
        expected = getattr(ndimage, name)(x.astype(np.float64), weights, axis, **how)
        given = place.coefficients(random, weights)
        check(
            place,
            random,
            x,
            lambda x, out: getattr(bkma, name)(x, given, axis, out=out, **how),
            expected,
        )


def test_a_filter_may_be_wider_than_the_chip(place):
    random = np.random.default_rng(0)
    x, weights = random.uniform(-1, 1, (2, 300)), random.uniform(-1, 1, 40001)
    expected = ndimage.correlate1d(x, weights, mode="wrap")
    check(
        place,
        random,
        x,
        lambda x, out: bkma.correlate1d(x, weights, mode="wrap", out=out),
        expected,
    )


def test_an_infinity_reaches_only_its_own_window(place):
    x = np.random.default_rng(0).uniform(1, 2, (3, 200)).astype(np.float32)
    x[1, 101] = np.inf
    found = host(bkma.correlate1d(place.put(x), [1, 2, 3, 4, 5]))
    np.testing.assert_array_equal(
        np.argwhere(~np.isfinite(found)), [[1, i] for i in range(99, 104)]
    )


def random_layer(random):
    groups, inputs, outputs = (
        int(random.choice(sizes)) for sizes in ([1, 1, 2, 5], [1, 1, 3, 4, 16], [1, 2, 4, 9, 24])
    )
    outputs = inputs if random.random() < 0.6 else outputs
    taps, dilation = int(random.choice([1, 2, 3, 4, 5, 11])), int(random.choice([1, 1, 1, 2, 5]))
    span = dilation * (taps - 1)
    length = span + int(random.choice([1, 2, 17, 256, 1001, 5000]))
    padding = ["valid", "same", "causal", int(random.integers(min(span + 3, length)))][
        random.integers(4)
    ]
    sides = {"valid": (0, 0), "same": (span // 2, span - span // 2), "causal": (span, 0)}.get(
        padding, (padding, padding)
    )
    stride = 1 if padding == "same" else int(random.choice([1, 1, 1, 2, 3]))
    dtype = random.choice([np.float64, np.float32])
    x = random.uniform(
        -1, 1, (*[(), (1,), (3,)][random.integers(3)], groups * inputs, length)
    ).astype(dtype)
    weight = random.uniform(-1, 1, (groups * outputs, inputs, taps)).astype(dtype)
    bias = random.uniform(-1, 1, groups * outputs).astype(dtype) if random.random() < 0.5 else None
    return x, weight, bias, (stride, padding, dilation, groups), sides


def layer_by_torch(x, weight, bias, sizes, sides, mode="zeros", activation=None):
    x, weight, bias = (
        None if each is None else torch.from_numpy(host(each)) for each in (x, weight, bias)
    )
    padded = F.pad(x, sides, "constant" if mode == "zeros" else mode)
    result = F.conv1d(padded, weight, bias, sizes[0], 0, *sizes[2:])
    return (getattr(F, activation)(result) if activation else result).numpy()


def test_layers_match_pytorch(place):
    for seed in range(3 * CASES):
        random = np.random.default_rng(seed)
        x, weight, bias, sizes, sides = random_layer(random)
        mode = str(random.choice(["zeros", "zeros", "reflect", "replicate", "circular"]))
        activation = [None, "relu", "silu"][random.integers(3)]
        expected = layer_by_torch(x, weight, bias, sizes, sides, mode, activation)
        given = place.scatter(random, x)
        fits = expected.shape[:-1] == x.shape[:-1] and expected.shape[-1] <= x.shape[-1]
        out = given[..., : expected.shape[-1]] if fits and random.random() < 0.7 else None
        found = bkma.conv1d(
            given,
            place.coefficients(random, weight),
            None if bias is None else place.coefficients(random, bias),
            *sizes,
            padding_mode=mode,
            activation=activation,
            out=out,
        )
        about = f"seed {seed}: {x.shape} {weight.shape} {sizes} {mode}"
        np.testing.assert_allclose(
            host(found), expected, rtol=0, atol=300 * np.finfo(x.dtype).eps, err_msg=about
        )
        kept = 0 if out is None else expected.shape[-1]
        np.testing.assert_array_equal(host(given)[..., kept:], x[..., kept:], err_msg=about)


@pytest.mark.parametrize("padding", ["causal", "same"])
@pytest.mark.parametrize("dilation", [1, 3, 8])
@pytest.mark.parametrize("length", [1, 8, 9, 19])
def test_a_depthwise_filter_may_be_wider_than_its_lines(place, padding, dilation, length):
    random = np.random.default_rng(length)
    span = 40 * dilation
    sides = (span, 0) if padding == "causal" else (span // 2, span // 2)
    for has_infinity in (False, True):
        x, weight, bias = (random.uniform(-1, 1, s) for s in ((2, 5, length), (5, 1, 41), 5))
        if has_infinity:
            weight[3, 0, 0] = np.inf
        expected = layer_by_torch(
            x, weight, bias, (1, padding, dilation, 5), sides, "zeros", "silu"
        )
        found = bkma.conv1d(
            *map(place.put, (x, weight, bias)), 1, padding, dilation, 5, activation="silu"
        )
        assert np.isnan(expected[:, 3]).all() == has_infinity
        np.testing.assert_allclose(host(found), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_layers_of_16_bits_round_only_their_results(place, dtype):
    if "torch" not in place.name:
        pytest.skip("only PyTorch has both types")
    for seed in range(CASES):
        random = np.random.default_rng(seed)
        x, weight, bias, sizes, sides = random_layer(random)
        x, weight, bias = (
            None if each is None else place.scatter(random, each).to(dtype)
            for each in (x, weight, bias)
        )
        expected = layer_by_torch(x, weight, bias, sizes, sides, activation="silu")
        found = bkma.conv1d(x, weight, bias, *sizes, activation="silu")
        assert found.dtype == dtype
        np.testing.assert_allclose(
            host(found), expected, rtol=0.51 * torch.finfo(dtype).eps, atol=2e-5
        )


@pytest.mark.parametrize("outputs", [6, 10])
def test_channels_stay_last(outputs):
    x = Place("torch").put(np.random.default_rng(0).random((2, 50, 6))).transpose(1, 2)
    weight = torch.from_numpy(np.random.default_rng(1).random((outputs, 6, 3)))
    found = bkma.conv1d(x, weight, padding=1)
    assert found.stride(1) == 1
    torch.testing.assert_close(found, F.conv1d(x, weight, padding=1))


def test_a_layer_takes_the_attributes_of_a_module():
    torch.manual_seed(0)
    layer, x = (
        torch.nn.Conv1d(4, 6, 3, stride=2, padding=1, padding_mode="circular"),
        torch.rand(2, 4, 30),
    )
    with torch.no_grad():
        found = bkma.conv1d(
            x,
            layer.weight,
            layer.bias,
            layer.stride,
            layer.padding,
            layer.dilation,
            layer.groups,
            padding_mode=layer.padding_mode,
        )
        torch.testing.assert_close(found, layer(x))
