"""Prints what the six tasks cost the host: at first, from the disk cache, and when repeated."""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import time

import torch

from ..peers.host_time import microseconds
from . import with_bkma
from .mathematics import TASKS


def arrays_for(task: str, shape: tuple[int, ...], device: str) -> list[torch.Tensor]:
    return [
        torch.rand(shape, device=device) + 3 * (k == 2) for k in range(4 if task == "thomas" else 1)
    ]


def first_call(task: str, device: str, columns: int) -> float:
    """The first of any call of bkma in this process, until its work is done."""
    wait = torch.cuda.synchronize if device == "cuda" else tuple
    (work,) = with_bkma.prepare(task, *arrays_for(task, (256 // columns, 1024, columns), device))
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def first_calls(task: str, device: str, columns: int) -> list[float]:
    """In two new processes, of which the first has an empty cache."""
    command = [sys.executable, "-m", __spec__.name, device, "--once", task, str(columns)]
    with tempfile.TemporaryDirectory() as cache:
        run = functools.partial(
            subprocess.check_output, command, env=os.environ | {"BKMA_CACHE": cache}
        )
        return [float(run()) for _ in range(2)]


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m benchmarks.tasks.host_time", description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    parser.add_argument("--once", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.once:
        print(first_call(given.once[0], given.device, int(given.once[1])))
        return
    # On the CPU the host also does the work, so there is almost none.
    works = {
        task: with_bkma.prepare(task, *arrays_for(task, (1, 16, 1), given.device))[0]
        for task in TASKS
    }
    repeated = microseconds(works, given.device == "cuda", 30)
    rows = []
    for k, task in enumerate(TASKS):
        cold, cached = first_calls(task, given.device, 256 if k % 2 else 1)
        rows.append(
            {"task": task, "first": cold, "cached": cached, "repeated": repeated[task] / 1e6}
        )
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
