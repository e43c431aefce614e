"""PyTorch is never misled: not by a tensor that is no plain memory, nor by an unseen write."""

import bkma
import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

PLAIN = torch.tensor([1.0, 2, 3])
COPY = bkma.cpp.Operator(
    "struct op { BKMA_FN float operator()(auto old, bkma::index i) const { return old[i]; } };",
    "op",
)
# Each takes a tensor of three values, in a call that PyTorch cannot be shown.
USES = {
    "x": lambda t: bkma.cpp.map(COPY, t),
    "out": lambda t: bkma.cumsum(np.ones(3, np.float32), out=t),
    "weights": lambda t: bkma.correlate1d(np.ones(5), t),
    "by": lambda t: bkma.shift(np.ones(3), t, max_shift=9),
    "zi": lambda t: bkma.sosfilt([[1, 0, 0, 1, 0, 0]], np.ones(3), zi=t[None, :2]),
}
uses = pytest.mark.parametrize(("name", "use"), USES.items(), ids=USES)


def under_fake_mode(function):
    with FakeTensorMode():
        function(torch.ones(4))


CONTEXTS = {
    "functionalize": lambda f: torch.func.functionalize(f)(torch.ones(4)),
    "vmap": lambda f: torch.vmap(f)(torch.ones(2, 4)),
    "jvp": lambda f: torch.func.jvp(f, (torch.ones(4),), (torch.ones(4),)),
    "fake mode": under_fake_mode,
    "fake tensor": lambda f: f(FakeTensorMode().from_tensor(torch.ones(4))),
    "make_fx": lambda f: make_fx(f)(torch.ones(4)),
    "make_fx before dispatch": lambda f: make_fx(f, pre_dispatch=True)(torch.ones(4)),
    "meta": lambda f: f(torch.ones(4, device="meta")),
    "zero tensor": lambda f: f(torch._efficientzerotensor(4)),
}
# Later versions of PyTorch have no such tracer.
if hasattr(torch.jit, "trace"):
    CONTEXTS["jit.trace"] = lambda f: torch.jit.trace(f, torch.ones(4))


@uses
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("context", CONTEXTS.values(), ids=CONTEXTS)
def test_what_is_not_plain_memory_is_refused_by_name(context, name, use):
    with pytest.raises(TypeError, match=f"^{name} is (being traced|inside torch.func|not a plain)"):
        context(lambda t: use(t[1:]))


def test_a_view_of_freed_storage_is_refused():
    view = torch.ones(4)[1:]
    view.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match=r"^out is not a plain.*no memory"):
        bkma.cumsum(PLAIN, out=view)


@uses
def test_a_dual_is_refused(name, use):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.ones(3), torch.ones(3))
        with pytest.raises(ValueError, match=f"^{name} is a forward-mode dual"):
            use(dual)
        use(forward_ad.unpack_dual(dual).primal)


def test_a_dual_is_refused_as_a_number_too():
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.tensor(1.0), torch.tensor(1.0))
        with pytest.raises(ValueError, match=r"^weights has a tensor that is a forward-mode dual"):
            bkma.correlate1d(PLAIN, [1, dual])
        with pytest.raises(ValueError, match=r"^cval has a tensor that is a forward-mode dual"):
            bkma.correlate1d(PLAIN, [1], cval=dual)


@pytest.mark.parametrize(
    "mode",
    [lambda: FlopCounterMode(display=False), lambda: torch.device("cpu"), torch.inference_mode],
)
def test_modes_that_only_look_on_are_no_obstacle(mode):
    with mode():
        x = torch.nn.Parameter(PLAIN.clone(), requires_grad=False)
        assert bkma.cumsum(x, out=x).tolist() == [1, 3, 6]
        assert bkma.cumsum(torch.ones(0)).tolist() == []


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_compiled_function_runs_the_call_each_time():
    @torch.compile(backend="eager")
    def work(x):
        y = x + 1
        bkma.cumsum(y, out=y)
        return bkma.correlate1d(y, torch.full((1,), 2), np.int64(0), cval=np.float32(1))

    assert work(PLAIN).tolist() == [4, 10, 18]
    assert work(-PLAIN).tolist() == [0, -2, -6]


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
        ),
    ],
)
def test_a_call_that_fails_marks_out_if_it_wrote(device):
    x = torch.ones(3, device=device)
    with pytest.raises(ValueError, match="axis 1"):
        bkma.cumsum(x, 1, out=x)
    assert x._version == 0
    with pytest.raises(np.linalg.LinAlgError):
        bkma.solve_tridiagonal(0, 0, 0, x, out=x)
    assert x._version == 1
