"""Kept plans with CUDA's streams and graphs, and with errors that a stream reports late."""

import bkma
import pytest
import torch
from bkma import _native
from test_kept_plans import SOS, agrees, hits, no_plans, on_gpu  # noqa: F401


@on_gpu
def test_a_kept_plan_runs_on_the_current_stream():
    x, weights = torch.empty(64, 4096, device="cuda"), torch.ones(1, 1, 1, device="cuda")
    before = hits()
    for stream in [torch.cuda.default_stream(), torch.cuda.Stream(), torch.cuda.Stream()] * 2:
        with torch.cuda.stream(stream):
            for value in (1, 2):
                torch.cuda._sleep(20_000_000)
                x.fill_(value)
                assert bkma.conv1d(x[:, None], weights).min() == value
    assert hits() > before + 3


@on_gpu
def test_a_plan_with_memory_is_kept_only_for_the_default_stream():
    x = torch.rand(4, 50, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # The plan owns a copy of weights that are on the host.
        assert [agrees(bkma.correlate1d, x, [1.0] * 40) for _ in range(2)] == [False, False]


@on_gpu
def test_a_graph_owes_nothing_to_kept_plans():
    def work(x):
        bkma.cumsum(x, out=x)
        bkma.sosfilt(SOS, x, out=x)

    x, stream = torch.rand(4, 50, device="cuda"), torch.cuda.Stream()
    expected, graph = x.clone(), torch.cuda.CUDAGraph()
    work(expected)
    with torch.cuda.stream(stream):
        work(torch.ones_like(x))
    before = hits()
    with torch.cuda.graph(graph, stream=stream):
        work(x)
        bkma.clear_plans()
    assert (hits(), _native.count_plans()) == (before, 0)
    graph.replay()
    assert torch.equal(x, expected)


@on_gpu
def test_a_kept_plan_reports_an_earlier_broken_bound():
    x, by = torch.rand(2, 50, device="cuda"), torch.zeros(2, 1, device="cuda")
    bkma.cumsum(x, out=x)
    bkma.shift(x, by, max_shift=1)
    before = hits()
    bkma.shift(x, by + 9, max_shift=1)
    torch.cuda.synchronize()
    with pytest.raises(ValueError, match="did not run, because in an earlier one"):
        bkma.cumsum(x, out=x)
    assert (hits(), x._version) == (before + 2, 1)
