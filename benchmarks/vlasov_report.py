"""Rewrites the measured part of docs/vlasov.md from the lines that bkma-vlasov-step prints.

Usage: python3 -m benchmarks.vlasov_report STEPS.jsonl
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

from .markdown import DOCS, fill_in, table

Run = dict[str, Any]

# What the model assumes. None of it is measured.
POINTS = 512
GPUS_A_MACHINE = 8
BYTES_A_SECOND_INSIDE = 300e9
BYTES_A_SECOND_BETWEEN = 40e9
SECONDS_A_MESSAGE = 2e-6


def on_one_gpu(runs: list[Run]) -> str:
    parts = ["step", "x", "y", "vx", "vy", "field"]
    rows = [
        [
            run["device_name"],
            f"{run['points']}^4, {run['interpolation']}",
            f"{1e3 * run['seconds']['step']:.1f}",
            *(f"{run['seconds'][part] / run['seconds']['copy']:.2f}" for part in parts),
            f"{run['device_bytes'] / run['share_bytes']:.3f}",
        ]
        for run in runs
    ]
    return (
        "**One GPU.** A step and its parts are in copies of the distribution. Memory is what the "
        "program allocates, over the distribution's size.\n\n"
        + table(["device", "case", "ms a step", *parts, "memory"], rows)
    )


def on_cpu_ranks(runs: list[Run]) -> str:
    alone = runs[0]["seconds"]["step"] * runs[0]["ranks"]
    rows = [
        [
            str(run["ranks"]),
            f"{1e3 * run['seconds']['step']:.0f}",
            f"{alone / run['seconds']['step']:.1f}",
            f"{run['seconds']['layouts'] / run['seconds']['step']:.0%}",
            f"{run['device_bytes'] / run['share_bytes']:.2f}",
            f"{run['share_bytes'] / 1e6:.0f}",
            f"{run['peak_host_bytes'] / 1e6:.0f}",
        ]
        for run in runs
    ]
    header = [
        "ranks",
        "ms a step",
        "speed-up",
        "in the switches",
        "memory",
        "share, MB",
        "resident, MB",
    ]
    return (
        f"**CPU ranks** of one thread each, on {runs[0]['points']}^4. Memory is what a rank "
        "allocates, over its share. The peak resident set adds the program and MPI.\n\n"
        + table(header, rows)
    )


def modelled_seconds(run: Run, gpus: int) -> tuple[float, float]:
    """On the GPU, and on the network."""
    share = 8 * POINTS**4 / gpus
    # Each of the two switches packs and unpacks.
    on_gpu = (run["seconds"]["step"] + 4 * run["seconds"]["copy"]) * share / run["share_bytes"]
    buffer = max(min(share / 4, gpus * 2**17), min(share / 64, 2**28))
    messages = math.ceil(share / buffer) * (gpus - 1)
    inside = (GPUS_A_MACHINE - 1) / BYTES_A_SECOND_INSIDE
    between = (gpus - GPUS_A_MACHINE) / BYTES_A_SECOND_BETWEEN
    switch = share / gpus * max(inside, between) + messages * SECONDS_A_MESSAGE
    moments = 40 * POINTS**2 / BYTES_A_SECOND_BETWEEN
    return on_gpu, 2 * switch + moments


def model(run: Run) -> str:
    rows = []
    for gpus in (8, 16, 64, 256, 1024):
        on_gpu, on_network = modelled_seconds(run, gpus)
        step = on_gpu + on_network
        rows.append([str(gpus), f"{1e3 * step:.0f}", f"{on_network / step:.0%}"])
    return (
        f"**A model, not a measurement,** of {POINTS}^4 on many GPUs. It scales the first row "
        f"above, and adds four copies for packing. It assumes GPU-aware MPI, {GPUS_A_MACHINE} GPUs "
        f"to a machine, {BYTES_A_SECOND_INSIDE / 1e9:.0f} GB/s from each GPU within it and "
        f"{BYTES_A_SECOND_BETWEEN / 1e9:.0f} GB/s beyond it, {1e6 * SECONDS_A_MESSAGE:.0f} µs a "
        "message, and no contention.\n\n" + table(["GPUs", "ms a step", "on the network"], rows)
    )


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    runs = [json.loads(line) for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
    cpu = [run for run in runs if run["device_name"].startswith("CPU")]
    gpu = [run for run in runs if run not in cpu]
    sections = [on_one_gpu(gpu), on_cpu_ranks(cpu), model(gpu[0])]
    fill_in(DOCS / "vlasov.md", "measured", "\n\n".join(sections))


if __name__ == "__main__":
    main()
