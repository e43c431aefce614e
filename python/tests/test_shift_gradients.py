"""The gradients of shifts and spline filters, in PyTorch."""

import bkma
import pytest
import torch
from support import check_gradients, check_like, leaves_on

pytestmark = pytest.mark.usefixtures("quick_compiles")

SHIFT_MODES = ["grid-wrap", "nearest", "reflect", "mirror", "constant", "grid-constant"]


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


def test_shifts_in_float64_beside_lines_in_float32(device):
    inputs = [*leaves_on(device, (4, 9), dtype=torch.float32), *leaves_on(device, (4, 1))]
    check_like(bkma.shift, bkma.shift, inputs, 1e-5)
