"""The Python package: its signatures, and the value that each argument leads to."""

import inspect

import bkma
import numpy as np
import pytest

# What np.pad calls each mode.
PADDINGS = {
    "reflect": "symmetric",
    "grid-mirror": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "grid-wrap": "wrap",
    "constant": "constant",
    "grid-constant": "constant",
}
# Centred B-splines of each degree at the whole numbers, before they are scaled to a sum of 1.
SPLINES = [[1], [1], [1, 6, 1], [1, 4, 1], [1, 76, 230, 76, 1], [1, 26, 66, 26, 1]]
LINE = np.array([3.0, -1, 4, 1, -5, 9, 2, -6, 5, 3, -5, 8])
MATRIX = LINE.reshape(4, 3)


class Released:
    """Each function as it was declared."""

    def correlate1d(x, weights, axis=-1, *, mode="reflect", cval=0.0, origin=0, out=None): ...
    def convolve1d(x, weights, axis=-1, *, mode="reflect", cval=0.0, origin=0, out=None): ...
    def conv1d(
        x,
        weight,
        bias=None,
        stride=1,
        padding=0,
        dilation=1,
        groups=1,
        *,
        padding_mode="zeros",
        activation=None,
        out=None,
    ): ...
    def shift(
        x,
        by,
        axis=-1,
        *,
        method="spline",
        degree=3,
        mode="grid-wrap",
        cval=0.0,
        max_shift=None,
        out=None,
    ): ...
    def spline_filter1d(x, order=3, axis=-1, *, mode="mirror", out=None): ...
    def solve_tridiagonal(
        lower, diag, upper, rhs, axis=-1, *, periodic=False, check=True, out=None
    ): ...
    def cumsum(x, axis=-1, *, reverse=False, out=None): ...
    def linear_recurrence(a, x, axis=-1, *, reverse=False, out=None): ...
    def sosfilt(sos, x, axis=-1, zi=None, *, out=None): ...


def assert_close(found, expected, tolerance=1e-10):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=False)


def padded(line, before, after, mode, cval=0.0):
    fill = {"constant_values": cval} if PADDINGS[mode] == "constant" else {}
    return np.pad(line, (before, after), PADDINGS[mode], **fill)


@pytest.mark.parametrize("name", [name for name in vars(Released) if name[0] != "_"])
def test_every_released_call_still_binds_as_it_did(name):
    assert name in bkma.__all__
    released = inspect.signature(getattr(Released, name)).parameters
    present = inspect.signature(getattr(bkma, name)).parameters
    for place, old in enumerate(released.values()):
        new = present[old.name]
        assert new.kind in (old.kind, new.POSITIONAL_OR_KEYWORD)
        if old.kind == old.POSITIONAL_OR_KEYWORD:
            assert list(present).index(old.name) == place
        if old.default is not old.empty:
            assert new.default == old.default
    for new in present.values():
        gathers = new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        assert new.name in released or gathers or new.default is not new.empty


@pytest.mark.parametrize("mode", PADDINGS)
def test_filters(mode):
    weights = [1.0, -2, 5, 3]
    found = bkma.correlate1d(LINE, weights, mode=mode, cval=7, origin=1)
    assert_close(found, np.correlate(padded(LINE, 3, 0, mode, 7), weights))
    found = bkma.convolve1d(LINE, weights, mode=mode, cval=7, origin=1)
    assert_close(found, np.convolve(padded(LINE, 0, 3, mode, 7), weights, "valid"))


