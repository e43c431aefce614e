"""No file of tests/released has been changed, added or removed since the release."""

import hashlib
import unittest
from pathlib import Path

HELD = Path(__file__).parent / "released"
MANIFEST = HELD / "SHA256SUMS"
# Of the manifest itself, so that an edit cannot pass by rewriting its line there.
MANIFEST_CHECKSUM = "e96429c533784fc848c559906a5fc5d5d3ef453df7066c568b432409eae546b0"


def checksum(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class ReleasedTest(unittest.TestCase):
    maxDiff = None

    def test_the_manifest_is_as_it_was(self):
        self.assertEqual(checksum(MANIFEST), MANIFEST_CHECKSUM)

    def test_the_files_are_those_of_the_manifest(self):
        files = [path for path in HELD.rglob("*") if path.is_file() and path != MANIFEST]
        found = {
            f"{checksum(path)}  {path.relative_to(HELD)}"
            for path in files
            if "__pycache__" not in path.parts
        }
        self.assertEqual(found, set(MANIFEST.read_text().splitlines()))


if __name__ == "__main__":
    unittest.main()
