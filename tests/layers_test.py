"""The product depends on nothing that only checks it, and its programs on no internals."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PRODUCT = ("include", "src", "bindings", "measure", "common", "cli", "apps", "python/src", "opencl")
AROUND_THE_PRODUCT = ("tests", "benchmarks", "examples")
# Python is among them because the MadGraph plugin holds the C++ that it writes.
SUFFIXES = (".hpp", ".cpp", ".h", ".cl", ".in", ".py")

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.M)
# Inside namespace bkma, a bare `detail::` is the library's too.
INTERNAL = re.compile(r"\bdetail::\w*|\bbkma::detail\b|BKMA_DETAIL\w*|bkma/backend/ptx\.hpp")


def sources(*folders):
    for folder in folders:
        paths = [path for path in sorted((ROOT / folder).rglob("*")) if path.suffix in SUFFIXES]
        assert paths, f"{folder} has no sources"
        for path in paths:
            yield path, path.read_text(encoding="utf-8")


def leaves_the_product(source, name):
    """An include is looked for beside its file, from the root, and from the file's top folder."""
    top = ROOT / source.relative_to(ROOT).parts[0]
    return any(
        (start / name).resolve().is_relative_to(ROOT / folder)
        for start in (source.parent, ROOT, top)
        for folder in AROUND_THE_PRODUCT
    )


class LayersTest(unittest.TestCase):
    def test_the_product_includes_no_test_benchmark_or_example(self):
        found = [
            f"{path.relative_to(ROOT)} includes {name}"
            for path, text in sources(*PRODUCT)
            for name in INCLUDE.findall(text)
            if leaves_the_product(path, name)
        ]
        self.assertEqual(found, [])

    def test_the_programs_use_only_the_public_interface(self):
        # `bkma plan` explains the planner, so it must look inside.
        exempt = ROOT / "cli/plan.cpp"
        found = [
            f"{path.relative_to(ROOT)} names {name}"
            for path, text in sources("apps", "cli")
            if path != exempt
            for name in INTERNAL.findall(text)
        ]
        self.assertEqual(found, [])

    def test_what_the_programs_share_knows_nothing_of_the_library(self):
        found = [
            f"{path.relative_to(ROOT)} includes {name}"
            for path, text in sources("common")
            for name in INCLUDE.findall(text)
            if name.startswith("bkma/")
        ]
        self.assertEqual(found, [])


if __name__ == "__main__":
    unittest.main()
