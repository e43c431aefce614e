"""The charts of docs/study.md."""

from statistics import median

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from ..markdown import DOCS
from .portability import PROGRAMS, portability, shares_of_best_copy
from .productivity import TASKS
from .results import Machines

COLOURS = ("#1b6ca8", "#e8a33d", "#9aa5b1", "#5aa469", "#b0578d")
CONSTRUCTS = {
    "advect": "bkma's SYCL back end",
    "second-array/advect": "basic range",
    "group-per-line/advect": "nd-range",
    "hierarchical/advect": "hierarchical",
    "scoped/advect": "scoped",
}

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bkma", "font.size": 9})
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})


def shape_label(shape: str) -> str:
    return f"({shape.replace('x', ', ')})"


def save(figure: Figure, name: str) -> None:
    figure.savefig(DOCS / f"{name}.svg", metadata={"Date": None})


def draw_constructs(machines: Machines) -> None:
    with_sycl = {name: runs for name, runs in machines.items() if "sycl-acpp" in runs}
    figure, grid = plt.subplots(
        1, len(with_sycl), figsize=(13, 8), layout="constrained", squeeze=False
    )
    for panel, (name, runs) in zip(grid[0], with_sycl.items(), strict=True):
        run = runs["sycl-acpp"]
        for place, (row, label) in enumerate(CONSTRUCTS.items()):
            shares = shares_of_best_copy(run, row, runs)
            heights = [k + 0.17 * (place - 2) for k in range(len(shares))]
            panel.barh(heights, shares, 0.17, label=label, color=COLOURS[place])
            for height, share in zip(heights, shares, strict=True):
                if share == 0:
                    panel.text(0.01, height, "cannot run", va="center", size=6, c=COLOURS[place])
        panel.set_yticks(range(len(run.shapes)), [shape_label(shape) for shape in run.shapes])
        panel.set(title=name, xlabel="share of a memory copy", ylim=(len(run.shapes) - 0.5, -0.5))
    figure.legend(
        *grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    save(figure, "constructs")


def draw_portability(machines: Machines) -> None:
    figure, panel = plt.subplots(figsize=(8, 4), layout="constrained")
    for place, program in enumerate(PROGRAMS):
        by_shape = portability(program, machines)
        colour = COLOURS[0 if program.row == "advect" else 1]
        panel.barh(place, median(by_shape), 0.6, color=colour)
        panel.plot(by_shape, [place] * len(by_shape), "|", color="black", clip_on=False)
    panel.set_yticks(range(len(PROGRAMS)), [program.name for program in PROGRAMS])
    panel.set(xlabel="performance portability: the median (bar) and each shape", xlim=(0, 1))
    panel.invert_yaxis()
    save(figure, "portability")


def draw_productivity(machine: str, models: dict[str, list[tuple[int, list[float]]]]) -> None:
    """Takes each model's tokens, and shares along each axis, for each task."""
    figure, panels = plt.subplots(1, len(TASKS), figsize=(10, 3.4), layout="constrained")
    for k, (panel, task) in enumerate(zip(panels, TASKS, strict=True)):
        for colour, (model, by_task) in zip(COLOURS, models.items(), strict=False):
            tokens, shares = by_task[k]
            panel.plot([tokens] * len(shares), shares, "o-", color=colour, label=model)
        panel.set(title=task, xlabel="tokens written", xlim=(0, None), ylim=(0, 1.05))
    panels[0].set_ylabel(f"share of copy on each axis, {machine}")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    save(figure, "productivity")
