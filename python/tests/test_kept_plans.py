"""A call that a kept plan serves cannot be told from one that plans for itself."""

import gc
import inspect
import pickle
import typing
import weakref

import bkma
import numpy as np
import pytest
import scipy.signal
import torch
from bkma import _array_kinds, _native
from support import cases, host
from test_tensors import CONTEXTS, COPY
from torch.autograd import forward_ad

OPERATORS = [each for each in vars(bkma).values() if hasattr(each, "_plans")]
SOS = scipy.signal.butter(4, 0.2, output="sos")
SHARP_SOS = scipy.signal.butter(4, 0.001, output="sos")
MOST_PLANS = 128
on_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(autouse=True)
def no_plans():
    bkma.clear_plans()


@pytest.fixture
def draw(place):
    """Makes random arrays. They live to the test's end, so that each has an address of its own."""
    random, drawn = np.random.default_rng(0), []

    def make(*shape, dtype=np.float32, middle=0):
        drawn.append(place.put((middle + random.uniform(-1, 1, shape)).astype(dtype)))
        return drawn[-1]

    return make


def hits():
    return sum(operator._plans.hits for operator in OPERATORS)


def appearance(result):
    """Everything about a result that a caller can see, with the values as bits."""
    if isinstance(result, tuple):
        return [appearance(each) for each in result]
    strides = result.stride() if isinstance(result, torch.Tensor) else result.strides
    return type(result), result.dtype, result.shape, strides, host(result).tobytes()


def agrees(operator, *args, **kwargs):
    """Compares a call with one that plans for itself. Returns whether a kept plan served it."""
    out = kwargs.get("out")
    saved = None if out is None else (out.clone() if isinstance(out, torch.Tensor) else out.copy())
    expected = appearance(operator.__wrapped__(*args, **kwargs))
    if out is not None:
        out[...] = saved
    before = hits()
    found = operator(*args, **kwargs)
    assert out is None or (found[0] if isinstance(found, tuple) else found) is out
    assert appearance(found) == expected
    return hits() > before


def refusal(operator, *args, **kwargs):
    with pytest.raises((TypeError, ValueError)) as raised:
        operator(*args, **kwargs)
    return type(raised.value), str(raised.value)


def refuses_alike(operator, *args, **kwargs):
    return refusal(operator, *args, **kwargs) == refusal(operator.__wrapped__, *args, **kwargs)


