"""What was measured on each machine, as the files in results/ hold it."""

import json
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Run:
    """One build on one machine."""

    machine: str
    preset: str
    shapes: list[str]
    # By the row's name without its shape, such as "second-array/advect", and then by shape.
    gb_per_s: dict[str, dict[str, float]]
    copy_gb_per_s: float
    # The most that bkma took on any shape, as a share of the array.
    extra_memory: float
    # By model and task, the share of this build's copy along each axis.
    versions: dict[str, dict[str, list[float]]]

    def save(self) -> None:
        FOLDER.mkdir(exist_ok=True)
        name = "".join(c if c.isalnum() else "-" for c in f"{self.machine}-{self.preset}".lower())
        (FOLDER / f"{name}.json").write_text(json.dumps(vars(self)) + "\n", encoding="utf-8")


Machines = dict[str, dict[str, Run]]


def load_all() -> Machines:
    """By machine, and then by preset."""
    machines: Machines = {}
    for path in sorted(FOLDER.glob("*.json")):
        run = Run(**json.loads(path.read_text(encoding="utf-8")))
        machines.setdefault(run.machine, {})[run.preset] = run
    return machines
