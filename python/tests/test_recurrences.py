import bkma
import numpy as np
import pytest
import torch
from scipy import signal
from support import cases, check, host, one_a_line


@pytest.mark.parametrize("reverse", [False, True])
def test_cumsum_matches_numpy(place, reverse):
    for random, x, axis in cases():
        turn = (lambda a: np.flip(a, axis)) if reverse else np.asarray
        expected = turn(np.cumsum(turn(x), axis, dtype=np.float64))
        check(
            place,
            random,
            x,
            lambda x, out: bkma.cumsum(x, axis, reverse=reverse, out=out),
            expected,
        )


def recurrence(a, x, axis, reverse):
    a, h = (np.moveaxis(each, axis, 0).astype(np.float64) for each in np.broadcast_arrays(a, x))
    step = -1 if reverse else 1
    for i in range(len(h))[::step][1:]:
        h[i] += a[i] * h[i - step]
    return np.moveaxis(h, 0, axis)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_linear_recurrence_matches_a_loop(place, reverse):
    for random, x, axis in cases(30):
        shape = [(), x.shape, x.shape[-1:], one_a_line(x.shape, axis)][random.integers(4)]
        a = random.uniform(0.9, 0.99, shape).astype(x.dtype)
        given = place.coefficients(random, a)
        check(
            place,
            random,
            x,
            lambda x, out: bkma.linear_recurrence(given, x, axis, reverse=reverse, out=out),
            recurrence(a, x, axis, reverse),
        )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_scans_of_16_bits_carry_their_state_in_float(place, dtype):
    if "torch" not in place.name:
        pytest.skip("only PyTorch has both types")
    for random, values, axis in cases(20):
        x = place.scatter(random, np.abs(values)).to(dtype)
        a = place.scatter(random, random.uniform(0.9, 1, values.shape)).to(dtype)
        for found, factors in [
            (bkma.cumsum(x, axis), 1),
            (bkma.linear_recurrence(0.999, x, axis), 0.999),
            (bkma.linear_recurrence(a, x, axis), host(a)),
        ]:
            np.testing.assert_allclose(
                host(found),
                recurrence(factors, host(x), axis, False),
                rtol=0.6 * torch.finfo(dtype).eps,
            )


@pytest.mark.parametrize("periodic", [False, True])
def test_a_solve_undoes_its_matrix(place, periodic):
    for random, solution, axis in cases(90):
        n = solution.shape[axis]
        shapes = [(), (n,), solution.shape, one_a_line(solution.shape, axis)]
        shapes = shapes[: random.choice([2, 4]) if solution.ndim > 1 else 2]
        bands = [
            random.uniform(*span, shapes[random.integers(len(shapes))]).astype(solution.dtype)
            for span in [(-1, 1), (2.1, 3), (-1, 1)]
        ]
        along = [n if k == axis % solution.ndim else 1 for k in range(solution.ndim)]
        lower, diag, upper = (band.reshape(along) if band.ndim == 1 else band for band in bands)
        inside = np.arange(n).reshape(along)
        x = solution.astype(np.float64)
        rhs = (
            diag * x
            + lower * np.roll(x, 1, axis) * (periodic | (inside > 0))
            + upper * np.roll(x, -1, axis) * (periodic | (inside < n - 1))
        )
        given = [place.coefficients(random, band) for band in bands]
        check(
            place,
            random,
            rhs.astype(solution.dtype),
            lambda rhs, out: bkma.solve_tridiagonal(*given, rhs, axis, periodic=periodic, out=out),
            x,
        )
        for band, kept in zip(bands, given, strict=True):
            np.testing.assert_array_equal(host(kept), band)


@pytest.mark.parametrize("batch", [(), (3,)])
def test_the_corners_are_ignored_unless_periodic(place, batch):
    lower, upper = (
        place.put(np.broadcast_to(band, (*batch, 3))) for band in ([np.nan, 1, 1], [1, 1, np.inf])
    )
    found = bkma.solve_tridiagonal(lower, 4, upper, place.put([[6.0, 12, 14]] * 3))
    np.testing.assert_allclose(host(found), [[1, 2, 3]] * 3)


def test_a_zero_pivot_spoils_and_names_its_own_line(place):
    diag = np.full((3, 2, 4), 2.0)
    diag[2, :, 1] = 1
    x = place.put(np.full((3, 2, 4), 3.0))
    with pytest.raises(np.linalg.LinAlgError, match=r"zero pivot in line \[2, :, 1\]"):
        bkma.solve_tridiagonal(1, place.put(diag), 1, x, 1)
    found = bkma.solve_tridiagonal(1, place.put(diag), 1, x, 1, check=False)
    np.testing.assert_allclose(host(found), np.where(diag == 1, np.nan, 1))


def test_sosfilt_matches_scipy(place):
    for random, x, axis in cases():
        sos = signal.butter(random.integers(1, 11), random.uniform(0.2, 0.8), output="sos")
        given = place.coefficients(random, sos)
        check(
            place,
            random,
            x,
            lambda x, out: bkma.sosfilt(given, x, axis, out=out),
            signal.sosfilt(sos, x.astype(np.float64), axis),
        )
        zi = random.uniform(
            -1, 1, [len(sos), *(2 if k == axis % x.ndim else n for k, n in enumerate(x.shape))]
        )
        found = bkma.sosfilt(given, place.scatter(random, x), axis, place.coefficients(random, zi))
        for ours, theirs in zip(
            found, signal.sosfilt(sos, x.astype(np.float64), axis, zi), strict=True
        ):
            np.testing.assert_allclose(
                host(ours),
                theirs,
                rtol=0,
                atol=200 * np.abs(theirs).max(initial=1) * np.finfo(x.dtype).eps,
            )


@pytest.mark.parametrize("shape", [(70000, 40), (40, 70000)])
def test_sosfilt_of_many_lines_matches_scipy(place, shape):
    x, sos, axis = (
        np.random.default_rng(0).uniform(-1, 1, shape),
        signal.butter(4, 0.2, output="sos"),
        shape.index(40),
    )
    np.testing.assert_allclose(
        host(bkma.sosfilt(sos, place.put(x), axis)), signal.sosfilt(sos, x, axis), atol=1e-13
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("with_states", [False, True])
def test_silence_after_a_burst_ends_in_zeros_on_the_cpu(dtype, with_states):
    sos = signal.butter(4, 0.05, output="sos")
    x = np.zeros((256, 20000), dtype)
    x[:, :100] = np.random.default_rng(0).uniform(-1, 1, (256, 100))
    if with_states:
        y, _ = bkma.sosfilt(sos, x, zi=np.zeros((2, 256, 2), dtype))
    else:
        y = bkma.sosfilt(sos, x)
    np.testing.assert_allclose(y, signal.sosfilt(sos, x), atol=1e4 * np.finfo(dtype).eps)
    assert not y[:, -2000:].any()
