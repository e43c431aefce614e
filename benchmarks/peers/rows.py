"""A row: some work, done by bkma and by each peer on the same arrays."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

Work = Callable[[], Any]


@dataclass
class Row:
    work: str
    x: Any
    ours: Work
    # A peer may have several settings; it is credited with its best.
    peers: list[tuple[str, Work]]
    # What bkma's result is checked against, if not the first peer's.
    expected: Work | None = None
    target: str = ""
    # Comes before each of the peers' runs and is not timed, for those that destroy their input.
    reset: Work | None = None
    axis: int = -1


def median_seconds(
    run: Work, on_gpu: bool, reset: Work | None = None, lead_cycles: int = 4_000_000
) -> float:
    def sample(times: int) -> float:
        if reset:
            reset()
        if not on_gpu:
            start = time.perf_counter()
            run()
            return time.perf_counter() - start
        first, last = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        # While the card sleeps, the host gets ahead of it, as it does in a real program.
        torch.cuda._sleep(lead_cycles)
        first.record()
        for _ in range(times):
            run()
        last.record()
        last.synchronize()
        return float(first.elapsed_time(last)) / 1000 / times

    sample(1)
    warm = sample(1)
    times = 4 if warm < 2e-3 and not reset else 1
    return statistics.median(sample(times) for _ in range(7 if warm < 0.1 else 3))


def host_microseconds(run: Work) -> float:
    """What a call costs the host, which the card's time leaves out."""

    def sample() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return 1e6 * statistics.median(sample() for _ in range(200))


def check(row: Row, name: str, found: Any, expected: Any) -> None:
    found, expected = (torch.from_dlpack(each) for each in (found, expected))
    # The peers of 16 bits round after each step. Long sums round many times.
    tolerance = {8: 1e-11, 4: 1e-3, 2: 2e-2}[found.element_size()] * expected.abs().max()
    if found.shape != expected.shape or not (found - expected).abs().max() <= tolerance:
        raise RuntimeError(f"{row.work}: the result of {name} is wrong")


def measure(row: Row) -> dict[str, Any]:
    """Each figure is a share of copy."""
    on_gpu = bool(row.x.is_cuda)
    expected = torch.from_dlpack((row.expected or row.peers[0][1])()).clone()
    check(row, "bkma", row.ours(), expected)
    spare = torch.empty_like(row.x)
    copy = median_seconds(lambda: spare.copy_(row.x), on_gpu)
    ours = copy / median_seconds(row.ours, on_gpu)
    peers: dict[str, float] = {}
    for name, run in row.peers:
        if row.reset:
            row.reset()
            check(row, name, run(), expected)
        peers[name] = max(peers.get(name, 0), copy / median_seconds(run, on_gpu, row.reset))
    hosts = {"bkma": row.ours, row.peers[0][0]: row.peers[0][1]} if on_gpu and copy < 1e-5 else {}
    return {
        "work": row.work,
        "shape": list(row.x.shape),
        "axis": row.axis % row.x.ndim,
        "dtype": str(row.x.dtype).removeprefix("torch."),
        "target": row.target,
        "copy_gb_per_s": 2e-9 * row.x.nbytes / copy,
        "bkma": ours,
        "peers": peers,
        "host_microseconds": {name: host_microseconds(run) for name, run in hosts.items()},
    }
