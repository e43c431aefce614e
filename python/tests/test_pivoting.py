"""Tridiagonal matrices that are not diagonally dominant."""

import bkma
import numpy as np
import pytest
from support import host

each_solver = pytest.mark.parametrize("batch", [(), (3,)], ids=["shared", "per line"])
each_type = pytest.mark.parametrize("dtype", [np.float64, np.float32])


def solve(place, batch, bands, rhs, **how):
    """Solves three equal lines in place, with one matrix or with a copy for each."""
    x = place.put(np.tile(rhs, (3, 1)))
    given = [place.put(np.broadcast_to(band, (*batch, len(rhs)))) for band in bands]
    return host(bkma.solve_tridiagonal(*given, x, out=x, **how))


@each_solver
@each_type
@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("pivot", [1e-20, 0])
def test_a_tiny_pivot_is_exchanged(place, batch, dtype, check, pivot):
    found = solve(place, batch, [1.0, [pivot, 1.0], 1.0], dtype([1, 2]), check=check)
    np.testing.assert_allclose(found, 1, rtol=1e-6)


@each_solver
@each_type
@pytest.mark.parametrize("periodic", [False, True])
def test_a_matrix_of_subnormals_is_solved(place, batch, dtype, periodic):
    unit = 64 * np.finfo(dtype).smallest_subnormal
    rhs = dtype([9, 12, 15] if periodic else [6, 12, 14]) * unit
    found = solve(place, batch, [unit, 4 * unit, unit], rhs, periodic=periodic)
    np.testing.assert_allclose(found, [[1, 2, 3]] * 3, rtol=1e-6)


@each_solver
@each_type
@pytest.mark.parametrize("periodic", [False, True])
def test_any_matrix_is_solved_with_a_small_residual(place, batch, dtype, periodic):
    solved = 0
    for seed in range(60):
        random = np.random.default_rng(seed)
        n = random.choice([1, 2, 3, 4, 5, 8, 9, 17, 64, 301, 2000])
        lower, diag, upper, rhs = random.uniform(-1, 1, (4, n)).astype(dtype)
        diag[random.random(n) < 0.2] *= dtype(random.choice([1, 1e-4, 1e-12]))
        if not periodic:
            lower[0] = upper[-1] = 0
        x = solve(place, batch, [lower, diag, upper], rhs, periodic=periodic, check=False)
        # FP32 takes a matrix for singular if all but its last few digits cancel.
        if dtype is np.float32 and np.isnan(x).all():
            continue
        solved += 1
        residual = lower * np.roll(x, 1, 1) + diag * x + upper * np.roll(x, -1, 1) - rhs
        assert abs(residual).max() <= 200 * np.finfo(dtype).eps * max(abs(x).max(), 1), seed
    assert solved >= 57


@each_solver
@each_type
def test_a_growing_substitution_leaves_zeros_alone(place, batch, dtype):
    rhs = np.zeros(4000, dtype)
    rhs[-2] = 1
    expected = np.tile(np.r_[rhs[:-1], 1.5], (3, 1))
    np.testing.assert_allclose(solve(place, batch, [-1.5, 1.0, 0.0], rhs), expected, rtol=1e-6)
    found = solve(place, batch, [0.0, 1.0, -1.5], rhs[::-1])
    np.testing.assert_allclose(found[:, ::-1], expected, rtol=1e-6)


def test_only_the_lines_that_need_exchanges_change_their_bits(place):
    random = np.random.default_rng(0)
    diag, rhs = random.uniform(3, 4, (50, 70)), random.uniform(-1, 1, (50, 70))
    plain = host(bkma.solve_tridiagonal(1, place.put(diag), 1, place.put(rhs), 0))
    diag[0, 5] = 0
    found = host(bkma.solve_tridiagonal(1, place.put(diag), 1, place.put(rhs), 0))
    np.testing.assert_array_equal(np.delete(found, 5, 1), np.delete(plain, 5, 1))
    matrix = np.diag(diag[:, 5]) + np.eye(50, k=1) + np.eye(50, k=-1)
    np.testing.assert_allclose(found[:, 5], np.linalg.solve(matrix, rhs[:, 5]), atol=1e-13)


@each_solver
def test_an_infinite_diagonal_pins_its_unknown(place, batch):
    for first in (2.0, 0.0):
        found = solve(place, batch, [1.0, [first, 1, np.inf], 1.0], np.array([first + 1, 2, 7]))
        np.testing.assert_allclose(found, [[1, 1, 0]] * 3)
