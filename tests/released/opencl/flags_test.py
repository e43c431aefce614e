"""The flags and variables of the bkma-opencl that is on the PATH. `run` needs a CUDA driver."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = "kernel void fill(global int* a) { a[get_global_id(0)] = N; }\n"
BUILD_OPTIONS = """
    -DM -UM -I . -w -Werror -g -cl-std=CL1.1 -cl-std=CL1.2 -cl-kernel-arg-info -cl-opt-disable
    -cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt
    -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only
    -cl-fast-relaxed-math -cl-nv-maxrregcount=40 -cl-nv-opt-level=1 -cl-nv-verbose
"""


class Flags(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "in.cl").write_text(SOURCE)

    def command(self, *words, status=0, **variables):
        done = subprocess.run(
            ["bkma-opencl", *words],
            cwd=self.folder,
            env=os.environ | {"BKMA_OPENCL_CACHE": "off"} | variables,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def ptx(self, *flags, **variables):
        self.command("compile", "in.cl", "-o", "out.ptx", *flags, **variables)
        return (self.folder / "out.ptx").read_text()

    def test_help_and_version(self):
        self.assertIn("compile", self.command("--help"))
        self.assertRegex(self.command("--version"), r"\d+\.\d+")

    def test_compile(self):
        ptx = self.ptx("--arch", "sm_80", "--options=-DN=424242 " + BUILD_OPTIONS)
        for part in (".entry fill", ".target sm_80", "424242"):
            self.assertIn(part, ptx)
        self.command("compile", "in.cl", "--output", "long.ptx", "--options=-DN=1")
        self.assertIn(".entry fill", (self.folder / "long.ptx").read_text())

    def test_variables(self):
        cache = self.folder / "kept"
        ptx = self.ptx(BKMA_OPENCL_OPTIONS="-DN=171717", BKMA_OPENCL_CACHE=str(cache))
        self.assertIn("171717", ptx)
        self.assertTrue(list(cache.iterdir()))
        self.ptx("--options=-DN=1")
        self.assertFalse((self.folder / "off").exists())

    def test_run_passes_on_arguments_and_status(self):
        said = self.command("run", "--", "sh", "-c", 'echo "$0"; exit 7', "a b", status=7)
        self.assertEqual(said, "a b\n")


if __name__ == "__main__":
    unittest.main()
