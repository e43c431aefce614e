"""The gradients of operators that users write, in PyTorch."""

import bkma
import numpy as np
import pytest
import torch
from bkma._jit.ufuncs import EXPRESSIONS
from bkma._transforms import replay
from bkma._transforms.derivatives import RULES
from support import MODES, check_gradients, check_like, leaves_on, stepped

pytestmark = pytest.mark.usefixtures("quick_compiles")

STEPPED = {
    *("floor_divide", "gcd", "lcm", "ceil", "floor", "rint", "trunc", "signbit", "invert"),
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"),
    *("isnan", "isinf", "isfinite"),
}


def test_every_ufunc_has_a_rule_or_moves_by_steps():
    assert set(EXPRESSIONS) - set(RULES) == STEPPED


def test_each_rule(device):
    names = sorted(set(RULES) & set(EXPRESSIONS) - {"logistic", "ldexp", "arccosh"})

    def everything(u, b):
        a = u[0]
        terms = [getattr(np, name)(*(a, b)[: getattr(np, name).nin]) for name in names]
        terms += [np.ldexp(a, 2), np.arccosh(a + 2), np.square(a), np.reciprocal(b), +a]
        terms += [
            a**3,
            a**-0.5,
            2**a,
            a**0,
            np.hypot(a, 2),
            np.where(a > b, a, 3 * b),
            a.astype(float),
        ]
        return sum((1 + 0.37 * k) * term for k, term in enumerate(terms))

    check_gradients(
        lambda a, b: bkma.map(everything, a.sigmoid(), b.sigmoid()), leaves_on(device, (9,), (9,))
    )


def test_complex_values(device):
    def mixed(u, c):
        z = u[0] * np.exp(1j * c) + u[1].conj()
        return z * abs(z) + np.sign(z) / u[-1] + z.imag * z.real

    (z,), (c,) = leaves_on(device, (2, 5), dtype=torch.complex128), leaves_on(device, (2, 1))
    check_gradients(lambda z, c: bkma.map(mixed, z, c, mode="wrap"), [z, c])


@pytest.mark.parametrize("mode", MODES)
def test_a_map_of_two_fields_with_operands(device, mode):
    def flux(fields, per_point, per_line):
        u, v = fields
        return np.tanh(u[-2] * v[1]) * per_point + per_line * u[0] ** 2, u[1] > 0, v[0] * u[1]

    def run(u, v, per_point, per_line):
        first, _, last = bkma.map(flux, (u, v), per_point, per_line, axis=0, mode=mode, cval=0.5)
        return first, last

    for n in 8, 2:
        check_gradients(run, leaves_on(device, (n, 3), (n, 3), (n, 1), (3,)))


def test_a_map_twice(device):
    check_gradients(lambda x: bkma.map(lambda u: u[0] * u[1], x), leaves_on(device, (2, 5)), True)


def test_padding_adds_no_nan(device):
    (x,) = leaves_on(device, (6,))
    check_gradients(
        lambda x: bkma.map(lambda u: np.log(u[0]) * u[1], x.exp(), mode="constant"), [x]
    )


@pytest.mark.parametrize("mode", MODES)
def test_computed_offsets(device, mode):
    def advect(u, foot):
        k = np.floor(foot).astype(int)
        return u[k] + (foot - k) * (u[k + 1] - u[k]) * u[-1]

    check_gradients(
        lambda x, foot: bkma.map(advect, x, 2 * foot, mode=mode, reach=12),
        leaves_on(device, (3, 6), (3, 6)),
        twice=mode == "reflect",
    )


def test_a_sweep_with_every_kind_of_argument(device):
    def kalman(state, z, noise, drift):
        mean, variance, count = state
        gain = (variance + drift) / (variance + drift + noise)
        mean += gain * (z - mean)
        return (mean, (1 - gain) * (variance + drift), count + 1), (mean, gain * count)

    def run(z, noise, drift, mean):
        options = {"axis": 0, "reverse": True, "return_final": True}
        results, final = bkma.sweep(kalman, (mean, 1.0, 0), z, noise.exp(), drift.exp(), **options)
        return *results, *final[:2]

    check_gradients(run, leaves_on(device, (6, 3), (6, 3), (3,), (3,)))


