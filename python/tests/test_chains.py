"""A chain gives what its calls give one by one."""

import bkma
import numpy as np
import pytest
import scipy.signal
import torch
from support import cases, check, exact, host


def eliminate(state, rhs, lower, diag, upper):
    pivot = diag - lower * state[1]
    row = (rhs - lower * state[0]) / pivot, upper / pivot
    return row, row


def substitute(following, row):
    return (row[0] - row[1] * following,) * 2


def test_steps_pass_tuples_on(place):
    for random, x, axis in cases(30):
        lower, diag, upper = (random.uniform(k, k + 1, x.shape).astype(x.dtype) for k in (0, 3, -1))
        matrix = [place.scatter(random, each) for each in (lower, diag, upper)]

        def solve(rhs):
            rows = bkma.sweep(eliminate, (0.0, 0.0), rhs, *matrix, axis=axis)
            return bkma.sweep(substitute, 0.0, rows, axis=axis, reverse=True)

        expected = bkma.solve_tridiagonal(lower, diag, upper, x, axis)
        check(place, random, x, lambda x, out: bkma.chain(solve, x, out=out), expected)


@pytest.mark.parametrize(("shape", "axis"), [((64, 700, 512), 1), ((30_000, 700), 1)])
def test_many_long_lines_may_take_the_steps_one_by_one(each_device, shape, axis):
    random = np.random.default_rng(0)
    x = random.random(shape, np.float32)
    matrix = [each_device.put(random.random(shape[1:], np.float32) + k) for k in (0, 3, -1)]

    def solve(rhs):
        rows = bkma.sweep(eliminate, (0.0, 0.0), rhs, *matrix, axis=axis)
        return bkma.sweep(substitute, 0.0, rows, axis=axis, reverse=True)

    expected = bkma.solve_tridiagonal(*map(exact, matrix), x, axis)
    for _ in range(2):
        given = each_device.put(x)
        assert abs(exact(bkma.chain(solve, given, out=given)) - expected).max() < 1e-5


def rectified(u):
    return abs(u[0]) - u[1] / 4


