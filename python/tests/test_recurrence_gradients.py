"""The gradients of scans, solves and IIR filters, in PyTorch."""

import bkma
import numpy as np
import pytest
import scipy.signal
import torch
from support import check_gradients, check_like, leaves_on, stepped

pytestmark = pytest.mark.usefixtures("quick_compiles")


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
