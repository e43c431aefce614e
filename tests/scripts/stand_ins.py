"""Shell scripts that stand in for programs, in a folder that is first on the path."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class WithStandIns(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def stand_in(self, name, body):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def call(self, *command):
        """Returns the status, and all output."""
        inherited = {name: value for name, value in os.environ.items() if "CUDA" not in name}
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=inherited
            | {"PATH": f"{self.folder}:{os.environ['PATH']}", "TMPDIR": str(self.folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=100,
            check=False,
        )
        return result.returncode, result.stdout
