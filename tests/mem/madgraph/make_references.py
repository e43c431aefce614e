"""make_references.py [NAME...] writes references/varied/ from MadGraph's stand-alone Fortran."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import LARGE, SHIPPED, VARIETY, Case
from mg5 import REFERENCES, run_madgraph
from phase_space import Body, points

DRIVER = """\
      program driver
      implicit none
      include 'nexternal.inc'
      include 'coupl.inc'
      double precision p(0:3, nexternal), pmass(nexternal), zero, square
      parameter (zero = 0)
      call setpara('card.dat')
      include 'pmass.inc'
      write (*, *) 'masses', nincoming, pmass
    1 read (*, *, end=2) p
      call smatrix(p, square)
      write (*, *) 'square', square
      goto 1
    2 end
"""


def _build(case: Case, folder: Path) -> Path:
    commands = ["set zerowidth_tchannel False", "set fortran_compiler gfortran --no_save"]
    commands += [f"import model {case.model}", f"generate {case.process}"]
    log = run_madgraph([*commands, "output standalone out --noeps=True"], folder)
    found = list(folder.glob("out/SubProcesses/P*"))
    if len(found) != 1:
        sys.exit(log)
    process = found[0]
    (process / "driver.f").write_text(DRIVER)
    shutil.copy(REFERENCES / "varied_card.dat", process / "card.dat")
    compile_line = "gfortran -w -ffixed-line-length-132 driver.f matrix.f -L../../lib -o driver"
    subprocess.run([*compile_line.split(), "-ldhelas", "-lmodel"], cwd=process, check=True)
    return process


def _ask(process: Path, lines: list[str], label: str) -> list[list[float]]:
    text = "".join(line + "\n" for line in lines)
    answer = subprocess.check_output(["./driver"], cwd=process, input=text, text=True)
    rows = [line.split() for line in answer.splitlines()]
    return [[float(word) for word in row[1:]] for row in rows if row[:1] == [label]]


def write_reference(name: str, case: Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        process = _build(case, Path(folder))
        [[incoming, *masses]] = _ask(process, [], "masses")
        final = case.resonances or [Body(mass) for mass in masses[int(incoming) :]]
        lines = [
            " ".join(repr(float(x)) for momentum in point for x in momentum)
            for point in points(masses[: int(incoming)], final, seed=name)
        ]
        squares = _ask(process, lines, "square")
    (REFERENCES / "varied" / f"{name}.txt").write_text(
        f"# {case.process}, by MadGraph 3.5.7's stand-alone output, in the model {case.model}.\n"
        "# A line is |M|^2, then (E, px, py, pz) of each particle.\n"
        + "".join(f"{square!r} {line}\n" for [square], line in zip(squares, lines, strict=True))
    )


if __name__ == "__main__":
    cases = SHIPPED | VARIETY | LARGE
    for wanted in sys.argv[1:] or cases:
        write_reference(wanted, cases[wanted])