# Each gives an operator and its arguments, for an `x` of shape (3, 4, 50).
CALLS = {
    "correlate1d": lambda x, draw: (bkma.correlate1d, x, draw(5)),
    "correlate1d by a list": lambda x, draw: (bkma.correlate1d, x, [1, 2.5, 1], 1),
    "convolve1d by FP16": lambda x, draw: (bkma.convolve1d, x, draw(4, dtype=np.float16), 0),
    "conv1d": lambda x, draw: (bkma.conv1d, x, draw(4, 4, 3), draw(4), 1, "same"),
    "conv1d depthwise": lambda x, draw: (bkma.conv1d, x, draw(4, 1, 3), None, (1,), [1], 1, 4),
    "shift": lambda x, draw: (bkma.shift, x, draw(3, 4, 1)),
    "shift far": lambda x, draw: (bkma.shift, x, draw(3, 1, 1, dtype=float, middle=100)),
    "shift by a number": lambda x, draw: (bkma.shift, x, np.float32(0.3), np.int64(1)),
    "spline_filter1d": lambda x, draw: (bkma.spline_filter1d, x, 5),
    "shared solve": lambda x, draw: (bkma.solve_tridiagonal, draw(50), 4, draw(50), x),
    "solve": lambda x, draw: (bkma.solve_tridiagonal, 1, draw(3, 4, 50, middle=4), draw(50), x),
    "pivoted solve": lambda x, draw: (bkma.solve_tridiagonal, 1, draw(3, 4, 50), draw(50), x),
    "cumsum": lambda x, draw: (bkma.cumsum, x),
    "linear_recurrence": lambda x, draw: (bkma.linear_recurrence, draw(3, 4, 50), x),
    "sosfilt": lambda x, draw: (bkma.sosfilt, SOS, x),
    "sosfilt with states": lambda x, draw: (bkma.sosfilt, SOS, x, -1, draw(2, 3, 4, 2)),
    "sharp sosfilt with states": lambda x, draw: (bkma.sosfilt, SHARP_SOS, x, 1, draw(2, 3, 2, 50)),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("out", ["new", "x", "another"])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_kept_plan_serves_other_arrays(draw, call, out, dtype):
    served = []
    for _ in range(3):
        x = draw(3, 4, 50, dtype=dtype)
        outs = {"new": None, "x": x, "another": draw(3, 4, 50, dtype=dtype)}
        served.append(agrees(*call(x, draw), out=outs[out]))
    assert served == [False, True, True]


def test_arrays_of_any_layout_get_the_right_plan(place):
    served = 0
    for random, values, axis in cases(30):
        for seed in random.integers(3, size=6):
            layouts = np.random.default_rng(seed)
            x = place.scatter(layouts, random.permuted(values))
            out = [x, place.scatter(layouts, values), None][seed]
            weights = place.scatter(layouts, random.random(3))
            served += agrees(bkma.correlate1d, x, weights, axis, out=out)
            served += agrees(bkma.cumsum, x, axis, out=out)
    assert served > 100


def test_a_layer_keeps_the_layout_of_its_input(draw):
    for _ in range(2):
        channels_last = agrees(bkma.conv1d, draw(2, 30, 4).swapaxes(1, 2), draw(6, 4, 3))
        channels_first = agrees(bkma.conv1d, draw(2, 4, 30), draw(6, 4, 3))
        x = draw(2, 4, 30)
        shorter_in_place = agrees(bkma.conv1d, x, draw(4, 4, 3), out=x[..., :28])
    assert channels_last and channels_first and shorter_in_place


@pytest.mark.parametrize("held_as", ["list", "host array", "host tensor", "array beside x"])
def test_coefficients_may_change_between_calls(place, draw, held_as):
    hold = {
        "list": np.ndarray.tolist,
        "host array": np.array,
        "host tensor": torch.tensor,
        "array beside x": place.put,
    }[held_as]
    x, states = draw(3, 50), draw(2, 3, 2)
    weights, sos, factors = hold(np.ones(3)), hold(SOS), hold(np.full(1, 0.5))
    for turn in range(6):
        weights[2] = turn % 3
        sos[:] = hold([SOS, SHARP_SOS, SOS[::-1].copy()][turn % 3])
        factors[0] = [0.5, 1, -0.99][turn % 3]
        served = [
            agrees(bkma.correlate1d, x, weights),
            agrees(bkma.sosfilt, sos, x, zi=states),
            agrees(bkma.linear_recurrence, factors, x),
            agrees(bkma.shift, x, factors, method="lagrange"),
        ]
    assert all(served)


def test_coefficients_that_were_converted_are_read_again(place, draw):
    x, weights = draw(50), place.put([1, 2, 3])
    for turn in range(3):
        weights[0] = turn
        assert not agrees(bkma.correlate1d, x, weights)


def test_coefficients_that_the_call_overwrites_are_not_mistaken_for_the_new_values():
    x = np.array([[0.5, 0, 0, 1, 0, 0]])
    bkma.sosfilt(x, x, out=x)
    assert refuses_alike(bkma.sosfilt, x, x, out=x)


def test_every_option_is_told_apart(draw):
    x, weights = draw(8, 8), draw(3)
    variants = [
        *({"axis": axis} for axis in (0, 1, False, np.int64(0), np.int64(1))),
        *({"mode": mode} for mode in ("mirror", "wrap", "nearest")),
        *(
            {"mode": "constant", "cval": value}
            for value in (0.0, -0.0, 1, 1.5, np.nan, np.int32(2))
        ),
        *({"origin": origin} for origin in (-1, 1)),
    ]
    for repeated in (False, True):
        for operator in (bkma.correlate1d, bkma.convolve1d):
            assert {agrees(operator, x, weights, **each) for each in variants} == {repeated}
    assert refuses_alike(bkma.correlate1d, x, weights, axis=1.0)
    assert refuses_alike(bkma.correlate1d, x, weights, axis=2**64)


def test_an_option_that_can_change_is_read_at_each_call(draw):
    x, axis = draw(8, 8), np.array(0)
    for turn in range(4):
        axis[...] = turn % 2
        x[0, 0] = turn
        assert not agrees(bkma.cumsum, x, axis)
        assert not agrees(bkma.correlate1d, x, [1, 1, 1], mode="constant", cval=x[0, 0, ...])


def test_arguments_bind_as_in_any_function(draw):
    x = draw(8, 8)
    for _ in range(2):
        served = agrees(bkma.cumsum, x=x, axis=0, **{"".join(["re", "verse"]): True})
    assert served
    assert refuses_alike(bkma.cumsum, x, 0, True)
    assert refuses_alike(bkma.cumsum, x, x=x, axis=0, reverse=True)
    assert refuses_alike(bkma.cumsum, x=x, axis=0, backwards=True)
    assert refuses_alike(bkma.cumsum, axis=0)


def test_element_types_of_one_size_are_told_apart():
    for _ in range(2):
        for dtype in (torch.float16, torch.bfloat16):
            served = agrees(bkma.cumsum, torch.arange(9).to(dtype))
        agrees(bkma.cumsum, np.ones(9))
    assert served
    assert bkma.cumsum(torch.ones(9, dtype=torch.int16))[-1] == 9
    assert bkma.cumsum(np.full(9, 1j, "c8"))[-1] == 9j
    for dtype in ("i8", ">f8"):
        assert bkma.cumsum(np.ones(9, dtype))[-1] == 9


def test_each_alignment_gets_its_own_plan(draw):
    memory = draw(5000)
    for repeated in (False, True):
        for start in range(4):
            x = memory[start + 4 * repeated :][:4096].reshape(64, 64)
            assert agrees(bkma.correlate1d, x, [1, 2, 1], 0) == repeated
    agrees(bkma.cumsum, np.ones(3))
    misaligned = np.zeros(25, np.uint8)[1:].view(np.float64)
    misaligned[:] = 1
    assert bkma.cumsum(misaligned).tolist() == [1, 2, 3]


def test_arrays_that_share_memory_get_their_own_plans(draw):
    memory, band, other_band = draw(200), draw(50), draw(50)
    for repeated in (False, True):
        x = memory[100 * repeated :][:50]
        served = [
            agrees(bkma.solve_tridiagonal, band, 4, band, x),
            agrees(bkma.solve_tridiagonal, band, 4, other_band, x),
            agrees(bkma.linear_recurrence, x, x),
            agrees(bkma.linear_recurrence, band, x),
            agrees(bkma.linear_recurrence, band, x, out=x),
            agrees(bkma.linear_recurrence, band, x, out=other_band),
            agrees(
                bkma.cumsum, memory[4 * repeated :][:100:2], out=memory[4 * repeated :][1:101:2]
            ),
        ]
        assert set(served) == {repeated}
    before = host(memory).copy()
    assert refuses_alike(bkma.linear_recurrence, band, memory[:50], out=memory[4:54])
    assert refuses_alike(bkma.linear_recurrence, memory[:50], band, out=memory[:50])
    np.testing.assert_array_equal(host(memory), before)


def test_values_are_checked_at_each_call(place):
    x, diag, sos = place.put(np.ones((2, 9))), place.put(np.ones((2, 9))), SOS.copy()
    bkma.solve_tridiagonal(0, diag, 0, x)
    bkma.sosfilt(sos, x)
    diag[1, 4], sos[0, 3] = 0, 2
    before = hits()
    assert refuses_alike(bkma.solve_tridiagonal, 0, diag, 0, x)
    assert hits() == before + 1
    assert refuses_alike(bkma.sosfilt, sos, x)
    diag[1, 4] = 2
    assert agrees(bkma.solve_tridiagonal, 0, diag, 0, x)


def test_a_bound_on_shifts_is_checked_before_any_write():
    x, by = np.arange(9.0), np.zeros(1)
    bkma.shift(x, by, max_shift=1, out=x)
    by[0], before = 1.5, x.copy()
    assert refuses_alike(bkma.shift, x, by, max_shift=1, out=x)
    np.testing.assert_array_equal(x, before)


def test_numpy_arrays_that_are_refused_stay_so():
    x = np.ones(4)
    bkma.cumsum(x, out=x)
    bkma.cumsum(x)
    assert refuses_alike(bkma.cumsum, np.ma.masked_array(x))
    x.flags.writeable = False
    assert refuses_alike(bkma.cumsum, x, out=x)


def forget_array_kinds():
    _array_kinds.kind_of.cache_clear()
    _array_kinds._torch_kind.cache_clear()


@pytest.fixture(params=["by the best means", "by attributes"])
def tensor_reader(request, monkeypatch):
    """Older versions of PyTorch do not have DLPack's C exchange API."""
    if request.param == "by attributes":
        monkeypatch.setattr(torch.Tensor, "__dlpack_c_exchange_api__", None, raising=False)
    forget_array_kinds()
    yield
    forget_array_kinds()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("context", CONTEXTS.values(), ids=CONTEXTS)
def test_a_kept_plan_hides_no_call_from_a_transform(tensor_reader, context):
    for use in (lambda t: bkma.cpp.map(COPY, t), lambda t: bkma.cpp.map(COPY, t, out=t)):
        use(torch.ones(4))
        with pytest.raises(TypeError, match=r"^x is (being traced|inside torch.func|not a plain)"):
            context(use)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tensors_that_are_refused_stay_so(tensor_reader):
    assert [agrees(bkma.cumsum, torch.rand(8)[4:]) for _ in range(2)] == [False, True]
    freed = torch.ones(8)[4:]
    freed.untyped_storage().resize_(0)
    plain = torch.ones(4)
    for tensor in (
        freed,
        plain._neg_view(),
        plain.to_sparse(),
        plain[None].to_sparse_csr(),
        torch.nested.nested_tensor([plain]),
    ):
        assert refuses_alike(bkma.cumsum, tensor)


def test_a_kept_plan_drops_no_gradient(tensor_reader):
    plain = torch.ones(4)
    bkma.cumsum(plain)
    assert bkma.cumsum(torch.nn.Parameter(plain)).requires_grad
    with forward_ad.dual_level():
        dual = bkma.cumsum(forward_ad.make_dual(plain, plain))
        assert forward_ad.unpack_dual(dual).tangent.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_layers_parameters_are_served(tensor_reader, mode):
    layer = torch.nn.Conv1d(2, 3, 3)
    with mode(), torch.device("cpu"):
        for _ in range(2):
            served = agrees(bkma.conv1d, torch.rand(2, 9), layer.weight, layer.bias)
        assert served
        assert not bkma.conv1d(torch.rand(2, 9), layer.weight, layer.bias).requires_grad
    assert bkma.conv1d(torch.rand(2, 9), layer.weight, layer.bias).requires_grad


def test_a_write_does_not_reach_a_lazy_clone(tensor_reader):
    x = torch.ones(4)
    bkma.cumsum(x, out=x)
    clone = x._lazy_clone()
    bkma.cumsum(x, out=x)
    assert (x.tolist(), clone.tolist()) == ([1, 3, 6, 10], [1, 2, 3, 4])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=on_gpu)])
