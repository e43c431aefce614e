"""Runs bkma-vlasov and compares its files. BKMA_VLASOV names the program, if it is not in
build/bin, and BKMA_MPIEXEC its launcher, if that is not Open MPI's."""

import json
import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np

HERE = Path(__file__).parent
PROGRAM = os.environ.get("BKMA_VLASOV", HERE.parents[1] / "build/bin/bkma-vlasov")
OPEN_MPI = ["mpirun", "--oversubscribe", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
LAUNCHER = os.environ.get("BKMA_MPIEXEC", "").split() or OPEN_MPI
# No size divides by 2, 3 or 4 ranks, and the wave is far from linear.
SMALL = {
    1: ["two-stream", "--grid", "23,65", "--amplitude", "0.05"],
    2: ["landau", "--dims", "2", "--grid", "7,5,19,17", "--amplitude", "0.05"],
}


ALL_PHYSICS = """
dims: 2
grid: [7, 5, 19, 17]
amplitude: 0.3
dt: 0.2
magnetic_field: 0.7
collision_rate: 0.3
species:
  - {name: Ions, mass: 4, charge: 1, grid: [13, 16], amplitude: 0.1, collision_rate: 2}
external_field:
  - {amplitude: [6, 1], mode: [1, -2], frequency: 1.3, ramp: 2}
"""


def command(arguments, ranks=None):
    launcher = [*LAUNCHER, "-n", ranks] if ranks else []
    return [str(word) for word in [*launcher, PROGRAM, *arguments]]


def run(*arguments, ranks=None, **how):
    return subprocess.run(
        command(arguments, ranks), capture_output=True, text=True, timeout=120, **how
    )


def facts(*arguments, ranks=None):
    done = run(*arguments, "--json", ranks=ranks)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, **how):
    done = run(*arguments, **how)
    assert done.returncode == 1 and not done.stdout, done
    return done.stderr


def arrays(path):
    with h5py.File(path) as file:
        return {name: file[name][...] for name in file}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def scale_of(variables, name):
    """By symmetry some variables hold only rounding, and are measured against their kind."""
    kinds = {"mode_real": "mode_imag", "E._modes_.*": "mode_imag", "momentum_.|min_f": "mass"}
    kind = next((kind for names, kind in kinds.items() if re.fullmatch(names, name)), name)
    return max(np.abs(variables[kind]).max(), np.abs(variables[name]).max())


def assert_same(one, other, share=0):
    one, other = arrays(one), arrays(other)
    assert one.keys() == other.keys()
    for name in one:
        assert np.abs(one[name] - other[name]).max() <= share * scale_of(one, name), name
