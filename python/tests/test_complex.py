"""The built-in operators on complex lines, against SciPy."""

import bkma
import jax
import numpy as np
import pytest
import torch
from scipy import linalg, ndimage, signal
from scipy.interpolate import make_interp_spline
from support import cases, check_gradients, exact, leaves_on

pytestmark = pytest.mark.usefixtures("quick_compiles")

GRID = np.array([0, 0.5, 2, 3, 3.5, 5, 6])
SHIFTED_FILTER = signal.butter(4, 0.3, output="sos") * np.tile([1, 1j, -1], 2)


def numbers(random, *shape):
    """They are exact in complex64."""
    return (random.integers(-700, 700, shape) + 1j * random.integers(-700, 700, shape)) / 1024


def complex_cases(count=25):
    for random, x, axis in cases(count):
        yield random, numbers(random, *x.shape).astype(np.result_type(x, np.complex64)), axis


def check(place, random, x, operator, expected):
    given = place.scatter(random, x)
    result = exact(operator(given, given if random.random() < 0.5 else None))
    assert result.dtype == x.dtype
    scale = np.abs(expected).max(initial=1) * np.finfo(x.dtype).eps
    np.testing.assert_allclose(result, expected, rtol=0, atol=300 * scale)


def test_filters_and_sums(place):
    for random, x, axis in complex_cases():
        weights = numbers(random, random.integers(1, 9))
        weights = weights if random.random() < 0.5 else weights.real
        given = place.coefficients(random, weights)
        options = {"mode": random.choice(["reflect", "wrap", "constant"]).item(), "cval": 2.0}
        check(
            place,
            random,
            x,
            lambda x, out: bkma.convolve1d(x, given, axis, **options, out=out),
            by_parts(
                lambda part, cval: sum(
                    unit * ndimage.convolve1d(part, own, axis, mode=options["mode"], cval=cval)
                    for unit, own in [(1, weights.real), (1j, weights.imag)]
                ),
                x,
                2.0,
            ),
        )
        check(
            place,
            random,
            x,
            lambda x, out: bkma.cumsum(x, axis, out=out),
            np.cumsum(x, axis, complex),
        )


def by_parts(function, x, cval):
    return function(x.real.astype(float), cval) + 1j * function(x.imag.astype(float), 0.0)


@pytest.mark.parametrize("mode", ["grid-wrap", "nearest", "constant", "grid-constant"])
def test_shifts(each_device, mode):
    x = numbers(np.random.default_rng(0), 40, 3)
    expected = np.stack([ndimage.shift(line, 1.3, mode=mode, cval=2) for line in x.T], 1)
    np.testing.assert_allclose(
        exact(bkma.shift(each_device.put(x), 1.3, 0, mode=mode, cval=2)), expected, atol=1e-13
    )


@pytest.mark.parametrize("bc_type", ["not-a-knot", "natural", ([(1, 2.0)], [(2, -1.0)])])
def test_splines(each_device, bc_type):
    x, at = numbers(np.random.default_rng(0), 7), np.linspace(-1, 6, 9)
    found = bkma.interpolate(GRID, each_device.put(x), at, bc_type=bc_type, mode="constant", cval=5)
    expected = np.where(at < 0, 5, make_interp_spline(GRID, x, bc_type=bc_type)(at))
    np.testing.assert_allclose(exact(found), expected, atol=1e-13)


def test_sections_and_their_states(place):
    for random, x, axis in complex_cases():
        sos = SHIFTED_FILTER if random.random() < 0.5 else signal.butter(4, 0.3, output="sos")
        check(
            place,
            random,
            x,
            lambda x, out: bkma.sosfilt(sos, x, axis, out=out),
            signal.sosfilt(sos, x, axis),
        )
        shape = list(x.shape)
        shape[axis] = 2
        zi = numbers(random, 2, *shape)
        found = bkma.sosfilt(sos, place.put(x), axis, place.put(zi))
        for ours, theirs in zip(found, signal.sosfilt(sos, x, axis, zi), strict=True):
            np.testing.assert_allclose(exact(ours), theirs, atol=1000 * np.finfo(x.dtype).eps)


