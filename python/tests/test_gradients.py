"""The gradients of the built-in operators, in PyTorch."""

import bkma
import numpy as np
import pytest
import scipy.signal
import torch
from support import MODES, check_gradients, check_like, leaves_on, stepped
from torch.nn import functional

SHIFT_MODES = ["grid-wrap", "nearest", "reflect", "mirror", "constant", "grid-constant"]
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


@pytest.mark.parametrize("reverse", [False, True])
def test_scans(device, reverse):
    check_gradients(lambda x: bkma.cumsum(x, 0, reverse=reverse), leaves_on(device, (5, 3)), True)
    check_gradients(
        lambda x: bkma.linear_recurrence(0.7, x, reverse=reverse), leaves_on(device, (5,))
    )
    for shape in (5, 3), (3,), ():
        inputs = leaves_on(device, shape, (5, 3))
        twice = len(shape) == 2 and not reverse
        check_gradients(
            lambda a, x: bkma.linear_recurrence(a, x, 0, reverse=reverse), inputs, twice
        )


@pytest.mark.usefixtures("many_threads")
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-6), (torch.bfloat16, 2e-2)])
def test_a_recurrence_on_any_layout(device, dtype, tolerance):
    for shape, axis in ((3001,), 0), ((2, 333, 70), 1), ((5, 9, 1024), 2), ((300, 67), 1):
        a, x = leaves_on(device, shape, shape, dtype=dtype)
        check_like(
            lambda a, x: bkma.linear_recurrence(a, x, axis),
            lambda a, x: stepped(a, x, axis),
            [a.detach().sigmoid().requires_grad_(), x],
            tolerance,
        )


@pytest.mark.parametrize("periodic", [False, True])
def test_tridiagonal_systems(device, periodic):
    for shape, n in ((6, 3), 6), ((6,), 6), ((), 6), ((2, 3), 2), ((1, 3), 1):
        check_gradients(
            lambda lower, diag, upper, rhs: bkma.solve_tridiagonal(
                lower, diag + 7, upper, rhs, 0, periodic=periodic
            ),
            leaves_on(device, shape, shape, shape, (n, 3)),
            twice=shape == (6, 3),
        )
    rhs = leaves_on(device, (2, 3))
    check_gradients(lambda b: bkma.solve_tridiagonal([1, 2, 3], 7, -1, b, periodic=periodic), rhs)


def test_sections(device):
    sos = scipy.signal.butter(4, 0.3, output="sos")
    x, zi, change = leaves_on(device, (11, 3), (2, 2, 3), (2, 6))

    def changed(change):
        return change * change.new_tensor([1, 1, 1, 0, 0.1, 0.1]) + change.new_tensor(sos)

    check_gradients(lambda x: bkma.sosfilt(sos, x, 0), [x], twice=True)
    check_gradients(lambda change, x: bkma.sosfilt(changed(change), x, 0), [change, x])
    check_gradients(
        lambda change, *rest: bkma.sosfilt(changed(change), rest[0], 0, rest[1]), [change, x, zi]
    )
    expected = scipy.signal.sosfilt(sos, x.detach().cpu(), 0, zi.detach().cpu())
    for found, right in zip(bkma.sosfilt(sos, x, 0, zi), expected, strict=True):
        np.testing.assert_allclose(found.detach().cpu(), right, atol=1e-13)


@pytest.mark.parametrize("mode", ["mirror", "reflect", "grid-wrap"])
def test_spline_filters(device, mode):
    for order, n in (3, 1), (3, 2), (2, 3), (5, 12), (0, 4):
        check_gradients(
            lambda x: bkma.spline_filter1d(x, order, mode=mode), leaves_on(device, (2, n)), True
        )


@pytest.mark.parametrize("mode", SHIFT_MODES)
@pytest.mark.parametrize(("method", "degree"), [("spline", 3), ("lagrange", 3)])
def test_shifts(device, mode, method, degree):
    options = {"mode": mode, "method": method, "degree": degree, "cval": 0.25}
    for n, of_shifts, scale in (9, (1, 4), 2), (9, (9, 4), 2), (5, (5, 4), 15), (1, (), 0.3):
        inputs = leaves_on(device, (n, 4), of_shifts)
        check_gradients(lambda x, by: bkma.shift(x, scale * by, 0, **options), inputs)
    check_gradients(lambda x: bkma.shift(x, -1.3, **options), leaves_on(device, (2, 7)))


@pytest.mark.parametrize(("method", "degree"), [("spline", 5), ("lagrange", 1), ("lagrange", 7)])
def test_shifts_of_other_degrees(device, method, degree):
    for of_shifts in (4, 1), (4, 9):
        inputs = leaves_on(device, (4, 9), of_shifts)
        check_gradients(lambda x, by: bkma.shift(x, by, method=method, degree=degree), inputs)


def test_a_shift_twice(device):
    check_gradients(bkma.shift, leaves_on(device, (4, 9), (4, 1)), twice=True)


def test_gradients_have_the_same_bits_each_run(device):
    inputs = leaves_on(device, (6, 40, 3000), (40, 1, 4), (6, 40, 3000), dtype=torch.float32)

    def gradients():
        x, weight, by = inputs
        y = bkma.conv1d(x, weight, padding="same", padding_mode="reflect", groups=40)
        y = bkma.linear_recurrence(weight[..., 0].sigmoid(), bkma.shift(y, 9 * by, mode="nearest"))
        return torch.autograd.grad(y.square().sum(), inputs)

    assert all(map(torch.equal, gradients(), gradients()))


@pytest.mark.parametrize(
    ("operator", "count"),
    [
        (lambda x, c: bkma.cumsum(x), 0),
        (lambda x, c: bkma.linear_recurrence(c[0], x), 1),
        (lambda x, c: bkma.shift(x, c[0], mode="reflect"), 1),
        (lambda x, c: bkma.solve_tridiagonal(c[0], 9, c[1], x), 1),
        (
            lambda x, c: bkma.conv1d(
                x, c.expand(8, 1, 4), padding="causal", groups=8, activation="silu"
            ),
            1,
        ),
        (lambda x, c: bkma.sweep(lambda s, v: (np.tanh(s + v), s * v), 0.0, x), 1),
    ],
)
def test_only_inputs_and_results_are_saved(operator, count):
    x, c = leaves_on("cpu", (8, 100), (4,))
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda each: saved.append(each) or each, lambda each: each
    ):
        y = operator(x, c)
    large = [each.data_ptr() for each in saved if each.numel() >= x.numel()]
    assert len(large) == count
    assert set(large) <= {x.data_ptr(), y.data_ptr()}


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (lambda x, c: bkma.conv1d(x, c.expand(2, 1, 1)), 256 * 2 * 1200),
        (lambda x, c: bkma.linear_recurrence(c, x), 256 * 1725),
        (lambda x, c: bkma.map(lambda u, c: u[0] * c, x, c), 256 * 1200),
    ],
)
def test_a_gradient_may_be_too_large_for_the_dtype_of_x(device, operator, expected):
    x = torch.full((1, 4), 300.0, dtype=torch.float16, device=device)
    c = torch.tensor(0.5, device=device, requires_grad=True)
    (256 * operator(x, c).float()).sum().backward()
    assert c.grad.item() == expected


def test_empty_arrays_have_gradients_of_zero():
    x, weights = leaves_on("cpu", (0, 5), (3,))
    of_x, of_weights = torch.autograd.grad(bkma.correlate1d(x, weights).sum(), [x, weights])
    assert of_x.shape == (0, 5)
    assert of_weights.tolist() == [0, 0, 0]
