"""bkma.sweep and bkma.reduce, against the same step in a loop over NumPy's arrays."""

import bkma
import numpy as np
import pytest
from support import cases, check, exact, host, looped, one_a_line

LONG = 300_007


def envelope(level, x, attack):
    level = level + np.where(abs(x) > level, attack, 0.05) * (abs(x) - level)
    return level, level


def discounted(total, reward, factor):
    return (reward + factor * total,) * 2


@pytest.mark.parametrize(("step", "reverse"), [(envelope, False), (discounted, True)])
def test_any_shape_axis_and_out(place, step, reverse):
    for random, x, axis in cases(30):
        factors = random.uniform(0, 1, x.shape).astype(x.dtype)
        given = place.scatter(random, factors)
        check(
            place,
            random,
            x,
            lambda x, out: bkma.sweep(step, 0.5, x, given, axis=axis, reverse=reverse, out=out),
            looped(step, 0.5, x, factors, axis=axis, reverse=reverse)[0],
        )


def kalman(state, measured, noise):
    mean, variance = state
    gain = (variance + 0.01) / (variance + 0.01 + noise)
    mean = mean + gain * (measured - mean)
    return (mean, (1 - gain) * (variance + 0.01)), mean


def test_a_tuple_state_starts_from_each_lines_own_init_and_is_returned(place):
    for random, x, axis in cases(12):
        x = x.astype(np.float64)
        noise = random.uniform(0.1, 1, one_a_line(x.shape, axis))
        first = random.normal(size=np.delete(x.shape, axis))
        given = place.put(np.expand_dims(first, axis) if random.integers(2) else first)
        result, final = bkma.sweep(
            kalman, (given, 1.0), place.put(x), place.put(noise), axis=axis, return_final=True
        )
        expected, expected_final = looped(kalman, (first, 1.0), x, noise, axis=axis)
        np.testing.assert_allclose(exact(result), expected, atol=1e-12)
        np.testing.assert_allclose([exact(each) for each in final], expected_final, atol=1e-12)


def test_a_line_with_no_points_ends_in_its_init(place):
    x, first = place.put(np.ones((3, 0))), place.put(np.arange(3.0))
    result, final = bkma.sweep(kalman, (first, 2), x, place.put(np.ones((3, 1))), return_final=True)
    assert result.shape == (3, 0)
    np.testing.assert_array_equal([exact(each) for each in final], [[0, 1, 2], [2, 2, 2]])


def resonator(state, x):
    y = 1.6 * state[0] - 0.8 * state[1] + x
    return (y, state[0]), y


def counted_mean(state, x):
    count, total = state[0] + 1, state[1] + x
    return (count, total), total / count


def episodes(total, reward):
    total = reward + 0.99 * np.where(reward > 2, 0, total)
    return total, total


AFFINE = {
    "one factor": (lambda s, x: (x - s * x.clip(-1, 1) / 2,) * 2, 3.0, "float64"),
    "the state twice": (lambda s, x: (s + 0.001 * (x - s),) * 2, 3.0, "float64"),
    "a matrix": (resonator, (1.0, -1.0), "float64"),
    "sums of two dtypes": (counted_mean, (0, 2.0), "float64"),
    "resets": (episodes, 1.0, "float64"),
    "complex": (lambda s, x: ((0.6 + 0.79j) * s + x,) * 2, 1, "complex128"),
    "a hash": (lambda s, x: (s * 31 + x,) * 2, 7, "uint32"),
}


def in_a_python_loop(step, state, x):
    results = []
    with np.errstate(all="ignore"):
        for value in x:
            state, result = step(state, value)
            results.append(result)
    return np.array(results)


@pytest.mark.usefixtures("many_threads")
@pytest.mark.parametrize("name", AFFINE)
def test_an_affine_step_runs_in_parallel_along_a_line(place, name):
    step, init, dtype = AFFINE[name]
    x = np.random.default_rng(0).normal(0.5, 1, LONG)
    x = (abs(x) * 1e6 if dtype == "uint32" else x).astype(dtype)
    assert "segments" in bkma.explain(bkma.sweep, step, init, place.put(x)).plan
    for length in LONG, 999:
        result = exact(bkma.sweep(step, init, place.put(x[:length])))
        np.testing.assert_allclose(result, in_a_python_loop(step, init, x[:length]), atol=1e-11)
        assert result.dtype == dtype


