"""The gradients of filters and convolution layers, in PyTorch."""

import bkma
import numpy as np
import pytest
import torch
from support import MODES, check_gradients, check_like, leaves_on
from torch.nn import functional

pytestmark = pytest.mark.usefixtures("quick_compiles")

TORCH_MODES = {
    "zeros": "constant",
    "reflect": "reflect",
    "replicate": "replicate",
    "circular": "circular",
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("operator", [bkma.correlate1d, bkma.convolve1d])
def test_filters(device, operator, mode):
    for n, taps, origin, axis in (9, 4, 1, 0), (2, 4, -2, 1), (1, 4, 0, 1), (7, 19, 3, 0):
        inputs = leaves_on(device, (n, 3) if axis == 0 else (3, n), (taps,))
        options = {"mode": mode, "origin": origin, "cval": 0.5}
        check_gradients(lambda x, w: operator(x, w, axis, **options), inputs, twice=n == 9)


def layer(
    x, weight, bias, stride, padding, dilation, groups, padding_mode="zeros", activation=None
):
    longer = functional.pad(x, padding, TORCH_MODES[padding_mode])
    y = functional.conv1d(longer, weight, bias, stride, 0, dilation, groups)
    return getattr(functional, activation)(y) if activation else y


def test_layers_agree_with_pytorch(device):
    for seed in range(60):
        random = np.random.default_rng(seed)
        is_depthwise = seed % 3 == 0
        groups, inputs, outputs = (int(k) for k in random.integers(1, 4, 3))
        inputs, outputs = (1, 1) if is_depthwise else (inputs, outputs)
        taps, dilation = (4, 1) if is_depthwise else (int(k) for k in random.integers(1, 4, 2))
        given = (
            int(random.integers(1, 4)),
            tuple(random.integers(0, 9, 2).tolist()),
            dilation,
            groups,
        )
        options = {
            "padding_mode": str(random.choice(list(TORCH_MODES))),
            "activation": [None, "relu", "silu"][random.integers(3)],
        }
        print(seed, given, options)
        shape = (2, groups * inputs, int(random.integers(10, 30)))[seed % 5 == 0 :]
        arrays = leaves_on(device, shape, (groups * outputs, inputs, taps), (groups * outputs,))
        check_like(
            lambda *each: bkma.conv1d(*each, *given, **options),
            lambda *each: layer(*each, *given, **options),
            arrays,
        )


@pytest.mark.parametrize("padding", ["causal", "same"])
def test_a_depthwise_layer_twice(device, padding):
    check_gradients(
        lambda *each: bkma.conv1d(*each, padding=padding, groups=3, activation="silu"),
        leaves_on(device, (2, 3, 7), (3, 1, 4), (3,)),
        twice=True,
    )


def test_a_dense_layer_twice(device):
    inputs = leaves_on(device, (2, 4, 9), (6, 2, 3), (6,))
    check_gradients(lambda *each: bkma.conv1d(*each, 2, 1, 1, 2), inputs, twice=True)


@pytest.mark.usefixtures("many_threads")
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-5), (torch.bfloat16, 2e-2)])
def test_a_causal_layer_on_any_layout(device, dtype, tolerance):
    for batch, channels, n in (
        (1, 3, 40000),
        (3, 70, 1),
        (2, 130, 301),
        (2, 24, 2048),
        (40, 512, 35),
    ):
        x, weight, bias = leaves_on(
            device, (batch, channels, n), (channels, 1, 4), (channels,), dtype=dtype
        )
        for laid_out in x, x.mT.contiguous().mT:
            check_like(
                lambda *each: bkma.conv1d(
                    *each, padding="causal", groups=channels, activation="silu"
                ),
                lambda *each: layer(*each, 1, (3, 0), 1, channels, activation="silu"),
                [laid_out, weight, bias],
                tolerance,
            )
