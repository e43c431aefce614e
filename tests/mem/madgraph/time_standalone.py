"""time_standalone.py NAME... prints the speed of MadGraph's stand-alone C++ on one core."""

import subprocess
import sys
import tempfile
from pathlib import Path

from cases import SHIPPED
from mg5 import REFERENCES, ROOT, run_madgraph

# Timed as benchmarks/matrix_elements.cpp times one core: the best of five, by CPU time.
DRIVER = """
#include "CPPProcess.h"
#include "reference_points.hpp"
#include <ctime>
#include <iostream>

int main(int, char** arguments) {
  CPPProcess process;
  process.initProc(arguments[1]);
  const reference_points points(arguments[2], process.nexternal);
  std::vector<double> momenta = points.momenta(), results(points.size());
  std::vector<double*> rows(process.nexternal);
  double best = 0;
  for (int sample = 0; sample < 5; ++sample) {
    const std::clock_t start = std::clock();
    double count = 0;
    for (; std::clock() - start < CLOCKS_PER_SEC / 5; count += results.size()) {
      for (std::size_t i = 0; i < results.size(); ++i) {
        for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = &momenta[4 * (i * rows.size() + k)];
        process.setMomenta(rows);
        process.sigmaKin();
        results[i] = process.getMatrixElements()[0];
      }
    }
    best = std::max(best, count * CLOCKS_PER_SEC / (std::clock() - start));
  }
  std::cout << best << " a second, off by " << points.worst_error(results) << '\\n';
}
"""


def time_process(name: str, folder: Path) -> str:
    run_madgraph([f"generate {SHIPPED[name].process}", "output standalone_cpp out"], folder)
    [process] = folder.glob("out/SubProcesses/P*")
    (folder / "driver.cpp").write_text(DRIVER)
    sources = [folder / "driver.cpp", process / "CPPProcess.cc"]
    sources += [path for path in folder.glob("out/src/*.cc") if path.stem != "rambo"]
    # Without the last flag, every complex product would check for NaN.
    flags = ["-std=c++20", "-w", "-O3", "-fcx-fortran-rules"]
    flags += [f"-I{path}" for path in (process, folder / "out/src", ROOT / "tests/mem")]
    subprocess.run(["c++", *flags, *sources, "-o", "driver"], cwd=folder, check=True)
    files = [REFERENCES / "varied_card.dat", REFERENCES / "varied" / f"{name}.txt"]
    return subprocess.check_output([folder / "driver", *files], text=True).splitlines()[-1]


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{wanted}: {time_process(wanted, Path(scratch))}", flush=True)
