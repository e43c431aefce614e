"""messages_test.py COMPILER: each mistake in this folder gets one error, in the words beside it.

A comment `// error: WORDS` stands above each call that must not compile. A file's calls are all
compiled at once, and each error is traced to the line that asked for it.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMPILER = sys.argv.pop(1)
HERE = Path(__file__).resolve().parent


def compiled(source, *flags):
    return subprocess.run(
        [COMPILER, "-std=c++20", f"-I{HERE.parents[1] / 'include'}", *flags, HERE / source],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | {"LC_ALL": "C"},
    )


def expected_errors(source):
    lines = (HERE / source).read_text().splitlines()
    marks = (re.search(r"// error: (.*)", line) for line in lines)
    return {number + 2: mark[1] for number, mark in enumerate(marks) if mark}


class HostTest(unittest.TestCase):
    def errors_by_line(self, source):
        is_clang = "__clang__" in compiled(os.devnull, "-x", "c++", "-dM", "-E").stdout
        flags = ["-ferror-limit=0", "-ftemplate-backtrace-limit=0"] if is_clang else []
        output = compiled(source, "-fsyntax-only", "-Wall", "-Wextra", *flags).stderr
        self.assertNotIn("warning:", output)
        # The way to an error follows it under clang, and comes before it under GCC.
        parts = re.split(r"^\S+ error: (.*)$", output, flags=re.M)
        found = {}
        for message, way in zip(parts[1::2], parts[2::2] if is_clang else parts[::2], strict=False):
            places = re.findall(rf"{source}:(\d+):\d+: +(?:required from here|note: in inst)", way)
            self.assertTrue(places, f"no call is to blame for: {message}")
            found.setdefault(int(places[-1]), []).append(message)
        return found

    def check(self, source):
        expected, found = expected_errors(source), self.errors_by_line(source)
        self.assertTrue(expected)
        for line in sorted(expected | found):
            with self.subTest(f"{source}:{line}"):
                messages = found.get(line, [])
                self.assertEqual(len(messages), int(line in expected), messages)
                self.assertIn(expected[line], messages[0])

    def test_operators(self):
        self.check("operators.cpp")

    def test_arrays(self):
        self.check("arrays.cpp")


class NvccTest(unittest.TestCase):
    def test_host_code_is_an_error_in_operators_and_nowhere_else(self):
        errors = []
        for group in "-DCONSTEXPR_CALLS", "-UCONSTEXPR_CALLS":
            with tempfile.TemporaryDirectory() as folder:
                flags = ["-x", "cu", "--extended-lambda", "-ptx", "-o", f"{folder}/out.ptx"]
                result = compiled("host_code.cpp", group, *flags)
            self.assertNotEqual(result.returncode, 0)
            errors += [line for line in result.stderr.splitlines() if " error: " in line]
        for words in expected_errors("host_code.cpp").values():
            self.assertTrue(any(re.search(words, error) for error in errors), (words, errors))
        self.assertFalse(
            [error for error in errors if "bystander" in error or "elsewhere" in error]
        )


if __name__ == "__main__":
    unittest.main()
