"""Runs the bkma command, whose path is a test script's first argument."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BKMA = sys.argv.pop(1)


def bkma(*arguments, typed=None, **environment):
    return subprocess.run(
        [BKMA, *map(str, arguments)],
        input=typed,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
        env=os.environ | environment,
    )


class UserOfBkma(unittest.TestCase):
    def facts(self, *arguments):
        result = bkma(*arguments, "--json")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def refuses(self, words, *arguments, **environment):
        result = bkma(*arguments, **environment)
        self.assertGreater(result.returncode, 0)
        self.assertIn(words, result.stderr)
        self.assertEqual(result.stdout, "")

    def need_gpu(self, backend=None):
        device = self.facts("plan", "--shape", "1,1,1")["device"]
        if device == "cpu" or backend not in (None, device):
            self.skipTest(f"no {backend or 'GPU'} device")

    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def file(self, text, encoding="utf-8"):
        path = self.folder() / "case.ini"
        path.write_bytes(text.encode(encoding))
        return path