def test_each_write_raises_the_version(tensor_reader, device):
    x, diag, before = torch.ones(3, device=device), torch.ones(3, device=device), hits()
    for _ in range(2):
        bkma.solve_tridiagonal(0, diag, 0, x, out=x)
    with pytest.raises(np.linalg.LinAlgError):
        bkma.solve_tridiagonal(0, diag * 0, 0, x, out=x)
    assert (x._version, diag._version, hits()) == (3, 0, before + 2)


def test_the_least_recently_used_plan_goes_first(draw):
    x = draw(20)
    for turn in range(2 * MOST_PLANS):
        assert not agrees(bkma.correlate1d, x, [turn, 1])
        assert agrees(bkma.cumsum, x) == (turn > 0)
    assert _native.count_plans() == MOST_PLANS
    assert agrees(bkma.correlate1d, x, [MOST_PLANS + 1, 1])
    assert not agrees(bkma.correlate1d, x, [MOST_PLANS, 1])
    bkma.clear_plans()
    assert _native.count_plans() == 0
    assert not agrees(bkma.cumsum, x)


def test_a_plan_with_much_memory_is_not_kept(draw):
    bkma.solve_tridiagonal(1, draw(2**19, dtype=float, middle=4), 1, draw(2**19))
    bkma.correlate1d(draw(9), [1.0] * 10_000)
    assert _native.count_plans() == 0


