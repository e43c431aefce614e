"""Times six tasks, written in Python for bkma and for its peers, and prints the results as JSON.

With BKMA_TASKS_LIBRARY set to libbkma-tasks.so, it also times them written in C++.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..peers.rows import Work
from . import with_bkma
from .counting import lines_of_code
from .mathematics import INIT, MAPS, TASKS, function_of

LENGTH = 1024
CHECKED_LINES = 3
SAMPLES = 7
# A card is given this many calls for each sample, so that the host's time for one does not count.
CALLS_ON_A_CARD = 8
TOOLS = ("bkma", "C++", "torch", "jax", "triton", "numba")


def expected_for(task: str, x: Any, *matrix: Any) -> Any:
    """In FP64, for lines that run along the first axis."""
    fn = function_of(task)
    if task in MAPS:
        padded = np.pad(x, ((2, 2), (0, 0)), "wrap" if MAPS[task] == "wrap" else "edge")
        return fn(*(padded[k : k + LENGTH] for k in range(5)))
    way, states = -1 if task == "returns" else 1, []
    state = (0.0, 0.0) if matrix else INIT
    for point in list(zip(x, *matrix, strict=True))[::way]:
        states.append(state := fn(*state, *point))
    y = np.array([each[0] for each in states[::way]])
    for i in reversed(range(LENGTH - 1) if matrix else []):
        y[i] -= states[i][1] * y[i + 1]
    return y


def sampled(array: Any) -> Any:
    """Some lines, from the first to the last."""
    array = torch.from_dlpack(array)
    slabs, columns = (torch.linspace(0, array.shape[k] - 1, CHECKED_LINES).long() for k in (0, 2))
    return array[slabs, :, columns].T.double().cpu().numpy()


def seconds_of_one_sample(work: Work, on_gpu: bool) -> float:
    def wait_for(result: Any) -> None:
        getattr(result, "block_until_ready", torch.cuda.synchronize if on_gpu else tuple)()

    calls = CALLS_ON_A_CARD if on_gpu else 1
    wait_for(work())
    start = time.perf_counter()
    for _ in range(calls):
        result = work()
    wait_for(result)
    return (time.perf_counter() - start) / calls


def preparer(tool: str) -> Callable[..., list[Work]]:
    if tool == "C++":
        return with_bkma.prepare_in_cpp
    return importlib.import_module(f".with_{tool}", __package__).prepare  # type: ignore[no-any-return]


def measure(task: str, shape: tuple[int, ...], device: str, tools: list[str]) -> dict[str, Any]:
    random = torch.Generator(device).manual_seed(0)
    lows = [-0.5, 0, 3, -1] if task == "thomas" else [-0.5]
    arrays = [torch.rand(shape, generator=random, device=device) + low for low in lows]
    expected = expected_for(task, *map(sampled, arrays))
    copy = torch.empty_like(arrays[0])
    ways: list[tuple[str, Work]] = [("copy", lambda: copy.copy_(arrays[0]))]
    for tool in tools:
        for work in preparer(tool)(task, *arrays):
            np.testing.assert_allclose(sampled(work()), expected, atol=1e-4, err_msg=tool)
            ways.append((tool, work))
    # The ways take turns, so that a change in the machine's speed meets them all.
    turns = [
        [seconds_of_one_sample(work, device == "cuda") for _, work in ways] for _ in range(SAMPLES)
    ]
    seconds: dict[str, float] = {}
    for (tool, _), samples in zip(ways, zip(*turns, strict=True), strict=True):
        seconds[tool] = min(seconds.get(tool, np.inf), statistics.median(samples))
    lines = {tool: lines_of_code(tool, task, device == "cuda") for tool in tools if tool != "C++"}
    return {"task": task, "shape": shape, "seconds": seconds, "lines_of_code": lines}


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m benchmarks.tasks", description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    parser.add_argument("--tools", nargs="+", choices=TOOLS)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--axes", nargs="+", choices=["contiguous", "strided"])
    parser.add_argument("--slabs", type=int, help="of 2^20 points; 128 on a card, and 32 on a CPU")
    given = parser.parse_args()
    on_gpu = given.device == "cuda"
    # Otherwise JAX takes most of the card, or puts its arrays there.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_PLATFORMS"] = given.device
    absent = {"C++": "BKMA_TASKS_LIBRARY" not in os.environ, "triton": not on_gpu}
    tools = given.tools or [tool for tool in TOOLS if not absent.get(tool)]
    slabs = given.slabs or (128 if on_gpu else 32)
    shapes = {"contiguous": (slabs * 1024, LENGTH, 1), "strided": (slabs, LENGTH, 1024)}
    rows = []
    for task in given.tasks:
        for axis in given.axes or shapes:
            rows.append({"axis": axis, **measure(task, shapes[axis], given.device, tools)})
            times = (f"{tool} {1e3 * each:.3f}" for tool, each in rows[-1]["seconds"].items())
            print(f"{task}, {axis}, in ms:", ", ".join(times), file=sys.stderr)
    name = torch.cuda.get_device_name() if on_gpu else f"{torch.get_num_threads()} CPU cores"
    print(json.dumps({"device": name, "rows": rows}))


if __name__ == "__main__":
    main()
