"""PyTorch's transforms, compilers and graphs, and the layer that stands in for its own."""

import collections
import enum
import functools
import gc
import io
import weakref

import bkma
import bkma.torch
import numpy as np
import pytest
import torch
from bkma._transforms.built_ins import Conv1d, LinearRecurrence
from conftest import ON_GPU
from support import leaves_on, stepped
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing import assert_close

pytestmark = pytest.mark.usefixtures("quick_compiles")


def ours(x, a, weight):
    y = bkma.conv1d(x, weight, weight[:, 0, 0], padding="causal", groups=3, activation="silu")
    return bkma.cumsum(bkma.linear_recurrence(a, y), -2)


def plain(x, a, weight):
    y = functional.conv1d(functional.pad(x, (3, 0)), weight, weight[:, 0, 0], groups=3)
    return stepped(a, functional.silu(y)).cumsum(-2)


def inputs_on(device, n=6):
    return leaves_on(device, (2, 3, n), (2, 3, n), (3, 1, 4))


def with_gradients(function, inputs):
    y = function(*inputs)
    return y, *torch.autograd.grad(y.square().sum(), inputs)


def loss_of(function):
    return lambda *inputs: function(*inputs).square().sum()


EVERY = (0, 1, 2)
TRANSFORMS = {
    "grad": lambda f: torch.func.grad(loss_of(f), EVERY),
    "jacrev": lambda f: torch.func.jacrev(f, EVERY),
    "jvp": lambda f: lambda *each: torch.func.jvp(f, each, each),
    "jvp of jvp": lambda f: TRANSFORMS["jvp"](lambda *each: TRANSFORMS["jvp"](f)(*each)[1]),
    "hessian": lambda f: torch.func.hessian(loss_of(f), 1),
    "vmap": lambda f: torch.vmap(f, (0, 0, None), 1),
    "vmap of an operand": lambda f: lambda x, a, w: torch.vmap(f, (None, 0, None))(x, a, w),
    "vmap of weights": lambda f: lambda x, a, w: torch.vmap(f, (None, None, 3))(
        x, a, torch.stack([w, w * w], 3)
    ),
    "gradients of each sample": lambda f: torch.vmap(
        torch.func.grad(loss_of(f), EVERY), (0, 0, None)
    ),
    "vectorised jacobian": lambda f: lambda *each: torch.autograd.functional.jacobian(
        f, each, vectorize=True
    ),
    "vmap of jacrev": lambda f: torch.vmap(torch.func.jacrev(f, EVERY), (0, 0, None)),
    "checkpoint": lambda f: lambda *each: with_gradients(
        lambda *own: torch.utils.checkpoint.checkpoint(f, *own, use_reentrant=False), each
    ),
    "make_fx": lambda f: lambda *each: make_fx(f)(*map(torch.zeros_like, each))(*each),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_agrees_with_that_of_plain_pytorch(device, name):
    inputs = inputs_on(device)
    assert_close(TRANSFORMS[name](ours)(*inputs), TRANSFORMS[name](plain)(*inputs))


@pytest.fixture(autouse=True)
def _fresh_compiler():
    torch.compiler.reset()


def compiled(function, backend="aot_eager", **options):
    return torch.compile(function, fullgraph=True, backend=backend, **options)


@pytest.mark.filterwarnings("error:.*lru_cache")
@pytest.mark.parametrize("working", ["float64", torch.float64, np.float64])
def test_a_chain_that_converts_compiles_as_the_first_call_of_all(device, working, monkeypatch):
    monkeypatch.setattr("bkma._frameworks._BY_TYPE", {})

    def doubled(x):
        return bkma.chain(lambda y: bkma.map(lambda u: 2 * u[0], y), x, working=working)

    x = torch.arange(5.0, device=device, requires_grad=True)
    y = compiled(doubled)(x)
    assert_close(y, 2 * x.double())
    assert torch.autograd.grad(y.sum(), x)[0].tolist() == [2] * 5


@pytest.mark.parametrize("dynamic", [False, True])
def test_compile(device, dynamic):
    function = compiled(ours, dynamic=dynamic)
    for n in 6, 9:
        inputs = inputs_on(device, n)
        assert_close(with_gradients(function, inputs), with_gradients(plain, inputs))


@ON_GPU
@pytest.mark.parametrize("mode", [None, "reduce-overhead"])
def test_inductor(mode):
    function = compiled(ours, "inductor", mode=mode)
    for _ in range(4):
        inputs = [each.detach().normal_().requires_grad_() for each in inputs_on("cuda")]
        assert_close(with_gradients(function, inputs), with_gradients(plain, inputs))


def test_compile_takes_every_operator_and_out():
    sos = [[1, 0.5, 0, 1, -0.5, 0.1]]

    def everything(x, by):
        y = bkma.shift(bkma.spline_filter1d(x), by, mode="nearest")
        y = bkma.solve_tridiagonal(by, 9, 1.0, bkma.correlate1d(y, [1, 2, 3]))
        y, last = bkma.linear_recurrence(by, bkma.sosfilt(sos, y), return_final=True)
        return y + last[:, None]

    x, _ = inputs = leaves_on("cpu", (4, 9), (4, 1))
    assert_close(with_gradients(compiled(everything), inputs), with_gradients(everything, inputs))
    x = x.detach()
    expected = x.cumsum(-1)
    assert compiled(lambda x: bkma.cumsum(x, out=x))(x) is x
    assert_close(x, expected)


RATE = 0.5


def decayed(state, value):
    return (np.sin(RATE * state + value),) * 2


def test_compile_takes_traced_functions_and_sees_their_numbers_change(monkeypatch):
    class Model(torch.nn.Module):
        scale = 2.0

        def forward(self, x, c):
            y = bkma.map(lambda u: self.scale * u[0] - c * u[-1], x, mode="wrap")
            return bkma.sweep(decayed, 0.0, y)

    model, (x,) = Model(), leaves_on("cpu", (2, 5))
    function = compiled(model)
    for scale, c, rate in (2.0, 1.0, 0.5), (3.0, 1.0, 0.5), (3.0, 4.0, 0.5), (3.0, 4.0, 0.1):
        model.scale = scale
        monkeypatch.setitem(globals(), "RATE", rate)
        found, expected = (with_gradients(lambda x: f(x, c), [x]) for f in (function, model))
        assert_close(found, expected)


class Way(enum.Enum):
    UP = 1
    DOWN = 2


class Scaled:
    shared = 2.0

    def __init__(self):
        self.own = 2.0

    def __call__(self, u):
        return u[0] * self.own


def with_settings(u, settings):
    return u[0] * settings.own


Pair = collections.namedtuple("Pair", "first second")
ROOT = np.sqrt(4.0)
# Each doubles its lines, until the numbers of `Scaled` change.
CLOSURES = {
    "callable": lambda s: s,
    "class": lambda s: lambda u: u[0] * Scaled.shared,
    "helper": lambda s: lambda u: with_settings(u, s),
    "partial": lambda s: functools.partial(with_settings, settings=s),
    "getattr": lambda s: lambda u: u[0] * (getattr(s, "own", 1.0) if isinstance(s, Scaled) else 1),
    "enum": lambda s, way=Way.UP: lambda u: u[0] * (s.own if way == Way.UP else 1),
    "namedtuple": lambda s: lambda u: u[0] * Pair(1, s.own).second,
    "numpy": lambda s: lambda u: u[0] * s.own * ROOT / 2,
}


@pytest.mark.parametrize("name", CLOSURES)
@pytest.mark.parametrize("is_made_inside", [False, True])
def test_compile_follows_whatever_a_function_closes_over(name, is_made_inside, monkeypatch):
    settings, x, make = Scaled(), torch.ones(3), CLOSURES[name]
    made = make(settings)
    function = torch.compile(
        lambda x: bkma.map(make(settings) if is_made_inside else made, x),
        fullgraph=name != "numpy",
        backend="aot_eager",
    )
    for scale in 2.0, 5.0, 7.0:
        settings.own = scale
        monkeypatch.setattr(Scaled, "shared", scale)
        assert function(x).tolist() == [scale] * 3


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_still_has_gradients(device, strict):
    class Model(torch.nn.Module):
        def forward(self, x, a, weight):
            return ours(x, a, weight)

    length = {2: torch.export.Dim("length", min=5)}
    program = torch.export.export(
        Model(), tuple(inputs_on(device)), dynamic_shapes=(length, length, None), strict=strict
    )
    torch.export.save(program, file := io.BytesIO())
    inputs = inputs_on(device, 11)
    loaded = torch.export.load(file).module()
    assert_close(with_gradients(loaded, inputs), with_gradients(plain, inputs))


def test_opcheck(device):
    x, a, weight = inputs_on(device)
    layer = {"stride": 2, "padding": 1, "dilation": 1, "groups": 3, "bias": None}
    layer |= {"padding_mode": "zeros", "activation": None}
    for operation, arrays in [
        (LinearRecurrence.made(arguments={"axis": -1, "reverse": False}, names=["x", "a"]), [x, a]),
        (
            Conv1d.made(arguments=layer, names=["x", "weight"]),
            [x.mT.contiguous().mT.detach().requires_grad_(), weight],
        ),
    ]:
        assert set(
            torch.library.opcheck(torch.ops.bkma.run, (operation.text, arrays)).values()
        ) == {"SUCCESS"}


@ON_GPU
def test_a_cuda_graph_captures_both_passes():
    inputs = inputs_on("cuda", 3000)
    with torch.no_grad():
        inputs[1].sigmoid_()
    with torch.cuda.stream(torch.cuda.Stream()):
        with_gradients(ours, inputs)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        found = with_gradients(ours, inputs)
    with torch.no_grad():
        inputs[0].normal_()
    graph.replay()
    assert_close(found, with_gradients(ours, inputs))


def test_a_transform_that_is_not_supported_is_named():
    with pytest.raises(TypeError, match=r"torch\.func\.functionalize"):
        torch.func.functionalize(bkma.cumsum)(torch.ones(3))


def test_out_is_refused_where_a_gradient_is_needed():
    (x,) = leaves_on("cpu", (3,))
    kept = torch.ones(3, dtype=torch.float64)
    for given, out in (x, kept), (kept, x), (x, x):
        with pytest.raises(RuntimeError, match="out does not support automatic differentiation"):
            bkma.cumsum(given, out=out)
    assert kept.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"stride": 2, "padding": 2, "padding_mode": "circular"},
        {"padding": "same", "dilation": 2, "groups": 2, "bias": False},
    ],
)
def test_the_layer_stands_in_for_pytorchs(device, options):
    layers = []
    for kind in torch.nn.Conv1d, bkma.torch.Conv1d:
        torch.manual_seed(0)
        layers.append(kind(4, 6, 3, **options, device=device, dtype=torch.float64))
    assert_close(*(each.state_dict() for each in layers))
    (x,) = leaves_on(device, (2, 4, 9))
    assert_close(
        *(with_gradients(lambda x, *_: each(x), [x, *each.parameters()]) for each in layers)
    )


