"""Splines on uneven grids, against SciPy's."""

import bkma
import jax
import numpy as np
import pytest
import torch
from scipy.interpolate import make_interp_spline
from support import cases, check, check_gradients, host, leaves_on

pytestmark = pytest.mark.usefixtures("quick_compiles")


def uneven(random, n):
    return np.cumsum(random.uniform(0.4, 1.6, n)) - n / 3


def greville(knots, degree):
    return np.convolve(knots[1:-1], np.ones(degree) / degree, "valid").clip(knots[0], knots[-1])


def by_scipy(grid, x, at, axis, degree, bc_type, derivative=0, knots=None):
    x, at = (np.moveaxis(each, axis, -1).astype(float) for each in (x, at))
    spline = make_interp_spline(grid, x, degree, knots, bc_type, axis=-1)
    at = np.broadcast_to(at, (*x.shape[:-1], at.shape[-1]))
    result = np.empty(at.shape)
    for line in np.ndindex(x.shape[:-1]):
        own = spline.construct_fast(
            spline.t,
            spline.c[(..., *line)].copy(),
            degree,
            "periodic" if bc_type == "periodic" else True,
        )
        result[line] = own(at[line], derivative)
    return np.moveaxis(result, -1, axis)


def random_spline(random, x, axis, kind):
    """Gives the grid, and the options for bkma and for SciPy. May change the lines' last values."""
    n, degree = x.shape[axis], int(random.choice([1, 3, 3, 5] if x.shape[axis] > 5 else [1]))
    grid, ours = uneven(random, n), {"degree": degree, "bc_type": kind}
    if kind == "periodic":
        np.moveaxis(x, axis, 0)[-1] = np.moveaxis(x, axis, 0)[0]
    elif kind == "knots":
        knots = np.pad(uneven(random, n - degree + 1), degree, "edge")
        grid, ours = greville(knots, degree), {"degree": degree, "bc_type": None, "knots": knots}
    elif kind != "not-a-knot":
        ours["degree"] = degree = int(random.choice([3, 5]))
        lines = np.delete(x.shape, axis)
        orders = {"natural": [degree // 2 + 1, 4], "clamped": [1, 2], "given": [2, 1]}[kind]
        ends = [
            [(k, random.normal(size=lines) * (kind == "given")) for k in orders[: degree // 2]]
            for _ in range(2)
        ]
        return grid, ours | {"bc_type": ends if kind == "given" else kind}, ours | {"bc_type": ends}
    return grid, ours, ours


KINDS = ["not-a-knot", "periodic", "natural", "clamped", "given", "knots"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_position_for_each_point(each_device, kind):
    for random, x, axis in cases(30):
        if not 2 <= x.shape[axis] <= (400 if kind == "periodic" else 3000):
            continue
        grid, ours, theirs = random_spline(random, x, axis, kind)
        at = np.moveaxis(grid + random.uniform(-0.3, 0.3, np.moveaxis(x, axis, -1).shape), -1, axis)
        at = np.where(random.random(x.shape) < 0.2, random.uniform(grid[0], grid[-1], x.shape), at)
        derivative = int(random.choice([0, 0, 1, 2]))
        given = each_device.scatter(random, at)
        check(
            each_device,
            random,
            x,
            lambda x, out: bkma.interpolate(
                grid, x, given, axis, derivative=derivative, out=out, **ours
            ),
            by_scipy(grid, x, at, axis, derivative=derivative, **theirs),
            3000,
        )


@pytest.mark.parametrize("kind", KINDS)
def test_positions_of_another_length(place, kind):
    random = np.random.default_rng(3)
    for shape, axis, length in (
        ((40,), 0, 7),
        ((3, 40), 1, 90),
        ((40, 2, 5), 0, 1),
        ((2, 9, 4), 1, 0),
    ):
        x = random.normal(size=shape)
        grid, ours, theirs = random_spline(random, x, axis, kind)
        at = random.uniform(grid[0] - 1, grid[-1] + 1, length)
        along = at.reshape([-1 if k == axis else 1 for k in range(x.ndim)] if length else (1, 0, 1))
        found = bkma.interpolate(grid, place.scatter(random, x), place.put(at), axis, **ours)
        np.testing.assert_allclose(
            host(found), by_scipy(grid, x, along, axis, **theirs), 1e-9, 1e-10
        )


def test_a_short_result_of_many_lines_is_made_in_batches(each_device):
    random = np.random.default_rng(0)
    grid, x, slopes = uneven(random, 64), random.normal(size=(70001, 64)), random.normal(size=70001)
    ends = [(1, slopes)], "natural"
    at = random.uniform(grid[0], grid[-1], (70001, 2))
    found = bkma.interpolate(grid, each_device.put(x), each_device.put(at), bc_type=ends)
    some = slice(None, None, 1000)
    expected = by_scipy(grid, x[some], at[some], 1, 3, ([(1, slopes[some])], "natural"))
    np.testing.assert_allclose(host(found)[some], expected, atol=1e-12)


@pytest.mark.parametrize("degree", [1, 3, 5])
@pytest.mark.parametrize("bc_type", ["not-a-knot", "periodic"])
def test_errors_fall_at_the_theoretical_order(each_device, degree, bc_type):
    at, errors = np.linspace(0, 2 * np.pi, 1001), []
    for n in 40, 80:
        even = np.linspace(0, 2 * np.pi, n + 1)
        grid = even + 0.3 * np.sin(even)
        x = each_device.put(np.sin(2 * grid + 1))
        found = bkma.interpolate(grid, x, at, degree=degree, bc_type=bc_type)
        errors.append(np.abs(host(found) - np.sin(2 * at + 1)).max())
    assert abs(np.log2(errors[0] / errors[1]) - (degree + 1)) < 0.4


@pytest.mark.parametrize("n", [1, 2, 3, 5, 30])
@pytest.mark.parametrize("degree", [1, 3, 5])
def test_a_period_stands_for_the_last_point(each_device, n, degree):
    random = np.random.default_rng(n)
    grid, x = uneven(random, n + 1), random.normal(size=n)
    options = {"degree": degree, "bc_type": "periodic", "period": grid[-1] - grid[0]}
    at = np.concatenate([grid[:-1] + turns * options["period"] for turns in (0, -3, 2)])
    found = bkma.interpolate(grid[:-1], each_device.put(x), at, **options)
    np.testing.assert_allclose(host(found), np.tile(x, 3), atol=1e-11)


def test_outside_the_grid_and_nan(each_device):
    grid = np.array([0.0, 1, 3, 4, 7])
    x, at = each_device.put(grid**2), [-1, 0, np.nan, 2, 7, 8]
    for options, expected in [
        ({}, [1, 0, np.nan, 4, 49, 64]),
        ({"mode": "nearest"}, [0, 0, np.nan, 4, 49, 49]),
        ({"mode": "nearest", "derivative": 1}, [0, 0, np.nan, 4, 14, 0]),
        ({"mode": "constant", "cval": 9}, [9, 0, np.nan, 4, 49, 9]),
        ({"derivative": 4}, [0, 0, np.nan, 0, 0, 0]),
    ]:
        found = bkma.interpolate(grid, x, at, **options)
        np.testing.assert_allclose(host(found), expected, atol=1e-12)
    for bc_type in "periodic", "natural":
        found = bkma.interpolate(grid, x, [np.inf, -np.inf, 1e300, 1], bc_type=bc_type)
        assert np.isfinite(host(found)).tolist() == [False, False, bc_type == "periodic", True]


def test_crowded_cells_and_a_far_grid_in_float32(each_device):
    random = np.random.default_rng(0)
    for grid in np.geomspace(1e-6, 1, 200), 1.7e9 + uneven(random, 200):
        x, at = np.sin(np.arange(200.0) / 9), (grid[1:] + grid[:-1]) / 2
        found = bkma.interpolate(grid, each_device.put(x.astype(np.float32)), at)
        np.testing.assert_allclose(host(found), make_interp_spline(grid, x)(at), atol=2e-6)


def test_in_a_chain(each_device):
    random = np.random.default_rng(0)
    grid, x = uneven(random, 50), random.normal(size=(40, 50))

    def steps(y):
        y = bkma.interpolate(grid, bkma.cumsum(y), grid + 0.2, bc_type="periodic")
        return bkma.map(lambda u: 2 * u[0], y)

    assert "1.00 through memory" in bkma.explain(bkma.chain, steps, each_device.put(x)).plan
    np.testing.assert_allclose(host(bkma.chain(steps, each_device.put(x))), steps(x), atol=1e-11)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"grid": [0, 1, 2, 2, 4, 5]}, r"grid\[2\] is 2 and grid\[3\] is 2"),
        ({"grid": [0, 1, np.nan, 3, 4, 5]}, r"grid\[2\] is nan"),
        ({"grid": np.arange(5)}, "grid has 5 points, but the lines have 6"),
        ({"grid": np.ones((2, 6))}, "must have one axis"),
        ({"degree": 2}, "degree is 2"),
        ({"derivative": -1}, "derivative is -1"),
        ({"at": np.ones((3, 6))}, r"at has shape \(3, 6\)"),
        ({"bc_type": "free"}, "bc_type is 'free'"),
        ({"bc_type": ([(1, 0), (2, 0)], None)}, "2 derivatives are given at the first"),
        ({"bc_type": ([(4, 0)], "natural")}, "has order 4"),
        ({"bc_type": ([(1, np.ones(3))], "natural")}, "end derivative 1 has shape"),
        ({"knots": np.arange(9)}, "there are 9 knots"),
        ({"knots": [0, 0, 0, 0, 0.1, 0.2, 5, 5, 5, 5]}, r"grid\[1\] must lie between knots\[1\]"),
        ({"bc_type": "periodic", "period": 5}, "more than the grid spans"),
        ({"period": 9}, "only for a periodic"),
        ({"mode": "wrap"}, "mode is 'wrap'"),
    ],
)
def test_bad_input_is_named_before_any_write(changes, words):
    x = np.ones((2, 6))
    with pytest.raises(ValueError, match=words):
        bkma.interpolate(**{"grid": np.arange(6), "x": x, "at": np.ones(6), "out": x} | changes)
    assert (x == 1).all()


GRID = uneven(np.random.default_rng(1), 8)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"degree": 1, "mode": "nearest"},
        {"degree": 5, "bc_type": "periodic", "derivative": 1},
        {"bc_type": "natural", "mode": "constant", "cval": 2.0},
    ],
)
def test_gradients(device, options):
    for of_positions in (8, 3), (5,), (11, 1):
        inputs = leaves_on(device, (8, 3), of_positions)
        check_gradients(lambda x, at: bkma.interpolate(GRID, x, 3 * at, 0, **options), inputs, True)


