import bkma
import numpy as np
import pytest
from scipy import ndimage
from support import by_line, cases, check, one_a_line

MODES = ["grid-wrap", "nearest", "grid-constant", "constant", "mirror", "reflect"]


def exact_for_scipy(line, mode):
    """SciPy's "reflect" is inexact on short lines. A longer piece of the same signal is not."""
    is_short = mode == "reflect" and len(line) < 30
    return np.pad(line, (0, 40 * len(line)), "symmetric") if is_short else line


@pytest.mark.parametrize("mode", MODES)
def test_a_spline_shift_of_each_line_matches_scipy(place, mode):
    for random, x, axis in cases():
        most = float(random.choice([0.9, 6, 3 * x.shape[axis] + 30]))
        # In 64ths, which both types hold exactly, as does SciPy's sum of a shift and a position.
        by = (
            np.trunc(
                64
                * random.uniform(-most, most, [(), one_a_line(x.shape, axis)][random.integers(2)])
            )
            / 64
        )
        degree = int(random.choice([3, 5]))
        expected = by_line(
            lambda line, by: ndimage.shift(
                exact_for_scipy(line, mode), by[0], order=degree, mode=mode, cval=2.5
            )[: len(line)],
            axis,
            x,
            by,
        )
        given = place.coefficients(random, by)
        how = {
            "degree": degree,
            "mode": mode,
            "cval": 2.5,
            "max_shift": [None, most][random.integers(2)],
        }
        check(place, random, x, lambda x, out: bkma.shift(x, given, axis, out=out, **how), expected)


@pytest.mark.parametrize("mode", MODES)
def test_a_spline_shift_of_each_point_matches_scipy(place, mode):
    for random, x, axis in cases(30):
        by = np.trunc(64 * random.uniform(-20, 20, x.shape)) / 64
        degree = int(random.choice([3, 5]))
        expected = by_line(
            lambda line, by: ndimage.map_coordinates(
                exact_for_scipy(line, mode),
                [np.arange(len(line)) - by],
                order=degree,
                mode=mode,
                cval=2.5,
            ),
            axis,
            x,
            by,
        )
        given = place.scatter(random, by.astype(x.dtype))
        check(
            place,
            random,
            x,
            lambda x, out: bkma.shift(x, given, axis, degree=degree, mode=mode, cval=2.5, out=out),
            expected,
        )


@pytest.mark.parametrize("mode", MODES)
def test_a_linear_shift_matches_scipy(place, mode):
    for random, x, axis in cases(30):
        most = float(random.choice([6, 3 * x.shape[axis] + 70]))
        shape = [x.shape, one_a_line(x.shape, axis)][random.integers(2)]
        by = np.trunc(64 * random.uniform(-most, most, shape)) / 64
        expected = by_line(
            lambda line, by: ndimage.map_coordinates(
                line, [np.arange(len(line)) - by], order=1, mode=mode, cval=2.5
            ),
            axis,
            x,
            by,
        )
        given = place.coefficients(random, by)
        how = {"method": "lagrange", "degree": 1, "mode": mode, "cval": 2.5}
        how["max_shift"] = [None, most][random.integers(2)]
        check(place, random, x, lambda x, out: bkma.shift(x, given, axis, out=out, **how), expected)


@pytest.mark.parametrize("degree", [1, 3, 5, 7])
def test_lagrange_is_exact_for_polynomials_of_its_degree(place, degree):
    curve = np.polynomial.Polynomial(
        np.random.default_rng(0).uniform(-1, 1, degree + 1), domain=[0, 39]
    )
    by = np.array([[0.3], [-2.75]])
    found = bkma.shift(
        place.put(np.tile(curve(np.arange(40.0)), (2, 1))),
        by,
        method="lagrange",
        degree=degree,
        mode="nearest",
    )
    np.testing.assert_allclose(
        np.array(found[:, 8:-8].tolist()), curve(np.arange(40) - by)[:, 8:-8], atol=1e-13
    )


@pytest.mark.parametrize(
    "mode",
    [
        "mirror",
        "reflect",
        "grid-wrap",
        "nearest",
        "wrap",
        "constant",
        "grid-constant",
        "grid-mirror",
    ],
)
def test_the_prefilter_matches_scipy(place, mode):
    for random, x, axis in cases(30):
        order = int(random.integers(6))
        repeated = x.astype(np.float64)
        if mode in ("reflect", "nearest", "grid-mirror") and x.shape[axis] < 30:
            # SciPy's start is inexact on short lines. A longer piece of the same signal is not.
            sides = [(0, 40 * n if k == axis % x.ndim else 0) for k, n in enumerate(x.shape)]
            repeated = np.pad(repeated, sides, "symmetric")
        expected = ndimage.spline_filter1d(repeated, order, axis, mode=mode).take(
            range(x.shape[axis]), axis
        )
        check(
            place,
            random,
            x,
            lambda x, out: bkma.spline_filter1d(x, order, axis, mode=mode, out=out),
            expected,
        )
