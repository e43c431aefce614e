"""Runs the MadGraph that scripts/install_madgraph.sh put in the folder $BKMA_MADGRAPH."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[3]
REFERENCES = ROOT / "tests/mem/references"


def run_madgraph(commands: list[str], folder: Path, past_errors: bool = False) -> str:
    """All that it prints. Its exit status does not tell whether a command failed."""
    programs = Path(os.environ["BKMA_MADGRAPH"]).resolve() / "bin"
    text = "\n".join([*commands, "quit", ""])
    (folder / "commands.mg5").write_text(text)
    # An error ends a script, but not what is typed.
    script = [] if past_errors else ["commands.mg5"]
    return subprocess.run(
        [programs / "mg5_aMC", "-m", "bkma", *script],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT / "apps/mem/madgraph")},
        input=text if past_errors else "",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    ).stdout