def test_a_sweep_twice(device):
    inputs = leaves_on(device, (2, 5), (2,))
    check_gradients(lambda x, s: bkma.sweep(lambda s, v: (np.sin(s + v),) * 2, s, x), inputs, True)


@pytest.mark.usefixtures("many_threads")
def test_a_long_line_with_a_combine(device):
    check_like(
        lambda x: bkma.sweep(lambda s, v: (np.maximum(s, v),) * 2, -np.inf, x, combine=np.maximum),
        lambda x: x.cummax(0).values,
        leaves_on(device, (100_000,)),
    )


def test_a_state_keeps_its_precision_in_the_backward_pass(device):
    x = torch.ones(3, device=device, requires_grad=True)
    bkma.sweep(lambda s, v: (s + v, (s - 1e9) ** 2), np.float64(1e9), x).sum().backward()
    assert x.grad.tolist() == [6, 4, 0]


def test_a_map_that_reads_nothing():
    x = torch.ones(3, requires_grad=True)
    bkma.map(lambda u: 1.0, x).sum().backward()
    assert x.grad.tolist() == [0, 0, 0]


def test_a_reduce(device):
    check_like(
        lambda x, w: bkma.reduce(lambda s, v, w: s + w * v * v, 0.0, x, w, axis=0),
        lambda x, w: (w * x * x).sum(0),
        leaves_on(device, (7, 3), (7, 1)),
    )


def test_a_chain_whose_gradient_is_wanted_only_for_an_operand(device):
    x, a = leaves_on(device, (3, 8), (3, 8))
    x = x.detach()
    check_like(
        lambda a: bkma.chain(lambda y: bkma.linear_recurrence(a, bkma.cumsum(y)), x),
        lambda a: stepped(a, x.cumsum(-1)),
        [a],
    )


def test_a_gradient_is_never_silently_dropped():
    x, learned = leaves_on("cpu", (4,), ())
    text = bkma.cpp.Operator(
        "struct op { BKMA_FN double operator()(auto u, bkma::index i) const { return u[i]; } };",
        "op",
    )
    for words, call in [
        ("closes over", lambda: bkma.map(lambda u: u[0] * learned, x)),
        (
            "cval has a tensor that requires a gradient",
            lambda: bkma.map(lambda u: u[1], x, cval=learned),
        ),
        (
            "cval has a tensor that requires a gradient",
            lambda: bkma.shift(x.detach(), 1, cval=learned),
        ),
        ("cval has a tensor that requires a gradient", lambda: bkma.shift(x, 1, cval=learned)),
        (
            "weights has a tensor that requires a gradient",
            lambda: bkma.correlate1d(x, [1, learned]),
        ),
        ("by requires a gradient", lambda: bkma.shift(np.ones(4), learned)),
        ("x requires a gradient", lambda: bkma.cpp.map(text, x)),
    ]:
        with pytest.raises(TypeError, match=words):
            call()


@pytest.mark.parametrize("pattern", ["map", "sweep"])
def test_a_backward_pass_is_traced_once_for_each_kind_of_call(device, pattern, monkeypatch):
    def ours(x, a):
        if pattern == "map":
            return bkma.map(lambda u, a: (a * u[1], u[0] * u[0]), x, a, mode="wrap")
        return bkma.sweep(lambda s, v, a: (s + v, (a * (s + v), v * v)), 0.0, x, a)

    def plain(x, a):
        return a * (x.roll(-1, -1) if pattern == "map" else x.cumsum(-1)), x * x

    def check_all_kinds(length):
        # These differ in the operand's extent, the gradients wanted, and the results used.
        for a_length, wanted, used in [(length, 2, 2), (1, 2, 2), (length, 1, 2), (length, 2, 1)]:
            x, a = leaves_on(device, (3, length), (3, a_length))
            a.requires_grad_(wanted == 2)
            losses = [sum(y.sin().sum() for y in f(x, a)[:used]) for f in (ours, plain)]
            torch.testing.assert_close(*[torch.autograd.grad(y, (x, a)[:wanted]) for y in losses])

    check_all_kinds(5)
    monkeypatch.setattr(replay.Replay, "pull_back", None)
    check_all_kinds(7)
