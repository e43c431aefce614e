"""Runs bkma-mem for its tests. BKMA_MEM names the program, if it is not in build/bin."""

import csv
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ.get("BKMA_MEM", ROOT / "build/bin/bkma-mem")
DEMO = ROOT / "apps/mem/demo"
LHE = DEMO / "tth.lhe.gz"
QUICK = ["--set", "integration.points=64", "--set", "integration.warm_up=0"]
EVENT = """\
0 7 0
1 4  0.5524  0.8482  55.525 0  0 1 0 0 0
2 1 -0.3592 -0.5935  36.759 0 -1 0 0 0 0
3 4  0.9256 -0.9601  47.822 0  0 1 0 0 0
4 4  0.4161 -2.2950 149.234 0  0 0 0 0 0
5 4  0.4751 -3.0018  82.149 0  0 0 0 0 0
6 2 -2.0472  1.2149  18.712 0 -1 0 0 0 0
7 3 -0.9648  1.0949  39.835 0  1 0 0 0 0
8 6  0.0000  0.9848  96.433 0  0 0 0 0 0
"""


def command(arguments, ranks=None):
    launcher = ["mpirun", "--oversubscribe", "-n", ranks] if ranks else []
    launcher += ["--allow-run-as-root"] if ranks and os.geteuid() == 0 else []
    return [str(word) for word in [*launcher, PROGRAM, *arguments]]


def run(*arguments, ranks=None):
    return subprocess.run(command(arguments, ranks), capture_output=True, text=True, timeout=300)


def facts(*arguments, ranks=None):
    done = run(*arguments, "--json", ranks=ranks)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, ranks=None):
    done = run(*arguments, ranks=ranks)
    assert done.returncode == 1 and not done.stdout, done
    return done.stderr


def rows(path="w.csv"):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def weigh(text, *options):
    Path("events").write_bytes(text if isinstance(text, bytes) else text.encode())
    facts("events", "--output", "w.csv", "--overwrite", *options)
    return rows()
