"""NVIDIA's tools and `bkma watch` see the driver's kernels. Each needs a GPU and its program."""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

COMMAND = Path(os.environ["BKMA_OPENCL"])


class ToolsTest(unittest.TestCase):
    def under(self, tool, *flags, items=256):
        if subprocess.run([COMMAND, "run", "true"], check=False).returncode != 0:
            self.skipTest("there is no GPU")
        found = shutil.which(tool, path=f"{COMMAND.parent}:{os.environ['PATH']}")
        if found is None:
            self.skipTest(f"there is no {tool}")
        program = [COMMAND.with_name("bkma-opencl-overrun"), str(items)]
        words = [COMMAND, "run", "--", found, *flags, *program]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        print(done.stdout + done.stderr)
        return done.stdout + done.stderr

    def test_the_sanitizer_finds_an_overrun_at_its_line(self):
        self.assertIn("ERROR SUMMARY: 0 errors", self.under("compute-sanitizer"))
        report = self.under("compute-sanitizer", "--strip-paths=no", items=257)
        self.assertIn("Invalid __global__ write of size 4", report)
        file, line = re.search(r"at squares\S* in (\S+):(\d+)", report).groups()
        self.assertEqual(
            Path(file).read_text().splitlines()[int(line) - 1].strip(), "out[i] = i * i;"
        )

    def test_nsight_compute_profiles_a_kernel(self):
        report = self.under("ncu", "--clock-control=none", "--section=SpeedOfLight")
        self.assertIn("squares (1, 1, 1)x(256, 1, 1)", report)
        self.assertRegex(report, r"Elapsed Cycles +cycle +[1-9]")

    def test_watch_lists_a_kernel_and_has_no_blind_spot(self):
        report = json.loads(self.under("bkma", "watch", "--json", "--").splitlines()[-1])
        self.assertEqual([(k["name"], k["count"]) for k in report["kernels"]], [("squares", 1)])
        self.assertEqual(report["blind_spots"], [])


if __name__ == "__main__":
    unittest.main()
