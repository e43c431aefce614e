"""Measures the presets on this machine, then rewrites docs/study.md from all the results."""

import argparse
from pathlib import Path

from .measure import build, measure, measure_kokkos
from .report import write_report
from .results import load_all


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.study", description=__doc__)
    parser.add_argument(
        "presets", nargs="*", help="CMake presets; with none, only the page changes"
    )
    parser.add_argument("--machine", help="the name of the GPU or CPU, for the tables")
    parser.add_argument("--cpu", action="store_true", help="measure the CPU, and not the GPU")
    parser.add_argument("--built", action="store_true", help="use build-PRESET/ as it is")
    parser.add_argument(
        "--kokkos", type=Path, help="also measure the Kokkos that is installed here"
    )
    options = parser.parse_args()
    if (options.presets or options.kokkos) and not options.machine:
        parser.error("--machine is needed to measure")
    for preset in options.presets:
        if not options.built:
            build(preset)
        measure(options.machine, preset, on_gpu=not options.cpu).save()
    if options.kokkos:
        runs = load_all().get(options.machine)
        if not runs:
            parser.error("Kokkos takes its shapes from a preset, so measure one on this machine")
        measure_kokkos(options.machine, options.kokkos, next(iter(runs.values())).shapes).save()
    write_report()


main()