@pytest.mark.parametrize("bands", [(1, 1), (2, 2), (0, 3)])
@pytest.mark.parametrize("lines", [1, 40])
@pytest.mark.parametrize("kind", ["dominant", "real", "exchanged"])
def test_solves(each_device, bands, lines, kind):
    random = np.random.default_rng(0)
    ab, rhs = numbers(random, sum(bands) + 1, 90, lines), numbers(random, 90, 40)
    ab[bands[1]] += 5
    if kind == "exchanged" and bands[0]:
        # Every other line needs row exchanges, and lies between two that do not.
        ab[bands[1], :, ::2] = 0
        ab[bands[1] - 1, 1::2, ::2] += 5
        ab[bands[1] + 1, ::2, ::2] += 5
    ab = ab.real if kind == "real" else ab
    expected = np.stack(
        [linalg.solve_banded(bands, ab[..., k % lines], rhs[:, k]) for k in range(40)], 1
    )
    x = each_device.put(rhs)
    np.testing.assert_allclose(
        exact(bkma.solve_banded(bands, each_device.put(ab), x, 0, out=x)), expected, atol=1e-13
    )
    if bands == (1, 1):
        terms = map(each_device.put, (np.roll(ab[2], 1, 0), ab[1], np.roll(ab[0], -1, 0)))
        found = bkma.solve_tridiagonal(*terms, each_device.put(rhs), 0)
        np.testing.assert_allclose(exact(found), expected, atol=1e-13)


def test_a_chain_keeps_the_norm_of_a_wave_function(each_device):
    def crank_nicolson(psi):
        right = bkma.map(lambda u: u[0] + 0.3j * (u[-1] - 2 * u[0] + u[1]), psi, mode="wrap")
        return bkma.solve_tridiagonal(-0.3j, 1 + 0.6j, -0.3j, right, periodic=True)

    old = numbers(np.random.default_rng(0), 5, 300)
    rate = 0.3j * (2 * np.cos(2 * np.pi * np.fft.fftfreq(300)) - 2)
    psi = each_device.put(old)
    for _ in range(2):
        bkma.chain(crank_nicolson, psi, out=psi)
    np.testing.assert_allclose(
        exact(psi), np.fft.ifft(np.fft.fft(old) * ((1 + rate) / (1 - rate)) ** 2), atol=1e-13
    )
    twice = bkma.chain(lambda y: bkma.cumsum(bkma.correlate1d(y, [-1j])), each_device.put(old))
    np.testing.assert_allclose(exact(twice), 1j * old.cumsum(1), atol=1e-13)


def test_a_kept_plan_reads_new_coefficients(each_device):
    for weight in 1j, 2j:
        x = each_device.put(np.ones(4, complex))
        for weights in [weight], each_device.put([weight]):
            assert exact(bkma.convolve1d(x, weights)).tolist() == [weight] * 4
            assert exact(bkma.correlate1d(x, weights)).tolist() == [-weight] * 4


DIFFERENTIATED = {
    "correlate1d": (lambda x, w: bkma.correlate1d(x, w), (3,)),
    "tridiagonal": (lambda x, d: bkma.solve_tridiagonal(1j, d + 6, 0.5, x), (2, 7)),
    "banded": (lambda x, ab: bkma.solve_banded((1, 0), ab + 4, x), (2, 7)),
    "shift": (lambda x, by: bkma.shift(bkma.cumsum(x), by.real), (2, 1)),
    "bounded shift": (lambda x, by: bkma.shift(x, by.real, mode="constant"), (2, 1)),
    "interpolate": (lambda x, at: bkma.interpolate(GRID, x, at.real), (2, 4)),
    "sections": (
        lambda x, sos: bkma.sosfilt(torch.cat([sos[:3], 1 + 0 * sos[:1], sos[3:] / 4]), x),
        (5,),
    ),
    "spline filter": (lambda x, w: bkma.spline_filter1d(x * w), (7,)),
    "sosfilt": (lambda x, zi: bkma.sosfilt(SHIFTED_FILTER[:1], x, zi=zi), (1, 2, 2)),
}


@pytest.mark.parametrize("name", DIFFERENTIATED)
def test_gradients(device, name):
    function, shape = DIFFERENTIATED[name]
    check_gradients(function, leaves_on(device, (2, 7), shape, dtype=torch.complex128))


def test_jax():
    solve = jax.jit(lambda rhs: bkma.solve_tridiagonal(0, 2j, 0, rhs))
    np.testing.assert_allclose(solve(jax.numpy.ones(3, "complex64")), [-0.5j] * 3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda z: bkma.solve_banded((0, 0), [1j], z.real, out=z.imag), "result is complex"),
        (lambda z: bkma.shift(z, 1j), "by has dtype complex128, but must hold real"),
    ],
)
def test_mistakes(call, words):
    with pytest.raises(TypeError, match=words):
        call(np.ones(4, complex))
