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
    parts = {
        "step": "whole step, copies",
        "x": "shift along x",
        "y": "shift along y",
        "v": "shifts along vx and vy",
        "field": "moments and field",
    }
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
        "**One GPU.** The unit of a step and of its parts is the time to copy the distribution "
        "once. Memory is what the program allocates, over the distribution's size.\n\n"
        + table(["device", "case", "ms a step", *parts.values(), "memory"], rows)
    )


def on_cpu_ranks(runs: list[Run]) -> str:
    """A run on one rank has all the threads, and is what the others are compared with."""
    threaded = {run["interpolation"]: run["seconds"]["step"] for run in runs if run["ranks"] == 1}
    rows = [
        [
            run["interpolation"],
            f"{run['ranks']}, as {run['process_grid']}" if run["ranks"] > 1 else "1",
            run["device_name"].split("(")[1].split()[0],
            f"{1e3 * run['seconds']['step']:.0f}",
            f"{threaded[run['interpolation']] / run['seconds']['step']:.2f}",
            f"{run['bytes_sent_per_step'] / run['share_bytes']:.2f}",
            f"{run['device_bytes'] / run['share_bytes']:.2f}",
            f"{run['share_bytes'] / 1e6:.0f}",
            f"{run['peak_host_bytes'] / 1e6:.0f}",
        ]
        for run in runs
    ]
    header = ["interpolation", "ranks", "threads each", "ms a step", "speed over one rank's"]
    header += ["sent a step, shares", "allocated, shares", "a share, MB", "peak resident, MB"]
    return (
        f"**CPU ranks** on {runs[0]['points']}^4. A *share* is the distribution's size over the "
        "number of ranks. The last four columns are for each rank. The peak resident memory "
        "includes the program and MPI.\n\n" + table(header, rows)
    )


def values_sent_for_a_line(counted: Run) -> float:
    """From a run that splits both axes of velocity, with a neighbour on each side."""
    ranks = [int(each) for each in counted["process_grid"].strip("()").split(",")]
    return float(counted["bytes_sent_per_step"] / counted["share_bytes"]) * float(
        counted["points"] / (ranks[2] + ranks[3])
    )


def modelled_seconds(run: Run, values_sent: float, along_each: int) -> tuple[float, float]:
    """On the GPU and on the network, with so many GPUs along each axis of velocity."""
    share = 8 * POINTS**4 / along_each**2
    sent = values_sent * along_each / POINTS
    batches = max(16 * along_each, math.ceil(share / 2**28))
    splines = run["interpolation"] == "spline"
    # A map's block is copied between its halos. A spline's two sweeps are a pipeline, and the
    # second writes there.
    passes = 3 * (1 + 2 * (along_each - 1) / batches) if splines else 2
    parts = run["seconds"]
    for_each_axis = passes * parts["x"] + 2 * sent * parts["copy"]
    on_gpu = (parts["step"] - parts["v"] + 2 * for_each_axis) * share / run["share_bytes"]
    along_vy = BYTES_A_SECOND_INSIDE if along_each <= GPUS_A_MACHINE else BYTES_A_SECOND_BETWEEN
    halos = sent * share * (1 / along_vy + 1 / BYTES_A_SECOND_BETWEEN)
    messages = 2 * batches * (4 if splines else 2)
    densities = 16 * POINTS**2 / BYTES_A_SECOND_BETWEEN
    return on_gpu, halos + messages * SECONDS_A_MESSAGE + densities


def model(gpu: list[Run], cpu: list[Run]) -> str:
    rows = []
    for run in gpu:
        alike = [each for each in cpu if each["interpolation"] == run["interpolation"]]
        values_sent = values_sent_for_a_line(max(alike, key=lambda each: each["ranks"]))
        for along_each in (4, 8, 16, 32):
            on_gpu, on_network = modelled_seconds(run, values_sent, along_each)
            step = on_gpu + on_network
            cells = [str(along_each**2), f"{1e3 * step:.0f}", f"{on_network / step:.0%}"]
            rows.append([run["interpolation"], *cells])
    return (
        f"**A model, not a measurement,** of {POINTS}^4 on many GPUs, with vx and vy split alike. "
        "It scales the first table, and the bytes that were counted for the second. Each pass "
        "along a split axis takes as long as that along x: two for Lagrange and three for a "
        f"spline. It assumes GPU-aware MPI, {GPUS_A_MACHINE} GPUs to a machine, "
        f"{BYTES_A_SECOND_INSIDE / 1e9:.0f} GB/s from each GPU within it and "
        f"{BYTES_A_SECOND_BETWEEN / 1e9:.0f} GB/s beyond it, {1e6 * SECONDS_A_MESSAGE:.0f} µs a "
        "message, and no contention. It also counts on no overlap of messages with work.\n\n"
        + table(["interpolation", "GPUs", "ms a step", "time on the network"], rows)
    )


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    runs = [json.loads(line) for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
    cpu = [run for run in runs if run["device_name"].startswith("CPU")]
    gpu = [run for run in runs if run not in cpu]
    sections = [on_one_gpu(gpu), on_cpu_ranks(cpu), model(gpu, cpu)]
    fill_in(DOCS / "vlasov.md", "measured", "\n\n".join(sections))


if __name__ == "__main__":
    main()