@pytest.mark.usefixtures("many_threads")
def test_a_nan_goes_as_far_as_the_next_reset_however_the_line_is_cut(place):
    x = np.zeros(LONG)
    x[[5, 200_000]] = np.nan, 3
    result = exact(bkma.sweep(episodes, 1.0, place.put(x)))
    np.testing.assert_array_equal(np.flatnonzero(np.isnan(result)), np.arange(5, 200_000))


@pytest.mark.usefixtures("many_threads")
@pytest.mark.parametrize(
    ("step", "init"),
    [(lambda s, x: (x, x - s), 0.0), (lambda s, x: ((x, s[0]), x - s[1]), (0.0, 0.0))],
)
def test_a_state_that_only_delays_forgets_a_nan(each_device, step, init):
    x = np.arange(float(LONG))
    x[::5] = np.nan
    result = exact(bkma.sweep(step, init, each_device.put(x)))
    np.testing.assert_array_equal(result, in_a_python_loop(step, init, x))


@pytest.mark.usefixtures("many_threads")
@pytest.mark.parametrize("name", ["one factor", "a matrix"])
def test_factors_that_overflow_do_no_harm_to_a_state_of_zero(place, name):
    x = np.zeros(LONG)
    x[-3] = 1
    step, init = {
        "one factor": (lambda s, x: (1.5 * s + x,) * 2, 0.0),
        "a matrix": (lambda s, x: ((s[0] + s[1] + x, s[0]), s[0]), (0.0, 0.0)),
    }[name]
    np.testing.assert_array_equal(
        exact(bkma.sweep(step, init, place.put(x))), in_a_python_loop(step, init, x)
    )


@pytest.mark.parametrize(
    "step",
    [
        lambda s, x: (s * s + x,) * 2,
        lambda s, x: (x / (1 + s),) * 2,
        lambda s, x: (np.where(s > 0, s, x),) * 2,
    ],
)
def test_a_step_that_is_not_affine_is_not_cut(step):
    assert "combine" not in bkma.explain(bkma.sweep, step, 0.0, np.ones(9)).source


def best(state, value):
    most, where, count = state
    return np.maximum(most, value), np.where(value > most, count, where), count + 1


def better(first, second):
    where = np.where(second[0] > first[0], first[2] + second[1], first[1])
    return np.maximum(first[0], second[0]), where, first[2] + second[2]


@pytest.mark.usefixtures("many_threads")
def test_a_given_combine_cuts_a_line(place):
    random = np.random.default_rng(0)
    x = random.integers(0, 10**6, LONG).astype(np.float32)
    running = (lambda s, v: (np.maximum(s, v),) * 2, -np.inf, place.put(x))
    assert "segments" in bkma.explain(bkma.sweep, *running, combine=np.maximum).plan
    np.testing.assert_array_equal(
        exact(bkma.sweep(*running, combine=np.maximum)), np.maximum.accumulate(x)
    )
    for shape, axis in ((LONG,), 0), ((40, 50, 3), 1):
        x = random.integers(0, 50, shape).astype(np.float32)
        found = bkma.reduce(best, (-np.inf, 0, 0), place.put(x), axis=axis, combine=better)
        np.testing.assert_array_equal(exact(found[0]), x.max(axis), strict=True)
        np.testing.assert_array_equal(exact(found[1]), x.argmax(axis), strict=True)


@pytest.mark.parametrize(
    ("step", "init", "combine", "words"),
    [
        (np.maximum, 0.0, lambda a, b: (a + b) / 2, "not associative"),
        (np.add, 0.0, np.subtract, "not associative"),
        (np.maximum, 0.0, np.minimum, "does not agree with step"),
        (np.hypot, 1.0, np.hypot, "init must be neutral"),
        (np.maximum, 0.0, lambda a, b: np.maximum(a, b) * (a / a), "makes nan"),
        # This is right only for points that are not negative.
        (lambda s, v: np.minimum(s + v, 255), 0.0, lambda a, b: np.minimum(a + b, 255), "combine"),
    ],
)
def test_a_wrong_combine_is_refused_before_any_write(step, init, combine, words):
    x = np.ones(5)
    with pytest.raises(ValueError, match=words):
        bkma.sweep(lambda s, v: (step(s, v),) * 2, init, x, combine=combine, out=x)
    assert (x == 1).all()