def test_a_long_grid_is_planned_once_if_the_lines_are_many(draw):
    grid, x, at = np.arange(20_000.0), draw(40, 20_000), draw(40, 20_000, middle=9)
    served = []
    for last in 20_000, 20_000, 20_001:
        grid[-1] = last
        before = bkma.interpolate._plans.hits
        bkma.interpolate(grid, x, at, out=x)
        served.append(bkma.interpolate._plans.hits > before)
    assert served == [False, True, False]


def test_no_array_is_kept(place):
    arrays = [place.put(np.ones(shape)) for shape in [(2, 9), (2, 2, 2), (2, 9)]]
    for out in (None, None, arrays[2], arrays[2]):
        arrays += bkma.sosfilt(SOS, arrays[0], zi=arrays[1], out=out)
    references = [weakref.ref(array) for array in arrays]
    gc.disable()
    try:
        del arrays, out
        assert [each() for each in references] == [None] * len(references)
    finally:
        gc.enable()
    assert _native.count_plans() == 2


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_compiled_function_runs_each_operator_on_its_own_arrays():
    def work(x, weights):
        y = bkma.cumsum(bkma.correlate1d(x + 1, weights))
        return bkma.convolve1d(y, weights, out=y) * 2

    compiled = torch.compile(work, backend="eager")
    for _ in range(3):
        x, weights = torch.rand(9), torch.rand(3)
        assert torch.equal(compiled(x, weights), work(x, weights))


@pytest.mark.parametrize("operator", OPERATORS)
def test_an_operator_is_a_plain_function(operator):
    assert inspect.isfunction(operator)
    assert pickle.loads(pickle.dumps(operator)) is operator
    assert "out" in typing.get_type_hints(operator)


@on_gpu
def test_two_frameworks_on_a_card_keep_no_plan():
    cupy = pytest.importorskip("cupy")
    for _ in range(2):
        assert not agrees(bkma.correlate1d, torch.rand(9, device="cuda"), cupy.ones(3, "f4"))