def test_gradients_of_end_derivatives(device):
    def spline(x, at, first, last):
        ends = [(1, first), (2, 0.5)], [(2, last), (1, first)]
        return bkma.interpolate(torch.tensor(GRID), x, 3 * at, 0, degree=5, bc_type=ends)

    check_gradients(spline, leaves_on(device, (8, 3), (6, 3), (3,), ()), twice=True)


def test_the_grid_has_no_gradient():
    grid = torch.tensor(GRID, requires_grad=True)
    with pytest.raises(TypeError, match="grid requires a gradient"):
        bkma.interpolate(grid, torch.ones(8), [0.0])
    with pytest.raises(TypeError, match="no gradient for its grid"):
        bkma.interpolate(grid, torch.ones(8, requires_grad=True), [0.0]).sum().backward()
    with pytest.raises(TypeError, match="grid is being traced"):
        jax.jit(bkma.interpolate)(GRID, np.ones(8), np.ones(3))


def test_compiled_and_batched(device):
    x, at = leaves_on(device, (3, 8), (3, 5))
    expected = bkma.interpolate(GRID, x, at)
    compiled = torch.compile(bkma.interpolate, fullgraph=True, backend="aot_eager")(GRID, x, at)
    for found in compiled, torch.vmap(bkma.interpolate, (None, 0, 0))(GRID, x, at):
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(
            *(torch.autograd.grad(y.sum(), (x, at), retain_graph=True) for y in (found, expected))
        )


def test_jax():
    def total(x, at):
        return bkma.interpolate(GRID, x, at).sum()

    at = np.array([0.0, 1.5], np.float32)
    of_x, of_at = jax.jit(jax.grad(total, (0, 1)))((GRID**2).astype(np.float32), at)
    np.testing.assert_allclose(of_at, 2 * at, atol=1e-4)
    np.testing.assert_allclose(of_x, make_interp_spline(GRID, np.eye(8))(at).sum(0), atol=1e-5)