@pytest.mark.parametrize(
    ("padding_mode", "mode"),
    [("zeros", "constant"), ("reflect", "mirror"), ("replicate", "nearest"), ("circular", "wrap")],
)
def test_a_layer(padding_mode, mode):
    x, weight = LINE.reshape(1, 2, 6), MATRIX.reshape(4, 1, 3)
    bias = np.array([0.5, -1, 2, 0])
    expected = np.zeros((1, 4, 3))
    for channel in range(4):
        spread = np.insert(weight[channel, 0], [1, 2], 0)
        line = padded(x[0, channel // 2], 2, 2, mode)
        expected[0, channel] = np.correlate(line, spread)[::2] + bias[channel]
    for activation, result in (
        (None, expected),
        ("relu", np.maximum(expected, 0)),
        ("silu", expected / (1 + np.exp(-expected))),
    ):
        keywords = {"padding_mode": padding_mode, "activation": activation}
        assert_close(bkma.conv1d(x, weight, bias, 2, 2, 2, 2, **keywords), result, 1e-6)


@pytest.mark.parametrize(
    ("padding", "sides"), [("valid", (0, 0)), ("same", (1, 2)), ("causal", (3, 0)), ((1,), (1, 1))]
)
def test_a_layers_paddings_in_place(padding, sides):
    x, taps = LINE[None].copy(), [1.0, -2, 5, 3]
    expected = np.correlate(np.pad(LINE, sides), taps)[None]
    out = x[..., : expected.size]
    bkma.conv1d(x, [[taps]], stride=(1,), padding=padding, dilation=(1,), out=out)
    assert_close(out, expected)


@pytest.mark.parametrize("mode", ["grid-wrap", "nearest", "grid-constant"])
@pytest.mark.parametrize("degree", [1, 3, 5, 7])
def test_lagrange_shifts(mode, degree):
    wide, nodes = padded(LINE, 8, 8, mode, 7), np.arange(degree + 1) - (degree - 1) // 2
    fits = [np.polyfit(nodes, wide[8 + i - 2 + nodes], degree) for i in range(LINE.size)]
    keywords = {"method": "lagrange", "degree": degree, "mode": mode, "cval": 7}
    for max_shift in (None, 2):
        found = bkma.shift(LINE, 1.25, max_shift=max_shift, **keywords)
        assert_close(found, [np.polyval(fit, 0.75) for fit in fits], 1e-8)


@pytest.mark.parametrize("mode", ["grid-wrap", "nearest", "grid-constant"])
@pytest.mark.parametrize(
    ("degree", "at_whole", "at_half"),
    [
        (3, [0, 0, 8, 32, 8, 0], [0, 0, 1, 23, 23, 1]),
        (5, [32, 832, 2112, 832, 32, 0], [1, 237, 1682, 1682, 237, 1]),
    ],
)
def test_a_b_spline_is_shifted_exactly(mode, degree, at_whole, at_half):
    x = np.pad(np.array(at_whole, float), 5) + 7
    found = bkma.shift(x, 0.5, degree=degree, mode=mode, cval=7)
    assert_close(found, np.pad(at_half, 5) + 7, 1e-8)


def test_shifts_for_each_line_and_point():
    found = bkma.shift(MATRIX, [[1, -1, 2]], 0)
    assert_close(found.T, [np.roll(MATRIX[:, k], by) for k, by in enumerate([1, -1, 2])])
    by = np.arange(LINE.size) % 3
    found = bkma.shift(LINE, by, method="lagrange")
    assert_close(found, LINE[np.arange(LINE.size) - by])
    assert np.isnan(bkma.shift(LINE, np.nan)).all()


@pytest.mark.parametrize("order", range(6))
def test_spline_coefficients_give_the_values_back(order):
    spline = np.array(SPLINES[order]) / sum(SPLINES[order])
    # As in SciPy, the modes with no prefilter of their own take the closest one.
    closest = {"nearest": "reflect", "wrap": "mirror"}
    closest |= {"constant": "mirror", "grid-constant": "mirror"}
    for mode in PADDINGS:
        found = bkma.spline_filter1d(LINE[:, None], order, 0, mode=mode)[:, 0]
        wide = padded(found, spline.size // 2, spline.size // 2, closest.get(mode, mode))
        assert_close(np.correlate(wide, spline), LINE)


@pytest.mark.parametrize("periodic", [False, True])
def test_tridiagonal_systems(periodic):
    upper, diagonals = np.array([1.0, -2, 3, 0.5]), 20 + MATRIX
    found = bkma.solve_tridiagonal(2, diagonals, upper, MATRIX, 0, periodic=periodic)
    for k in range(3):
        matrix = np.diag(diagonals[:, k]) + np.diag(upper[:-1], 1) + 2 * np.eye(4, k=-1)
        if periodic:
            matrix[0, -1], matrix[-1, 0] = 2, upper[-1]
        assert_close(matrix @ found[:, k], MATRIX[:, k])


def test_a_singular_system_is_reported_or_marked():
    diagonals, rhs = [[2.0, 2], [0, 0]], np.ones((2, 2))
    with pytest.raises(np.linalg.LinAlgError):
        bkma.solve_tridiagonal(0, diagonals, 0, rhs)
    found = bkma.solve_tridiagonal(0, diagonals, 0, rhs, check=False)
    assert found[0].tolist() == [0.5, 0.5] and np.isnan(found[1]).all()


def test_scans():
    assert_close(bkma.cumsum(MATRIX, 0), np.cumsum(MATRIX, 0))
    assert_close(bkma.cumsum(LINE, reverse=True), np.cumsum(LINE[::-1])[::-1])
    x = np.array([[8.0], [4], [2], [16]])
    assert_close(bkma.linear_recurrence(0.5, x, 0), [[8], [8], [6], [19]])
    assert_close(bkma.linear_recurrence([1, 2, 0.5, 9], x[:, 0], reverse=True), [32, 24, 10, 16])


def test_second_order_sections():
    sos, x = [[1, 1, 2, 1, -0.5, 0], [2, 0, 0, 1, 0, 1]], np.array([[8.0], [4], [2], [16]])
    assert_close(bkma.sosfilt(sos, x, 0), [[16], [32], [44], [50]])
    y, leaving = bkma.sosfilt(sos, x[:, 0], -1, [[8, 4], [0, 1]])
    assert_close(y, [32, 49, 36, 37])
    assert_close(leaving, [[41.5, 32], [-36, -37]])


CALLS = {
    "correlate1d": lambda x, **out: bkma.correlate1d(x=x, weights=[1, 2, -1], **out),
    "convolve1d": lambda x, **out: bkma.convolve1d(x=x, weights=[1, 2, -1], **out),
    "conv1d": lambda x, **out: bkma.conv1d(x, np.ones((4, 4, 3)), padding="same", **out),
    "cumsum": lambda x, **out: bkma.cumsum(x=x, **out),
    "linear_recurrence": lambda x, **out: bkma.linear_recurrence(a=0.5, x=x, **out),
    "shift": lambda x, **out: bkma.shift(x=x, by=0.3, **out),
    "spline_filter1d": lambda x, **out: bkma.spline_filter1d(x=x, **out),
    "solve_tridiagonal": lambda x, **out: bkma.solve_tridiagonal(1, 4, 1, rhs=x, **out),
    "sosfilt": lambda x, **out: bkma.sosfilt(sos=[[1, 1, 2, 1, -0.5, 0]], x=x, **out),
}
TAKE_HALVES = ["correlate1d", "convolve1d", "conv1d", "cumsum", "linear_recurrence"]


@pytest.mark.parametrize("name", CALLS)
def test_element_types_strides_and_out(name):
    expected = CALLS[name](MATRIX)
    for dtype in ["f8", "f4", "f2"] if name in TAKE_HALVES else ["f8", "f4"]:
        tolerance = 100 * np.finfo(dtype).eps if dtype != "f2" else 2e-3
        x = MATRIX.astype(dtype)
        out = np.zeros((3, 8), dtype).T[::-2]
        results = [CALLS[name](x), CALLS[name](x, out=out)]
        assert results[1] is out and (x == MATRIX).all()
        assert CALLS[name](x, out=x) is x
        for found in [*results, x]:
            assert found.dtype == dtype
            assert_close(found, expected, tolerance)


def test_a_bad_argument_is_named_before_any_write():
    x = LINE.copy()
    for name, call in (
        ("mode", lambda: bkma.correlate1d(x, [1, 2], mode="no such mode", out=x)),
        ("axis", lambda: bkma.cumsum(x, 3, out=x)),
        ("max_shift", lambda: bkma.shift(x, 5, max_shift=1, out=x)),
    ):
        with pytest.raises((TypeError, ValueError), match=name):
            call()
    assert (x == LINE).all()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_pytorch_tensors(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    for name, call in CALLS.items():
        x = torch.tensor(MATRIX, device=device)
        assert call(x).device == x.device and call(x, out=x) is x
        assert_close(x.cpu().numpy(), call(MATRIX))
        if name in TAKE_HALVES:
            found = call(torch.tensor(MATRIX, device=device, dtype=torch.bfloat16))
            assert found.dtype == torch.bfloat16
            assert_close(found.double().cpu().numpy(), call(MATRIX), 1e-2)
    with torch.no_grad():
        learned = torch.ones(3, device=device, requires_grad=True)
        assert bkma.cumsum(learned).tolist() == [1, 2, 3]


def test_jax_arrays():
    jax = pytest.importorskip("jax")
    found = bkma.cumsum(jax.numpy.asarray(LINE, "f4"))
    assert isinstance(found, jax.Array)
    assert_close(np.asarray(found), np.cumsum(LINE))


def test_cupy_arrays():
    cupy = pytest.importorskip("cupy")
    if not cupy.cuda.is_available():
        pytest.skip("no CUDA device")
    x = cupy.asarray(LINE)
    assert isinstance(bkma.cumsum(x), cupy.ndarray) and bkma.cumsum(x, out=x) is x
    assert_close(x.get(), np.cumsum(LINE))
