"""Builds a preset, and runs its benchmarks."""

import csv
import json
import math
import statistics
import subprocess
from pathlib import Path

from .results import Run

ROOT = Path(__file__).parents[2]


def build(preset: str) -> None:
    for arguments in (
        ["--preset", preset, "-DBKMA_BUILD_BENCHMARKS=ON", "-DBKMA_BUILD_CLI=ON"],
        ["--build", "--preset", preset, "--parallel", "--target", "bkma_cli", "bkma-versions"],
    ):
        subprocess.run(["cmake", *arguments], cwd=ROOT, check=True)


def output_of(preset: str, program: str, *arguments: str) -> str:
    command = [str(ROOT / f"build-{preset}" / "bin" / program), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def measure_kokkos(machine: str, installed: Path, shapes: list[str]) -> Run:
    """On the default execution space of the Kokkos that is installed there."""
    source, folder = Path(__file__).parent / "kokkos", ROOT / "build-kokkos"
    options = [f"-DKokkos_ROOT={installed}", "-DCMAKE_BUILD_TYPE=Release"]
    subprocess.run(["cmake", "-S", source, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return kokkos_run(machine, shapes, output_of("kokkos", "teams", *shapes))


def kokkos_run(machine: str, shapes: list[str], output: str) -> Run:
    rows = list(csv.reader(output.splitlines()))
    rates = {shape: round(float(rate), 2) for shape, rate, _ in rows}
    copy = round(statistics.median(float(row[2]) for row in rows), 2)
    return Run(machine, "kokkos", shapes, {"teams/advect": rates}, copy, 0, {})


def measure(machine: str, preset: str, on_gpu: bool) -> Run:
    device = "gpu" if on_gpu else ("sycl:cpu" if preset.startswith("sycl") else "cpu")
    filters = ["advect ", "copy-kernel"] if on_gpu else ["advect "]
    bench = output_of(preset, "bkma", "bench", "--device", device, "--json", "--filter", *filters)
    rows = json.loads(bench)["rows"]
    gb_per_s: dict[str, dict[str, float]] = {}
    for row in rows:
        name, shape = row["name"].split()
        gb_per_s.setdefault(name, {})[shape] = round(row["gb_per_s"], 2)
    ours = [row for row in rows if row["name"].startswith("advect ")]
    copies = [row["copy_gb_per_s"] for row in rows]

    versions: dict[str, dict[str, list[float]]] = {}
    if on_gpu:
        lines = output_of(preset, "bkma-versions", device).splitlines()
        for model, task, _, share in csv.reader(lines):
            versions.setdefault(model, {}).setdefault(task, []).append(round(float(share), 3))
    return Run(
        machine,
        preset,
        list(gb_per_s["advect"]),
        gb_per_s,
        round(statistics.median(copies), 2),
        round(max(row["scratch_bytes"] / (8 * math.prod(row["shape"])) for row in ours), 5),
        versions,
    )
