"""bkma.map, against the same function on shifted NumPy arrays."""

import collections
import math

import bkma
import numpy as np
import pytest
import torch
from support import MODES, Shifted, cases, check, exact, one_a_line


def upwind(u, courant):
    return u[0] - courant * (u[0] - u[-1]) + u[3] / 8


def test_any_shape_axis_mode_and_out(place):
    for random, x, axis in cases():
        mode, cval = random.choice(list(MODES)).item(), random.uniform(-1, 1)
        shape = [x.shape, one_a_line(x.shape, axis)][random.integers(2)]
        courant = random.uniform(0, 1, shape).astype(x.dtype)
        given = place.coefficients(random, courant)
        check(
            place,
            random,
            x,
            lambda x, out: bkma.map(upwind, x, given, axis=axis, mode=mode, cval=cval, out=out),
            upwind(Shifted(x, axis, mode, cval), courant),
        )


def test_numbers_and_what_a_function_reads_may_change_between_calls(place):
    x = np.arange(12.0).reshape(3, 4)
    settings = {}

    def scaled(u, by):
        return settings["gain"] * u[0] / math.exp(by) + sum(
            w * u[k] for k, w in enumerate(settings["weights"])
        )

    for gain, weights, by in (1.0, [1, 2], 0), (0.5, [2, 2], 1), (2, [0, 0.5], 2.5):
        settings.update(gain=gain, weights=weights)
        result = bkma.map(scaled, place.put(x), by)
        np.testing.assert_allclose(exact(result), scaled(Shifted(x, -1, "reflect"), by))


def interpolated(u, shift):
    whole = np.floor(-shift)
    k, fraction = whole.astype(int), -shift - whole
    return (1 - fraction) * u[k] + fraction * u[k + 1]


@pytest.mark.parametrize("for_each_point", [False, True])
def test_an_offset_may_be_computed(place, for_each_point):
    for random, x, axis in cases(30):
        x = x.astype(np.float64)
        mode = random.choice(list(MODES)).item()
        shift = random.uniform(-6, 6, x.shape if for_each_point else one_a_line(x.shape, axis))
        check(
            place,
            random,
            x,
            lambda x, out: bkma.map(
                interpolated, x, place.put(shift), axis=axis, mode=mode, reach=7, out=out
            ),
            interpolated(Shifted(x, axis, mode), shift),
        )


@pytest.mark.parametrize("shape", [(4, 1), (4, 50)])
@pytest.mark.parametrize("shift", [7.5, -7.0, 1e30, np.nan])
def test_an_offset_past_the_stated_reach_is_an_error(shape, shift):
    with pytest.raises(ValueError, match="reach"):
        bkma.map(interpolated, np.ones((4, 50)), np.full(shape, shift), reach=7)


def test_a_window_has_slices_and_takes_numpys_integers(place):
    x = np.random.default_rng(0).normal(size=40)
    weights = np.array([1.0, -2, 4])
    result = bkma.map(
        lambda u: sum(w * v for w, v in zip(weights, u[-1:2], strict=True)) + u[np.int64(2)],
        place.put(x),
        mode="wrap",
    )
    expected = np.roll(x, 1) - 2 * x + 4 * np.roll(x, -1) + np.roll(x, -2)
    np.testing.assert_allclose(exact(result), expected)


def test_several_fields_go_in_and_come_out_as_tuples(place):
    Water = collections.namedtuple("Water", "height flow")

    def advance(old):
        h, q = old
        return Water(h[0] - (q[1] - q[-1]) / 4, q[0] - (h[1] - h[-1]) / 4), h[0] > h[1]

    random = np.random.default_rng(0)
    h, q = random.normal(size=(2, 300, 7))
    given = place.put(h)
    new, falls = bkma.map(
        advance, (given, place.put(q)), axis=0, mode="constant", cval=2, out=given
    )
    expected, expected_falls = advance([Shifted(each, 0, "constant", 2) for each in (h, q)])
    assert new.height is given
    np.testing.assert_allclose([exact(each) for each in new], expected)
    np.testing.assert_array_equal(exact(falls), expected_falls, strict=True)


@pytest.mark.parametrize(
    ("dtype", "fn", "result_dtype"),
    [
        ("uint8", lambda u: (u[-1] / 2 + u[1]), "float64"),
        ("int64", lambda u: u[0] > u[1], "bool"),
        ("complex128", lambda u: abs(u[0] - u[1]), "float64"),
        ("float32", lambda u: u[0] + 1j * u[1], "complex64"),
        ("float32", lambda u: np.floor(u[1]).astype(np.int16), "int16"),
    ],
)
def test_a_result_of_another_kind_gets_numpys_dtype(place, dtype, fn, result_dtype):
    for shape, axis in ((5, 33), 1), ((70, 40), 0), ((200_003,), 0):
        x = np.random.default_rng(0).integers(0, 200, shape).astype(dtype)
        # A double would round these.
        x += 2**60 if dtype == "int64" else 0
        result = exact(bkma.map(fn, place.put(x), axis=axis, mode="constant", cval=3))
        np.testing.assert_array_equal(result, fn(Shifted(x, axis, "constant", 3)), strict=True)
        assert result.dtype == result_dtype


def test_out_may_have_another_precision(place):
    x = np.random.default_rng(0).normal(size=100).astype(np.float32)
    out = bkma.map(lambda u: u[0].astype(float) / 3, place.put(x), out=place.put(np.zeros(100)))
    np.testing.assert_array_equal(exact(out), x.astype(float) / 3)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_halves_are_computed_in_float32(dtype, device):
    x, scale = torch.randn(2, 9, 300, generator=torch.manual_seed(0)).to(device, dtype)
    result = bkma.map(
        lambda u, s: (u[0] + 4096) - 4096 + s * u[1], x, scale, mode="constant", cval=1.5
    )
    right = torch.nn.functional.pad(x[:, 1:], (0, 1), value=1.5).float()
    torch.testing.assert_close(result, ((x.float() + 4096) - 4096 + scale * right).to(dtype))


def test_no_python_number_promotes_float32():
    def fn(u, gain, weights):
        steps = np.where(u[0] > 0, 1, -1) + (u[1] > 0) * 0.5 + np.where(u[0] > 1, 0.1, 0.2)
        return u[0] * steps * np.sqrt(2) * gain * weights

    x = np.ones(3, np.float32)
    assert "double" not in bkma.explain(bkma.map, fn, x, 0.3, [1.0, 2.0, 3.0]).source


def test_python_numbers_keep_their_digits_for_a_wider_value():
    x = np.array([1, -1], np.float32)
    wide = bkma.map(
        lambda u: u[0].astype(float) * (np.where(u[0] > 0, 0.1, 1e300) / 3), x, out=np.ones(2)
    )
    assert wide.tolist() == [0.1 / 3, -1e300 / 3]
    assert bkma.map(lambda u, far: u[0] * far, x, 1e300).tolist() == [np.inf, -np.inf]


def test_jax_arrays_give_jax_arrays():
    jax = pytest.importorskip("jax")
    x = jax.numpy.arange(6.0).reshape(2, 3)
    result = bkma.map(upwind, x, jax.numpy.full(3, 0.5))
    assert isinstance(result, jax.Array)
    np.testing.assert_allclose(result, upwind(Shifted(np.asarray(x), -1, "reflect"), 0.5))


def test_an_empty_array_is_left_as_it_is(place):
    for shape in (0, 4), (4, 0):
        assert bkma.map(upwind, place.put(np.ones(shape)), np.ones(shape)).shape == shape
