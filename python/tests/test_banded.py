"""Banded solves, against dense ones."""

import bkma
import jax
import numpy as np
import pytest
import torch
from support import cases, check, check_gradients, host, leaves_on


def dense(bands, ab, periodic):
    n = ab.shape[1]
    matrix = np.zeros((n, n))
    for k, j in np.ndindex(ab.shape):
        if periodic or 0 <= j + k - bands[1] < n:
            matrix[(j + k - bands[1]) % n, j] += ab[k, j]
    return matrix


def product(bands, ab, x, axis, periodic, transposed):
    """`ab[k]` broadcasts against x."""
    total = np.zeros(x.shape)
    columns = np.indices(x.shape)[axis]
    for offset, diagonal in enumerate(ab, -bands[1]):
        inside = periodic | ((columns + offset >= 0) & (columns + offset < x.shape[axis]))
        entries = np.where(inside, diagonal, 0)
        total += (
            entries * np.roll(x, -offset, axis)
            if transposed
            else np.roll(entries * x, offset, axis)
        )
    return total


@pytest.mark.parametrize("shared", [True, False])
def test_dominant_matrices(place, shared):
    for random, x, axis in cases():
        bands = tuple(random.choice([0, 1, 1, 2, 2, 2, 3, 5, 7], 2).tolist())
        periodic, transposed = random.integers(2, size=2).astype(bool)
        shape = [n if not shared or k == axis % x.ndim else 1 for k, n in enumerate(x.shape)]
        ab = random.uniform(-1, 1, (sum(bands) + 1, *shape)).astype(x.dtype)
        ab[bands[1]] = random.choice([-1, 1], shape) * (sum(bands) + 1)
        rhs = product(bands, ab, x.astype(float), axis, periodic, transposed).astype(x.dtype)
        given = place.coefficients(random, ab.reshape(len(ab), -1)) if shared else place.put(ab)
        options = {"periodic": periodic, "transposed": transposed}
        check(
            place,
            random,
            rhs,
            lambda rhs, out: bkma.solve_banded(bands, given, rhs, axis, **options, out=out),
            x,
        )


@pytest.mark.parametrize("where", ["host", "device", "each line"])
@pytest.mark.parametrize("periodic", [False, True])
def test_any_matrix_leaves_a_small_residual(each_device, where, periodic):
    for seed in range(40):
        random = np.random.default_rng(seed)
        bands, n = tuple(random.integers(1, 4, 2).tolist()), int(random.choice([2, 4, 10, 30, 60]))
        ab = random.normal(size=(sum(bands) + 1, n))
        ab[bands[1]] *= random.choice([0, 1e-9, 1, 1])
        matrix, rhs = dense(bands, ab, periodic), random.normal(size=(3, n))
        if not np.linalg.cond(matrix) < 1e8:
            continue
        given = {"host": ab, "device": ab[:, None], "each line": np.repeat(ab[:, None], 3, 1)}[
            where
        ]
        given = given if where == "host" else each_device.put(given)
        x = host(bkma.solve_banded(bands, given, each_device.put(rhs), periodic=periodic))
        assert np.abs(x @ matrix.T - rhs).max() < 1e-12 * np.abs(x).max(), seed


@pytest.mark.parametrize("per_line", [False, True])
def test_long_lines_that_exchange_every_row(each_device, per_line):
    n, bands = 5000, (2, 2)
    ab = np.zeros((5, 1 + 2 * per_line, n))
    ab[1, :, 1::2] = ab[3, :, ::2] = 1
    ab[[0, 4]] = 0.1
    x = np.random.default_rng(0).normal(size=(3, n))
    rhs = each_device.put(product(bands, ab, x, 1, False, False))
    bkma.solve_banded(bands, each_device.put(ab), rhs, out=rhs)
    np.testing.assert_allclose(host(rhs), x, atol=1e-12)


@pytest.mark.parametrize("side", [2, 7])
def test_the_first_singular_row_of_a_long_line_is_named(each_device, side):
    ab = np.ones((2 * side + 1, 3, 9000))
    ab[side] = 4 * side
    ab[:, 1, [4100, 8900]] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"row 4100 of line \[1, :\]"):
        bkma.solve_banded((side, side), each_device.put(ab), each_device.put(np.ones((3, 9000))))


