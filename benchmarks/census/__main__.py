"""Measures calls of the Python package that are drawn at random, or charts such a census.

A call's limit is the time that the device needs to move its bytes once, or to do its textbook
arithmetic if that takes longer. Its score is the limit over its own time, so 1 is the aim.
"""

import argparse
import json
import sys
from itertools import cycle
from pathlib import Path

from .report import summarise

DEFAULT_BYTES = {"cuda": 2**30, "cpu": 2**27}
LEAST_BYTES = 1024


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python3 -m benchmarks.census", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for kind, size in DEFAULT_BYTES.items():
        census = commands.add_parser(kind, help="print this device's census as JSON")
        census.add_argument("--seed", type=int, default=1, help="decides which calls are drawn")
        census.add_argument("--draws", type=int, default=200, help="the number of calls")
        census.add_argument("--only", metavar="FAMILY", help="skip the other families' draws")
        census.add_argument("--families", type=int, metavar="N", help="draw from the first N alone")
        census.add_argument("--bytes", type=int, default=size, help="the size of each array")
    chart = commands.add_parser("chart", help="draw the scores of one or more censuses")
    chart.add_argument("files", type=Path, nargs="+", metavar="CENSUS.json")
    chart.add_argument("-o", "--output", type=Path, required=True, metavar="CHART.svg")
    return parser


def take_census(given: argparse.Namespace) -> None:
    # A chart needs neither PyTorch nor bkma, which these import.
    from .families import FAMILIES
    from .timing import Device
    from .trial import run_trial

    if given.bytes < LEAST_BYTES:
        sys.exit(f"--bytes must be at least {LEAST_BYTES}.")
    if given.families is not None and not 1 <= given.families <= len(FAMILIES):
        sys.exit(f"--families must be from 1 to {len(FAMILIES)}.")
    families = FAMILIES[: given.families]
    in_turn = zip(range(given.draws), cycle(families))
    chosen = [(draw, family) for draw, family in in_turn if given.only in (None, family.name)]
    if not chosen:
        names = ", ".join(family.name for family in families)
        sys.exit(f"No draw was selected. The draws take these families in turn: {names}.")

    device = Device(given.command, given.bytes)
    rows = []
    for draw, family in chosen:
        rows.append(run_trial(device, family, given.seed, draw))
        print(json.dumps(rows[-1]), file=sys.stderr)
    conditions = {
        "seed": given.seed,
        "device": device.name(),
        "fp32_gflops": round(device.fp32_flops / 1e9),
        "copy_gb_per_s": round(device.measure_bandwidth() / 1e9),
    }
    census = summarise(rows, conditions)
    print(json.dumps(census))
    if census["wrong"]:
        sys.exit(f"Wrong results: {census['wrong']} of {len(rows)}.")


def main(words: list[str]) -> None:
    given = make_parser().parse_args(words)
    if given.command == "chart":
        from .chart import draw_chart

        draw_chart(given.files, given.output)
    else:
        take_census(given)


if __name__ == "__main__":
    main(sys.argv[1:])
