"""Rewrites the manual's tables from the results of benchmarks.tasks and its host_time."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..markdown import DOCS, fill_in, table

NAMES = {"torch": "torch.compile", "jax": "JAX", "triton": "Triton", "numba": "Numba"}


def speed_table(results: dict[str, Any]) -> str:
    peers = [tool for tool in NAMES if tool in results["rows"][0]["seconds"]]
    rows = []
    for row in results["rows"]:
        seconds, lines = row["seconds"], row["lines_of_code"]
        times = [f"{1e3 * seconds[tool]:.3g} ({lines[tool]})" for tool in ("bkma", *peers)]
        others = [seconds["copy"], seconds["C++"], min(seconds[tool] for tool in peers)]
        shares = [f"{each / seconds['bkma']:.2f}" for each in others]
        rows.append([f"{row['task']}, {row['axis']}", *times, *shares])
    tools = [f"{name}, ms" for name in ("bkma", *map(NAMES.__getitem__, peers))]
    ratios = ["share of copy", "speed over bkma in C++", "speed over the best peer"]
    return table([results["device"], *tools, *ratios], rows)


def host_table(on_card: list[dict[str, Any]], on_cpu: list[dict[str, Any]]) -> str:
    units = {"first": (1, ".1f"), "cached": (1e3, ".0f"), "repeated": (1e6, ".0f")}
    rows = [
        [
            card["task"],
            *(
                format(scale * row[name], form)
                for row in (card, cpu)
                for name, (scale, form) in units.items()
            ),
        ]
        for card, cpu in zip(on_card, on_cpu, strict=True)
    ]
    columns = ["first call, s", "first call with a filled cache, ms", "repeated call, µs"]
    return table(
        ["task", *(f"{device}: {each}" for device in ("GPU", "CPU") for each in columns)], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m benchmarks.tasks.report", description=__doc__)
    for name in "gpu", "cpu", "gpu_host", "cpu_host":
        parser.add_argument(name, type=lambda path: json.loads(Path(path).read_text()))
    given = parser.parse_args()
    page = DOCS / "performance.md"
    fill_in(page, "tasks", f"{speed_table(given.gpu)}\n\n{speed_table(given.cpu)}")
    fill_in(page, "host time of tasks", host_table(given.gpu_host, given.cpu_host))


if __name__ == "__main__":
    main()
