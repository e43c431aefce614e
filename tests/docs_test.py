"""The manual's code is cut from the examples, which are compiled and run, and its links work."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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

    def test_every_relative_link_has_its_file(self):
        links = [
            (page, link)
            for page in PAGES
            for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
        ]
        self.assertTrue(links)
        for page, link in links:
            self.assertTrue((page.parent / link).exists(), f"{page.name}: {link}")


if __name__ == "__main__":
    unittest.main()
