"""Measures the presets on this machine, then rewrites docs/study.md from all the results."""

import argparse

from .measure import build, measure
from .report import write_report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.study", description=__doc__)
    parser.add_argument(
        "presets", nargs="*", help="CMake presets; with none, only the page changes"
    )
    parser.add_argument("--machine", help="the name of the GPU or CPU, for the tables")
    parser.add_argument("--cpu", action="store_true", help="measure the CPU, and not the GPU")
    parser.add_argument("--built", action="store_true", help="use build-PRESET/ as it is")
    options = parser.parse_args()
    if options.presets and not options.machine:
        parser.error("--machine is needed to measure")
    for preset in options.presets:
        if not options.built:
            build(preset)
        measure(options.machine, preset, on_gpu=not options.cpu).save()
    write_report()


main()
