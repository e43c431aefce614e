"""Small inputs of the kinds that other libraries have got wrong."""

import bkma
import numpy as np
import pytest
import torch
from scipy import signal
from support import host

OPERATORS = {
    "correlate1d": lambda x, **how: bkma.correlate1d(x, [1, 2, 3], **how),
    "convolve1d": lambda x, **how: bkma.convolve1d(x, [1, 2], **how),
    "conv1d": lambda x, **how: bkma.conv1d(
        x, np.ones((x.shape[1], 1, 3)), padding="same", dilation=2, groups=x.shape[1], **how
    ),
    "shift": lambda x, **how: bkma.shift(x, 0.5, **how),
    "padded shift": lambda x, **how: bkma.shift(x, 0.5, mode="nearest", **how),
    "spline_filter1d": bkma.spline_filter1d,
    "shared solve": lambda x, **how: bkma.solve_tridiagonal(1, 4, 1, x, **how),
    "solve": lambda x, **how: bkma.solve_tridiagonal(
        1, np.full(x.shape, 4.0), 1, x, periodic=True, **how
    ),
    "cumsum": bkma.cumsum,
    "linear_recurrence": lambda x, **how: bkma.linear_recurrence(0.5, x, **how),
    "sosfilt": lambda x, **how: bkma.sosfilt([[1, 0.5, 0, 1, -0.5, 0]], x, **how),
}
each_operator = pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS.keys())


@each_operator
@pytest.mark.parametrize("shape", [(2, 3, 0), (0, 3, 5), (2, 3, 1), (2, 3, 2)])
def test_short_lines_and_empty_batches_work(place, operator, shape):
    x = place.put(np.random.default_rng(0).random(shape))
    found = host(operator(x))
    assert found.shape == shape
    assert np.isfinite(found).all()
    np.testing.assert_array_equal(host(operator(x, out=x)), found)


@each_operator
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_a_nan_stays_in_its_own_line(place, operator, order):
    values = np.random.default_rng(0).random((5, 7, 90))
    values[2, 3, 40] = np.nan
    x = place.put(values.transpose(order)).swapaxes(order[0], 0)
    np.testing.assert_array_equal(np.argwhere(np.isnan(host(operator(x))).any(-1)), [[2, 3]])


def test_in_place_is_not_ignored(place):
    x = place.put([1.0, 1, 1])
    bkma.correlate1d(x, [2], out=x)
    assert x.tolist() == [2, 2, 2]


@pytest.mark.parametrize("method", ["spline", "lagrange"])
@pytest.mark.parametrize("length", [6143, 6144, 6145, 30000, 10**6])
def test_lines_around_the_on_chip_limit_roll(place, method, length):
    values = np.random.default_rng(0).random((8, length))
    for by in (1, place.put(np.ones((8, 1)))):
        x = place.put(values)
        np.testing.assert_allclose(
            host(bkma.shift(x, by, method=method, out=x)), np.roll(values, 1, 1), atol=1e-14
        )


@pytest.mark.parametrize("shape", [(65537, 4, 1), (1, 4, 65537)])
def test_every_line_is_updated_once_past_a_grid_limit(place, shape):
    values = np.random.default_rng(0).integers(100, size=shape).astype(np.float32)
    x = place.put(values)
    np.testing.assert_array_equal(host(bkma.cumsum(x, 1, out=x)), values.cumsum(1))


def test_taps_wrap_more_than_once(place):
    assert bkma.correlate1d(place.put([0.0, 1, 2, 3]), [1] * 11, mode="wrap").tolist() == [
        16,
        15,
        18,
        17,
    ]


@pytest.mark.parametrize("method", ["spline", "lagrange"])
def test_the_period_is_the_length(place, method):
    np.testing.assert_allclose(
        host(bkma.shift(place.put([1.0, 2, 3, 4, 5]), 3, method=method)), [3, 4, 5, 1, 2]
    )


@pytest.mark.parametrize("width", [1, 2, 3, 32])
def test_few_long_lines_are_summed(place, width):
    values = np.random.default_rng(0).integers(-3, 4, (2**20, width)).astype(np.float32)
    np.testing.assert_array_equal(host(bkma.cumsum(place.put(values), 0)), values.cumsum(0))


def test_one_long_line_is_filtered(place):
    x, sos = np.random.default_rng(0).uniform(-1, 1, 441000), signal.butter(2, 0.01, output="sos")
    np.testing.assert_allclose(
        host(bkma.sosfilt(sos, place.put(x))), signal.sosfilt(sos, x), atol=1e-11
    )


def test_a_section_may_be_of_first_order(place):
    assert bkma.sosfilt([1, 0.5, 0, 1, -0.5, 0], place.put([1.0, 0, 0, 0])).tolist() == [
        1,
        1,
        0.5,
        0.25,
    ]


def test_states_cross_a_line_of_no_points(place):
    _, zf = bkma.sosfilt([[1, 0.5, 0, 1, -0.5, 0]], place.put(np.zeros(0)), zi=[[3, 4]])
    assert zf.tolist() == [[3, 4]]


def test_tiny_systems_are_solved(place):
    np.testing.assert_allclose(
        host(bkma.solve_tridiagonal([0, 1], [2, 2], [1, 0], place.put([3.0, 3]))), [1, 1]
    )
    assert bkma.solve_tridiagonal([0], [2], [0], place.put([2.0])).tolist() == [1]


def test_a_zero_pivot_is_never_quiet_garbage(place):
    matrix = [0, 2], [1, 6], [3, 0]
    with pytest.raises(ValueError, match=r"zero pivot in line \[:\]"):
        bkma.solve_tridiagonal(*matrix, place.put([2.0, 3]))
    assert np.isnan(host(bkma.solve_tridiagonal(*matrix, place.put([2.0, 3]), check=False))).all()


def test_operands_keep_their_order(place):
    assert bkma.linear_recurrence([0.5, 2, 3, 0.25], place.put([1.0, 2, 3, 4])).tolist() == [
        1,
        4,
        15,
        7.75,
    ]


@pytest.mark.parametrize("batch", [(), (2,)], ids=["shared", "per line"])
@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_periodic_laplacian_is_found_singular(place, batch, scale, dtype):
    for n in range(3, 300, 7):
        diag = place.put(np.full((*batch, n), -2 * scale, dtype))
        rhs = place.put(np.ones((2, n), dtype))
        with pytest.raises(np.linalg.LinAlgError):
            bkma.solve_tridiagonal(scale, diag, scale, rhs, periodic=True)


@pytest.mark.parametrize("scale", [1e-25, 1e20])
def test_a_solve_does_not_depend_on_its_units(place, scale):
    x = bkma.solve_tridiagonal(scale, 4 * scale, scale, place.put(np.float32([6, 12, 14])))
    np.testing.assert_allclose(host(x) * scale, [1, 2, 3], rtol=1e-6)


def test_coefficients_may_be_integers_or_of_16_bits(place):
    x = place.put([1.0, 2, 3, 4])
    np.testing.assert_array_equal(host(bkma.correlate1d(x, place.put([2]))), [2, 4, 6, 8])
    by = torch.ones(1, dtype=torch.bfloat16)
    np.testing.assert_allclose(host(bkma.shift(x, by, max_shift=2)), [4, 1, 2, 3])