def test_a_combine_is_tested_again_when_a_number_changes():
    x = np.array([3.0, 4])
    assert bkma.reduce(np.hypot, 0.0, x, combine=np.hypot) == 5
    with pytest.raises(ValueError, match="init must be neutral"):
        bkma.reduce(np.hypot, 12.0, x, combine=np.hypot)


def test_a_reduce_only_reads(place):
    def moments(state, x, weight):
        return state[0] + weight, state[1] + weight * x

    for random, x, axis in cases(30):
        weights = random.uniform(0, 1, x.shape).astype(x.dtype)
        given = place.scatter(random, x)
        if place.name == "numpy":
            given.flags.writeable = False
        init = (np.float64(0), np.float64(0))
        sums = bkma.reduce(moments, init, given, place.put(weights), axis=axis)
        expected = [each.sum(axis, float) for each in (weights, weights * x)]
        np.testing.assert_allclose([exact(each) for each in sums], expected, rtol=1e-9, atol=1e-9)
        np.testing.assert_array_equal(exact(given), x)


LOOPS = {
    "the old state": (lambda s, v: (s + v, s), 0.0),
    "a delay": (lambda s, v: (v, +s), 0.0),
    "a swap": (lambda s, v: ((s[1], s[0] + v), s[0]), (1.0, 0.0)),
    "a tested count": (lambda s, v: ((s[0] + 1, np.where(s[0] < 3, v, s[1])), s[1]), (0, 0.0)),
    "a rounded state": (lambda s, v: (np.round(s) / 2 + v, np.logical_not(s) + v), 0.0),
    "a converted count": (
        lambda s, v: (s + 1, np.floor(v).astype(int) + (s + (v > 9)).astype(int)),
        0,
    ),
    "a count that is converted itself": (
        lambda s, v: ((s[0] + 1, s[1] + np.positive(s[0]).astype(int)), s[1]),
        (0, 0),
    ),
}


@pytest.mark.usefixtures("many_threads")
@pytest.mark.parametrize("name", LOOPS)
def test_a_step_does_what_it_does_in_a_loop(each_device, name):
    step, init = LOOPS[name]
    x = np.random.default_rng(0).integers(-9, 9, 60_000) / 4
    result = exact(bkma.sweep(step, init, each_device.put(x)))
    np.testing.assert_array_equal(result, in_a_python_loop(step, init, x))


@pytest.mark.usefixtures("many_threads")
def test_an_unstable_step_can_keep_its_line_whole(each_device):
    x = each_device.put(np.ones(LONG))
    assert exact(bkma.reduce(lambda s, v: 2 * s - v, 1.0, x, combine=False)) == 1


def test_a_dtype_reaches_a_state_through_another():
    def step(s, v):
        return s[0] * 31 + v, s[1] - s[0]

    assert [each.dtype for each in bkma.reduce(step, (1, 1), np.ones(9, np.uint8))] == ["uint8"] * 2


def test_a_state_takes_the_dtype_that_a_loop_would_give_it():
    x = np.full(5, 200, np.uint8)
    sums = bkma.reduce(lambda s, v: tuple(each + v for each in s), (0, np.int64(0), 0.0), x)
    assert [(each.dtype, each) for each in sums] == [("uint8", 232), ("int64", 1000), (float, 1000)]


def test_a_sweep_that_fades_is_cut_with_no_combine(each_device, many_threads):
    def step(state, value):
        return (0.5 * np.tanh(state[0]) + value, state[0]), state[0] + state[1]

    x = np.random.default_rng(0).normal(size=400_000)
    x[300_000] = np.nan
    given = each_device.put(x)
    whole, cut = (bkma.sweep(step, (1.0, 2.0), given, fades=fades) for fades in (None, 60))
    np.testing.assert_allclose(host(cut), host(whole), rtol=0, atol=1e-14)
    assert "warms up" in str(bkma.explain(bkma.sweep, step, (1.0, 2.0), given, fades=60))
    with pytest.raises(ValueError, match="fades is -1"):
        bkma.sweep(step, (1.0, 2.0), given, fades=-1)
