"""Rewrites the tables and the chart of docs/performance.md from the output of `bkma bench --json`.

Usage: python3 -m benchmarks.report GPU.json CPU.json...
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt

from .markdown import DOCS, fill_in, table


@dataclass(frozen=True)
class Row:
    shape: str
    share: float
    extra_memory: float
    schedule: str


@dataclass(frozen=True)
class Run:
    device: str
    copy_gb_per_s: float
    by_work: dict[str, list[Row]]


def read_run(path: Path) -> Run:
    facts = json.loads(path.read_text(encoding="utf-8"))
    by_work: dict[str, list[Row]] = {}
    # A built-in operator's row has no space in its name. `peers.report` publishes those.
    for row in (row for row in facts["rows"] if " " in row["name"]):
        n0, n1, n2 = row["shape"]
        array_bytes = n0 * n1 * n2 * (4 if row["dtype"] == "float32" else 8)
        by_work.setdefault(row["name"].split()[0], []).append(
            Row(
                f"({n0}, {n1}, {n2})",
                row["share_of_copy"],
                row["scratch_bytes"] / array_bytes,
                row["schedule"],
            )
        )
    copies = sorted(row["copy_gb_per_s"] for row in facts["rows"])
    return Run(facts["device_name"], copies[len(copies) // 2], by_work)


def advection_table(run: Run) -> str:
    shares = ["second-array/advect", "group-per-line/advect"]
    contenders = ["**bkma**", "second array", "one group a line"]
    heads = [f"{name}: share of copy" for name in contenders]
    return table(
        ["shape", *heads, "bkma's schedule", "bkma's extra memory"],
        [
            [row.shape, f"**{row.share:.2f}**"]
            + [f"{run.by_work[work][k].share:.2f}" for work in shares]
            + [row.schedule, f"{row.extra_memory:.2%}"]
            for k, row in enumerate(run.by_work["advect"])
        ],
    )


def harder_maps_table(run: Run) -> str:
    def cell(work: str, k: int) -> str:
        ours, baseline = run.by_work[work][k], run.by_work[f"second-array/{work}"][k]
        spilled = f", spills {ours.extra_memory:.0%}" if ours.schedule == "spilled" else ""
        return f"**{ours.share:.2f}** ({baseline.share:.2f}){spilled}"

    works = ["advect-far", "advect-per-point", "no-reach"]
    return table(
        ["shape", *(f"`{work}`" for work in works)],
        [
            [row.shape, *(cell(work, k) for work in works)]
            for k, row in enumerate(run.by_work["advect"])
        ],
    )


def patterns_table(run: Run) -> str:
    return table(
        ["work", "axis 0", "axis 1", "axis 2"],
        [
            [f"`{work}`", *(f"{row.share:.2f}" for row in run.by_work[work])]
            for work in ("cumsum", "tridiagonal", "normalise")
        ],
    )


def section(run: Run) -> str:
    singles = " and ".join(f"{row.share:.2f} on {row.shape}" for row in run.by_work["advect-fp32"])
    parts = [
        f"### {run.device}",
        f"A copy runs at {run.copy_gb_per_s:.0f} GB/s. The first table is of `advect`.",
        advection_table(run),
        f"In FP32, `advect` reaches {singles}. These are the shares of copy of the harder maps, "
        "with the second array's in brackets:",
        harder_maps_table(run),
        "These are the shares of copy of the other patterns:",
        patterns_table(run),
    ]
    return "\n\n".join(parts)


def draw_chart(runs: list[Run]) -> None:
    bars = [
        ("advect", "bkma", "#1b6ca8"),
        ("second-array/advect", "second array", "#e8a33d"),
        ("group-per-line/advect", "one group a line", "#9aa5b1"),
    ]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bkma", "font.size": 9})
    figure, panels = plt.subplots(1, len(runs), figsize=(11, 5.5), layout="constrained")
    for panel, run in zip(panels, runs, strict=True):
        shapes = [row.shape for row in run.by_work["advect"]]
        for place, (work, label, colour) in enumerate(bars):
            heights = [k + 0.27 * (place - 1) for k in range(len(shapes))]
            panel.barh(
                heights, [row.share for row in run.by_work[work]], 0.27, label=label, color=colour
            )
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_yticks(range(len(shapes)), shapes)
        panel.set(title=run.device, xlabel="share of a memory copy", ylim=(len(shapes) - 0.4, -0.6))
        panel.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.suptitle("Degree-5 shift of each line, FP64, in place")
    figure.savefig(DOCS / "performance.svg", metadata={"Date": None})


def main() -> None:
    runs = [read_run(Path(argument)) for argument in sys.argv[1:]]
    if len(runs) < 2:
        sys.exit(__doc__)
    fill_in(DOCS / "performance.md", "measured", "\n\n".join(section(run) for run in runs))
    draw_chart(runs[:2])


if __name__ == "__main__":
    main()