def test_the_layers_result_may_be_changed_in_place():
    layer = bkma.torch.Conv1d(2, 2, 2)
    y = layer(torch.ones(2, 4, 2).mT)
    y.mul_(2).sum().backward()
    assert (y.mT.is_contiguous(), layer.bias.grad.tolist()) == (True, [12, 12])


def test_the_layer_follows_autocast(device):
    layer = bkma.torch.Conv1d(3, 3, 4, padding="causal", groups=3, activation="silu", device=device)
    x = torch.randn(2, 3, 50, device=device, generator=torch.Generator(device).manual_seed(0))
    with torch.autocast(device, torch.bfloat16):
        y = layer(x)
    y.sum().backward()
    assert (y.dtype, layer.weight.grad.dtype) == (torch.bfloat16, torch.float32)
    assert_close(y.float(), layer(x), atol=0.03, rtol=0)


@pytest.mark.parametrize("call", [bkma.cumsum, lambda x: bkma.map(lambda u: 2 * u[1], x)])
def test_arrays_are_freed_without_the_garbage_collector(call):
    x = torch.ones(3, requires_grad=True)
    call(x)
    gc.disable()
    try:
        x = x.clone()
        call(x)
        seen, x = weakref.ref(x), None
        assert seen() is None
    finally:
        gc.enable()