@pytest.mark.parametrize("side", [1, 2])
def test_long_rings_with_their_own_matrices(each_device, side):
    random, bands = np.random.default_rng(0), (side, side)
    x, ab = random.normal(size=(5001, 3)), random.uniform(-1, 1, (2 * side + 1, 5001, 3))
    ab[side] += 2 * side + 2
    rhs = each_device.put(product(bands, ab, x, 0, True, False))
    bkma.solve_banded(bands, each_device.put(ab), rhs, 0, periodic=True, out=rhs)
    np.testing.assert_allclose(host(rhs), x, atol=1e-12)


def test_corners_are_ignored(each_device):
    ab = np.array([[np.nan, 1, 1], [4, 4, 4], [1, 1, np.nan]])
    for given in ab, each_device.put(np.repeat(ab[:, None], 2, 1)):
        found = bkma.solve_banded((1, 1), given, each_device.put([[5.0, 6, 5]] * 2))
        np.testing.assert_allclose(host(found), 1)


def test_a_singular_matrix_is_named(each_device):
    ab = np.ones((5, 3, 90)) + 8 * (np.arange(5) == 2)[:, None, None]
    ab[:, 1, 70] = 0
    rhs = each_device.put(np.ones((3, 90)))
    with pytest.raises(np.linalg.LinAlgError, match=r"row 70: .* no line was changed"):
        bkma.solve_banded((2, 2), ab[:, 1], rhs, out=rhs)
    assert (host(rhs) == 1).all()
    with pytest.raises(np.linalg.LinAlgError, match=r"row 70 of line \[0, :\]"):
        bkma.solve_banded((2, 2), each_device.put(ab[:, 1:2]), rhs)
    with pytest.raises(np.linalg.LinAlgError, match=r"row 70 of line \[1, :\]"):
        bkma.solve_banded((2, 2), each_device.put(ab), rhs)
    found = host(bkma.solve_banded((2, 2), each_device.put(ab), rhs, check=False))
    assert np.isnan(found).sum(1).tolist() == [0, 90, 0]
    assert np.isnan(host(bkma.solve_banded((2, 2), ab[:, 1], rhs, check=False))).all()
    with pytest.raises(np.linalg.LinAlgError, match="zero pivot"):
        bkma.solve_banded((1, 1), [1.0, -2, 1], rhs, periodic=True)


def test_a_repeated_call_reads_its_own_matrices(place):
    for value in 2.0, 4.0:
        for shape in (1, 5), (1, 1, 5), (1, 3, 5):
            ab = place.put(np.full(shape, value))
            found = bkma.solve_banded((0, 0), ab, place.put(np.ones((3, 5))))
            assert (host(found) == 1 / value).all()


@pytest.mark.parametrize(
    ("bands", "shape", "error", "words"),
    [
        ((2, 1), (3, 6), ValueError, r"shape \(3, 6\), .* 2 \+ 1 \+ 1 = 4 diagonals"),
        ((1, 1), (3, 5), ValueError, "each diagonal of ab has shape"),
        ((1, 1), (2, 3, 6), ValueError, "first axis must have"),
        ((-1, 1), (1, 6), ValueError, "0 to 1024"),
        (2, (5, 6), TypeError, "pair of integers"),
    ],
)
def test_a_wrong_band_is_refused(bands, shape, error, words):
    with pytest.raises(error, match=words):
        bkma.solve_banded(bands, np.ones(shape), np.ones((2, 6)))


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("shape", [(4,), (4, 7), (4, 7, 1), (4, 7, 3)])
def test_gradients(device, periodic, shape):
    diagonal = torch.tensor([0.0, 9, 0, 0], device=device).reshape(4, *[1] * (len(shape) - 1))

    def solve(ab, rhs):
        return bkma.solve_banded((2, 1), ab + diagonal, rhs, 0, periodic=periodic)

    check_gradients(solve, leaves_on(device, shape, (7, 3)), twice=True)


def test_jax():
    ab, rhs = np.array([[1.0] * 6, [4] * 6, [2] * 6]), jax.numpy.ones(6)
    total = jax.jit(jax.grad(lambda rhs: bkma.solve_banded((1, 1), ab, rhs).sum()))(rhs)
    np.testing.assert_allclose(total, np.linalg.solve(dense((1, 1), ab, False).T, rhs), 1e-5)
