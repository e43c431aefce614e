"""What holds for the gradients of all operators, in PyTorch."""

import bkma
import numpy as np
import pytest
import torch
from support import leaves_on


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
