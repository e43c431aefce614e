"""Rewrites the built-in operators' tables and chart in docs/performance.md.

Usage: python3 -m benchmarks.peers.report GPU.json CPU.json...
"""

import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

from ..markdown import DOCS, fill_in, table

DTYPES = {"float64": "FP64", "float32": "FP32", "bfloat16": "BF16"}


@dataclass(frozen=True)
class Case:
    """Some work on one array. Each share has an entry for each axis."""

    work: str
    array: str
    axes: list[int]
    ours: list[float]
    peers: dict[str, list[float]]

    def best_peer(self) -> list[float]:
        return [max(shares) for shares in zip(*self.peers.values(), strict=True)]


def cases_of(run: dict[str, Any]) -> list[Case]:
    by_case: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in run["rows"]:
        array = f"{DTYPES[row['dtype']]} ({', '.join(map(str, row['shape']))})"
        by_case.setdefault((row["work"], array), []).append(row)
    return [
        Case(
            work,
            array,
            [row["axis"] for row in rows],
            [row["bkma"] for row in rows],
            {name: [row["peers"][name] for row in rows] for name in rows[0]["peers"]},
        )
        for (work, array), rows in by_case.items()
    ]


def figures(shares: list[float]) -> str:
    return ", ".join(f"{share:.2f}" if share >= 0.1 else f"{share:.2g}" for share in shares)


def section(run: dict[str, Any]) -> str:
    rows = [
        [
            case.work,
            case.array,
            ", ".join(map(str, case.axes)),
            f"**{figures(case.ours)}**",
            "; ".join(f"{name} {figures(shares)}" for name, shares in case.peers.items()),
            ", ".join(f"{a / b:.1f}" for a, b in zip(case.ours, case.best_peer(), strict=True)),
        ]
        for case in cases_of(run)
    ]
    header = ["work", "array", "axes", "**bkma**: share of copy", "peers: share of copy"]
    header += ["bkma's speed over the best peer's"]
    parts = [f"### {run['device_name']}", table(header, rows)]
    for row in run["rows"]:
        if costs := row["host_microseconds"]:
            each = " and ".join(f"{cost:.0f} µs for {name}" for name, cost in costs.items())
            parts.append(f"On {tuple(row['shape'])} a call also costs the host {each}.")
    return "\n\n".join(parts)


def draw_chart(run: dict[str, Any]) -> None:
    cases = cases_of(run)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bkma", "font.size": 9})
    figure, panel = plt.subplots(figsize=(10, 0.28 * len(cases) + 1), layout="constrained")
    for offset, label, colour, shares in [
        (-0.2, "bkma", "#1b6ca8", [case.ours for case in cases]),
        (0.2, "the best peer", "#e8a33d", [case.best_peer() for case in cases]),
    ]:
        places = [k + offset for k in range(len(cases))]
        panel.barh(places, [statistics.mean(s) for s in shares], 0.4, label=label, color=colour)
    panel.axvline(1, color="black", linewidth=0.8)
    panel.set_yticks(range(len(cases)), [f"{case.work}, {case.array}" for case in cases])
    panel.set(
        title=run["device_name"],
        xlabel="share of a memory copy, mean over the axes",
        ylim=(len(cases) - 0.4, -0.6),
    )
    panel.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(DOCS / "operators.svg", metadata={"Date": None})


def main() -> None:
    runs = [json.loads(Path(argument).read_text(encoding="utf-8")) for argument in sys.argv[1:]]
    if not runs:
        sys.exit(__doc__)
    fill_in(DOCS / "performance.md", "operators", "\n\n".join(section(run) for run in runs))
    draw_chart(runs[0])


if __name__ == "__main__":
    main()
