"""Draws each census's scores, sorted from worst to best."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import PercentFormatter

from .report import PERCENTILES

COLOURS = ("#1b6ca8", "#e8a33d", "#5aa469", "#b0578d", "#9aa5b1")
MARKED = {"tenth": "tenth percentile", "median": "median"}


def draw_chart(files: list[Path], output: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bkma", "font.size": 9})
    # The background is opaque, so that the text can also be read on a dark page.
    figure, panel = plt.subplots(figsize=(8, 4.5), layout="constrained", facecolor="white")
    panel.set_prop_cycle(color=COLOURS)
    ranks = [PERCENTILES[key] for key in MARKED]
    for file in files:
        census = json.loads(file.read_text(encoding="utf-8"))
        scores = sorted(row["score"] for row in census["rows"])
        figures = ", ".join(f"{name} {census[key]:.2f}" for key, name in MARKED.items())
        label = f"{file.stem}: {len(scores)} calls on {census['device']}; {figures}"
        if census["wrong"]:
            label += f"; {census['wrong']} WRONG"
        [curve] = panel.plot(np.linspace(0, 100, len(scores)), scores, label=label)
        panel.plot(ranks, [census[key] for key in MARKED], "o", color=curve.get_color())
    for rank in ranks:
        panel.axvline(rank, color="grey", linewidth=0.8, linestyle=":")
    panel.secondary_xaxis("top").set_ticks(ranks, list(MARKED.values()))
    panel.axhline(1, color="black", linewidth=0.8)
    panel.xaxis.set_major_formatter(PercentFormatter())
    panel.set(xlabel="calls, from worst to best", xlim=(0, 100))
    panel.set(ylabel="score: the limit over the call's time", ylim=(0, None))
    figure.legend(loc="outside lower center", frameon=False)
    figure.savefig(output, metadata={"Date": None})
    plt.close(figure)
