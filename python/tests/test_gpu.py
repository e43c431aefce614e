"""Streams, graphs and memory on a CUDA device."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor

import bkma
import numpy as np
import pytest
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def test_work_is_ordered_on_pytorchs_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        x, sums = torch.empty(64, 4096, device="cuda"), []
        for k in range(1000):
            torch.cuda._sleep(100_000)
            x.fill_(k % 7)
            sums.append(bkma.correlate1d(x, [1, 2, 1], out=x).sum())
        assert torch.stack(sums).tolist() == [4 * (k % 7) * x.numel() for k in range(1000)]


def test_work_is_ordered_on_cupys_stream():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        x, sums = cupy.empty((4096, 4096)), []
        for k in range(200):
            x.fill(k)
            sums.append(bkma.correlate1d(x, [1, 2, 1], out=x).sum())
        assert cupy.stack(sums).tolist() == [4 * k * x.size for k in range(200)]


@pytest.mark.parametrize("on_side_stream", ["cupy", "torch", "cupy and torch"])
def test_any_mix_of_frameworks_and_streams_is_ordered(on_side_stream):
    cupy = pytest.importorskip("cupy")
    sleep_in_cupy = cupy.RawKernel(
        """extern "C" __global__ void sleep_a_while() {
          for (long long start = clock64(); clock64() - start < 40000000;) {}
        }""",
        "sleep_a_while",
    )
    zeros = {
        "torch": lambda n: torch.zeros(n, device="cuda"),
        "cupy": lambda n: cupy.zeros(n, "f4"),
    }
    sleep = {
        "torch": lambda: torch.cuda._sleep(40_000_000),
        "cupy": lambda: sleep_in_cupy((1,), (1,), ()),
    }
    with contextlib.ExitStack() as streams:
        if "cupy" in on_side_stream:
            streams.enter_context(cupy.cuda.Stream(non_blocking=True))
        if "torch" in on_side_stream:
            streams.enter_context(torch.cuda.stream(torch.cuda.Stream()))
        for *kinds, busy in itertools.product(zeros, zeros, [*zeros, None], zeros):
            x, weights = zeros[kinds[0]](64), zeros[kinds[1]](1)
            out = zeros[kinds[2]](64) if kinds[2] else None
            torch.cuda.synchronize()
            # One framework's stream is still busy, with its writes to come, when the call is made.
            sleep[busy]()
            x += 2
            weights += 3
            if out is not None:
                out += 100
            result = bkma.correlate1d(x, weights, out=out)
            # Nor may the call see what either framework writes after it.
            x += 1
            weights += 1
            assert result.tolist() == [6] * 64, (kinds, busy)


def test_cupys_managed_memory_and_integer_weights_serve():
    cupy = pytest.importorskip("cupy")
    x = cupy.ndarray(4, "f4", cupy.cuda.malloc_managed(16))
    x.fill(2)
    assert bkma.correlate1d(x, cupy.asarray([1, 2]), out=x).tolist() == [6] * 4


def test_a_captured_call_replayed_three_times_equals_three_calls():
    def work(x):
        bkma.correlate1d(x, [0.25, 0.5, 0.25], out=x)
        bkma.conv1d(x, np.full((4, 4, 3), 0.1), padding=1, out=x)
        bkma.shift(x, 0.3, out=x)
        bkma.solve_tridiagonal(1, 4, 1, x, check=False, out=x)
        bkma.sosfilt([[1, 0.5, 0, 1, -0.5, 0]], x, out=x)

    x = torch.rand(3, 4, 100_000, device="cuda", generator=torch.Generator("cuda").manual_seed(0))
    expected = x.clone()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work(x)
    for _ in range(3):
        graph.replay()
        work(expected)
    assert torch.equal(x, expected)


def test_an_unchecked_solve_does_not_block():
    x = torch.rand(100, 100, device="cuda")
    for diag in (4, x + 4):
        bkma.solve_tridiagonal(1, diag, 1, x, check=False)
        torch.cuda._sleep(2_000_000_000)
        bkma.solve_tridiagonal(1, diag, 1, x, check=False, out=x)
        assert not torch.cuda.current_stream().query()
        torch.cuda.synchronize()


def test_arrays_on_two_devices_are_refused():
    here, there = torch.ones(4), torch.ones(4, device="cuda")
    with pytest.raises(ValueError, match="out is on the CPU"):
        bkma.cumsum(there, out=here)
    with pytest.raises(ValueError, match="weights is on CUDA device 0"):
        bkma.correlate1d(here, there)
    with pytest.raises(ValueError, match="a is on the CPU"):
        bkma.linear_recurrence(torch.ones(2**21), torch.ones(2**21, device="cuda"))


def test_a_broken_bound_on_the_device_is_reported_by_a_later_call():
    x = torch.rand(2, 50, device="cuda")
    bkma.shift(x, torch.full((2, 1), 9.0, device="cuda"), max_shift=1)
    torch.cuda.synchronize()
    with pytest.raises(ValueError, match="max_shift"):
        bkma.cumsum(x)


def test_a_broken_bound_is_reported_to_the_thread_that_broke_it():
    x = torch.ones(2, 50, device="cuda")
    bkma.shift(x, torch.full((2, 1), 9.0, device="cuda"), max_shift=1)
    torch.cuda.synchronize()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(lambda: bkma.cumsum(x)[0, -1].item()).result() == 50
    with pytest.raises(ValueError, match="in an earlier one"):
        bkma.cumsum(x)


def test_sums_pass_two_to_the_32_elements():
    if torch.cuda.mem_get_info()[0] < 20e9:
        pytest.skip("needs 18 GB")
    fills = 1.0 + torch.arange(270000 * 4, device="cuda").reshape(270000, 4, 1) % 7
    x = fills.repeat(1, 1, 4096)
    assert torch.equal(bkma.cumsum(x, out=x)[..., -1:], 4096 * fills)


def test_a_traced_call_keeps_its_own_numbers_and_its_streams_order():
    with torch.cuda.stream(torch.cuda.Stream()):
        x, sums = torch.empty(64, 4096, device="cuda"), []
        for k in range(300):
            torch.cuda._sleep(100_000)
            x.fill_(1)
            sums.append(bkma.map(lambda u: u[1] * (k % 7), x, out=x).sum())
        assert torch.stack(sums).tolist() == [(k % 7) * x.numel() for k in range(300)]


def test_a_graph_captures_a_traced_call_even_as_it_compiles():
    x = torch.ones(8, 100, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        bkma.map(lambda u, gains: u[-1] * gains + 0.125, x, [2.0] * 100, out=x)
    for expected in 2.125, 4.375:
        graph.replay()
        assert (x == expected).all()


def test_an_offset_past_its_reach_is_reported_by_a_later_call():
    x, offsets = torch.ones(4, 50, device="cuda"), torch.full((4, 50), 9, device="cuda")
    bkma.map(lambda u, k: u[k], x, offsets, reach=2)
    torch.cuda.synchronize()
    with pytest.raises(ValueError, match="reach"):
        bkma.cumsum(x)
