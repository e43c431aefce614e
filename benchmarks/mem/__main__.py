"""bkma-mem's physics and speed: a scan of the Higgs mass, the ROC areas, and the rate."""

import argparse
import csv
import json
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

HYPOTHESES = ["tth", "ttz_tautau", "ttz_ll", "tt_fake"]
MASSES = [115, 120, 125, 130, 135]
# Far enough apart for their counts to fix the slope.
NORM_MASSES = [105, 115, 125, 135, 145]
ONLY_TTH = ["--set", "branching.z_to_leptons=0", "--set", "fake_leptons.rate=0"]


class Study:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def run(self, output: str, *arguments: object) -> Any:
        words = [self.program, *arguments, "-o", self.folder / output, "--overwrite", "--json"]
        done = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)

    def column(self, table: str, name: str) -> np.ndarray:
        with (self.folder / table).open() as file:
            return np.array([float(row[name] or 0) for row in csv.DictReader(file)])

    def generate(self, name: str, events: int, mass: int = 125, seed: int = 1) -> float:
        """Returns the cross section of such events."""
        options = ["--events", events, "--seed", seed, "--set", f"masses.higgs={mass}"]
        found = self.run(f"{name}_{mass}_{seed}.lhco", "generate", name, *options)
        return float(found["selected_cross_section_pb"])

    def scan(self, events: Sequence[object], log_norms: np.ndarray) -> dict[str, float]:
        weights = []
        for mass in MASSES:
            self.run("scan.csv", *events, *ONLY_TTH, "--set", f"masses.higgs={mass}")
            weights.append(self.column("scan.csv", "weight_tth"))
        table = np.array(weights)
        usable = (table > 0).all(axis=0)
        each = np.log(table[:, usable]) - log_norms[:, None]
        bend, slope, _ = np.polyfit(np.array(MASSES) - 125, each, 2)
        shift = -slope.sum() / (2 * bend.sum())
        # From the events' own scatter, which holds even where the model does not.
        error = np.linalg.norm(slope + 2 * bend * shift) / abs(2 * bend.sum())
        left_out = (table > 0).any(axis=0).sum() - usable.sum()
        return {
            "mass": 125 + shift,
            "error": error,
            "events": int(usable.sum()),
            "left_out": int(left_out),
        }

    def separate(self, norms: dict[str, float]) -> dict[str, Any]:
        speeds = {
            name: self.run(f"{name}.csv", self.folder / f"{name}_125_1.lhco") for name in norms
        }
        areas = self.run("roc.svg", "plot", *(self.folder / f"{name}.csv" for name in norms))
        # If the weights are on one scale, the ratio is the chance that an event is ttH.
        expected = sum(
            norm * self.column(f"{name}.csv", "likelihood_ratio").mean()
            for name, norm in norms.items()
        )
        weights, errors = (self.column("tth.csv", f"{part}_tth") for part in ("weight", "error"))
        return {
            "roc": areas["backgrounds"],
            "tth_by_the_ratio_over_true_tth": expected / norms["tth"],
            "median_relative_error": np.median(errors[weights > 0] / weights[weights > 0]),
            "speed": speeds["tth"],
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.mem", description=__doc__)
    parser.add_argument("folder", type=Path, help="for the samples, their weights and roc.svg")
    parser.add_argument("--program", type=Path, default=Path("build/bin/bkma-mem"))
    parser.add_argument("--events", type=int, default=2000, help="in each sample")
    parser.add_argument("--lhe", type=Path, help="also scan this parton-level ttH sample")
    options = parser.parse_args()
    study = Study(options.program, options.folder)
    with ThreadPoolExecutor() as pool:
        scanned = pool.map(lambda mass: study.generate("tth", 20000, mass, mass), NORM_MASSES)
        sampled = pool.map(lambda name: study.generate(name, options.events), HYPOTHESES)
    log_norms = np.polyval(np.polyfit(NORM_MASSES, np.log(list(scanned)), 2), MASSES)
    found = study.separate(dict(zip(HYPOTHESES, sampled, strict=True)))
    found["scan"] = study.scan([options.folder / "tth_125_1.lhco"], log_norms)
    if options.lhe:
        found["scan_of_lhe"] = study.scan([options.lhe, "--smear", 1], log_norms)
    print(json.dumps(found, indent=2))


main()
