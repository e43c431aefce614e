"""Judges the OpenCL driver beside NVIDIA's, with programs that others wrote."""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from . import drivers, suites
from .drivers import Command, Driver


def figures(driver: Driver, command: Command) -> dict[str, float]:
    """From lines of `name : value` under headings with a unit."""
    done = driver.run(command)
    found, heading = {}, ""
    for line in map(str.strip, done.stdout.splitlines()):
        if row := re.fullmatch(r"(.+?) *: ([\d.]+)( us)?", line):
            if heading:
                found[f"{row[1]} (us)" if row[3] else f"{heading}: {row[1]}"] = float(row[2])
        elif line.endswith(")") and ":" not in line:
            heading = line
    if done.returncode != 0 or not found:
        raise SystemExit(f"{command[0]} failed on {driver.name}'s driver:\n{done.stdout}")
    return found


def compare_figures(ours: Driver, theirs: Driver, command: Command) -> None:
    mine, others = figures(ours, command), figures(theirs, command)
    print(f"| | {ours.name} | {theirs.name} | ratio |\n|---|---|---|---|")
    for name, other in others.items():
        print(f"| {name} | {mine[name]:.5g} | {other:.5g} | {mine[name] / other:.2f} |")


def compare_outcomes(
    ours: Driver, theirs: Driver, run: Callable[[Driver], suites.Outcomes]
) -> None:
    mine, others = run(ours), run(theirs)
    for driver, outcomes in ((ours, mine), (theirs, others)):
        print(f"{driver.name}: {dict(Counter(outcomes.values()))}")
    wanted = [name for name, outcome in others.items() if outcome == "pass"]
    print(f"Of the {len(wanted)} that NVIDIA passes: {sum(mine[n] == 'pass' for n in wanted)}")
    for name, outcome in mine.items():
        if outcome != "pass" and (outcome, others[name]) != ("skip", "skip"):
            print(f"  {name}: {outcome} (NVIDIA: {others[name]})")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.opencl", description=__doc__)
    parser.add_argument("judges", nargs="+", choices=["speed", "clpeak", "piglit", "clblast"])
    parser.add_argument("--programs", type=Path, default=Path("build-opencl/bin"))
    parser.add_argument("--piglit", type=Path, default=Path("/usr/lib/x86_64-linux-gnu/piglit"))
    parser.add_argument("--logs", type=Path, default=Path("build-opencl/logs"))
    given = parser.parse_args()
    given.logs.mkdir(parents=True, exist_ok=True)
    both = drivers.ours(given.programs.resolve()), drivers.nvidia()
    for driver in both:
        platforms = re.findall(r"Platform #\d+: (.*)", driver.run(["clinfo", "--list"]).stdout)
        if platforms != [f"{driver.name} CUDA"]:
            raise SystemExit(f"clinfo should list {driver.name}'s platform alone: {platforms}")
    for judge in given.judges:
        print(f"\n## {judge}", flush=True)
        if judge == "speed":
            compare_figures(*both, [given.programs / "bkma-opencl-speed"])
        elif judge == "clpeak":
            compare_figures(*both, ["clpeak"])
        elif judge == "piglit":
            compare_outcomes(*both, lambda on: suites.piglit(on, given.piglit, given.logs))
        else:
            compare_outcomes(*both, lambda on: suites.clblast(on, given.logs))


if __name__ == "__main__":
    main()
