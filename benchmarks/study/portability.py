"""Pennycook, Sewall and Lee's performance portability: the harmonic mean of efficiency."""

from dataclasses import dataclass
from statistics import harmonic_mean

from .results import Machines, Run


@dataclass(frozen=True)
class Program:
    name: str
    row: str
    # On each machine it uses the first of these that was measured there.
    presets: tuple[str, ...]


PROGRAMS = (
    Program("bkma", "advect", ("cuda", "hip", "cpu")),
    Program("bkma, OpenMP alone (clang)", "advect", ("omp-clang", "cpu")),
    Program("bkma, OpenMP alone (GCC)", "advect", ("omp-gcc", "cpu")),
    Program("bkma, SYCL alone", "advect", ("sycl-acpp", "sycl-dpcpp")),
    Program("OpenMP, second array (clang)", "second-array/advect", ("omp-clang", "cpu")),
    Program("OpenMP, second array (GCC)", "second-array/advect", ("omp-gcc", "cpu")),
    Program("SYCL basic range", "second-array/advect", ("sycl-acpp", "sycl-dpcpp")),
    Program("SYCL nd-range", "group-per-line/advect", ("sycl-acpp", "sycl-dpcpp")),
    Program("SYCL hierarchical", "hierarchical/advect", ("sycl-acpp", "sycl-dpcpp")),
    Program("SYCL scoped", "scoped/advect", ("sycl-acpp",)),
    Program("Kokkos teams", "teams/advect", ("kokkos",)),
    Program("CUDA, one group a line", "group-per-line/advect", ("cuda",)),
)


def best_copy(machine: dict[str, Run]) -> float:
    """A build's own copy may be slow: a SYCL run time may use one thread of a CPU for it."""
    return max(run.copy_gb_per_s for run in machine.values())


def shares_of_best_copy(run: Run, row: str, machine: dict[str, Run]) -> list[float]:
    """On each shape, or 0 where the row cannot run."""
    rates = run.gb_per_s.get(row, {})
    return [rates.get(shape, 0) / best_copy(machine) for shape in run.shapes]


def efficiencies(program: Program, machine: dict[str, Run]) -> list[float]:
    """On each shape: the share of copy up to 1, or 0 where the program does not run."""
    for preset in program.presets:
        if preset in machine:
            shares = shares_of_best_copy(machine[preset], program.row, machine)
            return [min(share, 1) for share in shares]
    return [0.0 for _ in next(iter(machine.values())).shapes]


def portability(program: Program, machines: Machines) -> list[float]:
    """On each shape."""
    by_machine = [efficiencies(program, machine) for machine in machines.values()]
    return [harmonic_mean(one_shape) for one_shape in zip(*by_machine, strict=True)]
