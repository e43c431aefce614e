"""Runs a program on one OpenCL driver."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Driver:
    name: str
    launcher: Command

    def run(self, command: Command, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["timeout", "600", *self.launcher, *command],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )


def ours(programs: Path) -> Driver:
    return Driver("bkma", [programs / "bkma-opencl", "run", "--"])


def nvidia() -> Driver:
    """Alone under either loader, by the variables that `bkma-opencl run` uses."""
    library = "libnvidia-opencl.so.1"
    return Driver("NVIDIA", ["env", f"OCL_ICD_VENDORS={library}", f"OCL_ICD_FILENAMES={library}"])