SOS = scipy.signal.butter(4, 0.3, output="sos")
CHANNELS = 50
BUILT_IN = {
    "correlate1d": lambda y, axis: bkma.correlate1d(y, [1, 2, -1], axis),
    "cumsum": lambda y, axis: bkma.cumsum(y, axis, reverse=True),
    "linear_recurrence": lambda y, axis: bkma.linear_recurrence(0.9, x=y, axis=axis),
    "sosfilt": lambda y, axis: bkma.sosfilt(SOS, y, axis),
    "shift": lambda y, axis: bkma.shift(y, 1.3, axis),
    "spline_filter1d": lambda y, axis: bkma.spline_filter1d(y, 3, axis),
    "solve_tridiagonal": lambda y, axis: bkma.solve_tridiagonal(1, 4, -1, y, axis),
    "conv1d": lambda y, axis: bkma.conv1d(
        y, np.ones((CHANNELS, 1, 3)), padding="same", groups=CHANNELS, activation="silu"
    ),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_operators_share_the_trip(each_device, name):
    random = np.random.default_rng(0)
    layouts = [((CHANNELS, 200), 1), ((CHANNELS, 100_001), 1), ((3, 130, 40), 1)]
    for k, (shape, axis) in enumerate(layouts[: 2 if name == "conv1d" else 3]):

        def steps(y):
            y = BUILT_IN[name](bkma.map(rectified, y, axis=axis), axis)
            return bkma.map(rectified, y, axis=axis)

        x = random.uniform(-1, 1, shape)
        given = each_device.put(x)
        assert k > 0 or "Trips:     1.00" in bkma.explain(bkma.chain, steps, given).plan
        expected = steps(x)
        for out in None, None, given:
            result = exact(bkma.chain(steps, given, out=out))
            np.testing.assert_allclose(result, expected, atol=1e-12 * abs(expected).max())


def test_a_kept_chain_sees_new_numbers_weights_and_arrays(place):
    x = np.random.default_rng(0).normal(size=(4, 30))
    for k in range(4):
        weights = [1, 2.0 + k // 2] if k % 2 else place.put(np.array([1.0, k]))

        def steps(y):
            return bkma.correlate1d(bkma.map(lambda u: u[0] * k, y), weights)

        for _ in range(2):
            np.testing.assert_allclose(
                exact(bkma.chain(steps, place.put(x))), exact(steps(place.put(x)))
            )


@pytest.mark.parametrize("shape", [(6, 40), (2, 150_000)])
def test_values_may_change_their_dtype_and_end_in_a_reduce(each_device, shape):
    def steps(pixels):
        _, rises = bkma.map(lambda u: (u[1] / 2 - u[0], u[1] > u[0]), pixels)
        runs, last = bkma.sweep(
            lambda run, rises: (np.where(rises, run + 1, 0),) * 2, 0, rises, return_final=True
        )
        return last, bkma.reduce(np.maximum, 0, runs)

    x = np.random.default_rng(0).integers(0, 256, shape).astype(np.uint8)
    given = each_device.put(x)
    for result, expected in zip(bkma.chain(steps, given), steps(x), strict=True):
        np.testing.assert_array_equal(exact(result), expected, strict=True)
    np.testing.assert_array_equal(exact(given), x)


def test_each_step_takes_its_precision_from_its_own_lines():
    def steps(y):
        return bkma.map(lambda u: u[0] * 1.0, bkma.map(lambda u: u[0].astype(int) + 2**24, y))

    result = bkma.chain(steps, np.ones(3, np.float32))
    np.testing.assert_array_equal(result, np.full(3, 2.0**24 + 1), strict=True)


def test_a_reduce_after_a_built_in_operator_leaves_x(place):
    x = np.random.default_rng(0).normal(size=(5, 70))
    given = place.put(x)
    for _ in range(2):
        total = bkma.chain(lambda y: bkma.reduce(np.add, 0.0, bkma.cumsum(y)), given)
        np.testing.assert_allclose(exact(total), x.cumsum(1).sum(1))
    np.testing.assert_array_equal(exact(given), x)


@pytest.mark.parametrize(
    ("steps", "error", "words"),
    [
        (lambda y: y, ValueError, "must call bkma"),
        (lambda y: bkma.cumsum(y * 2), TypeError, "not computed yet"),
        (lambda y: np.sin(bkma.cumsum(y)), TypeError, "not computed yet"),
        (lambda y: bkma.map(lambda u, v: u[0] + v, bkma.cumsum(y), y), TypeError, "not computed"),
        (lambda y: (bkma.cumsum(y), bkma.cumsum(y)), ValueError, "latest step"),
        (lambda y: (y := bkma.cumsum(y), bkma.cumsum(y)), ValueError, "its last call"),
        (lambda y: bkma.cumsum(bkma.cumsum(y, 0), 1), ValueError, "one axis"),
        (lambda y: bkma.cumsum(y, out=np.ones((2, 5))), TypeError, "give out to bkma.chain"),
        (lambda y: bkma.conv1d(y, np.ones((2, 2, 3))), ValueError, "must keep the shape"),
        (lambda y: bkma.sosfilt(SOS, y, zi=np.ones((2, 2, 2))), TypeError, "no zi"),
        (lambda y: bkma.cumsum(bkma.map(lambda u: u[0] > 0, y)), TypeError, "gives bool"),
        (lambda y: bkma.reduce(np.add, 0.0, y), TypeError, "no result for out"),
    ],
)
def test_mistakes(steps, error, words):
    x = np.ones((2, 5))
    with pytest.raises(error, match=words):
        bkma.chain(steps, x, out=x)
    assert (x == 1).all()


@pytest.mark.parametrize("shape", [(3, 50), (2, 200_000)])
def test_working_converts_the_lines_at_both_ends(each_device, shape):
    def steps(lines):
        halves = bkma.map(lambda u: u[0] / 4, lines)
        return bkma.sweep(lambda total, value: (total + value,) * 2, 0.0, halves)

    x = np.random.default_rng(0).integers(-99, 99, shape, np.int8)
    given, out = each_device.put(x), each_device.put(np.zeros(shape, np.int32))
    expected = np.cumsum(x / 4, 1)
    np.testing.assert_array_equal(host(bkma.chain(steps, given, working="float32")), expected)
    bkma.chain(steps, given, working="float32", out=out)
    assert abs(host(out) - expected).max() <= 0.5


@pytest.mark.parametrize("steps", [bkma.cumsum, lambda y: bkma.map(lambda u: u[0] > 0, y)])
def test_working_needs_steps_of_ones_own_that_keep_it(steps):
    with pytest.raises(TypeError, match="working is float32"):
        bkma.chain(steps, np.ones(9, np.int16), working="float32")


# torch.compile reports the TypeError of a node of its graph inside a RuntimeError.
@pytest.mark.parametrize(
    ("wrap", "error", "words"),
    [
        (lambda f: f, TypeError, "working is"),
        (lambda f: torch.compile(f, backend="eager"), RuntimeError, r"TypeError\('working is"),
    ],
)
def test_working_holds_all_of_x(wrap, error, words):
    def doubled(x, working):
        return bkma.chain(lambda y: bkma.map(lambda u: 2 * u[0], y), x, working=working)

    assert wrap(doubled)(torch.tensor([1, 2], dtype=torch.int8), "float32").tolist() == [2, 4]
    for x, working in (torch.tensor([2.6]), "int16"), (torch.tensor([1j]), "float64"):
        with pytest.raises(error, match=f"{words} {working}"):
            wrap(doubled)(x, working)
