"""The manual's code is cut from the examples, which are compiled and run."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLES = [path for end in ("[ch]pp", "c", "f90") for path in ROOT.glob(f"examples/**/*.{end}")]


def words(text):
    return " ".join(text.split())


class DocsTest(unittest.TestCase):
    def test_every_compiled_block_stands_in_an_example(self):
        examples = [words(path.read_text()) for path in EXAMPLES]
        blocks = [
            block
            for page in PAGES
            for block in re.findall(r"```(?:cpp|c|fortran)\n(.*?)```", page.read_text(), re.S)
        ]
        self.assertTrue(blocks)
        for block in blocks:
            for passage in block.split("\n\n"):
                self.assertTrue(any(words(passage) in example for example in examples), passage)


if __name__ == "__main__":
    unittest.main()
