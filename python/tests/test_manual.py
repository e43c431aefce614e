"""The manual's Python runs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The block in mem.md is a script that needs a ROOT file, and bkma-mem's own tests run it.
PAGES = [
    str(page.relative_to(ROOT))
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if "```python" in page.read_text() and page.name != "mem.md"
]
OPTIONAL_PACKAGES = ["dask", "jax", "torch", "xarray"]


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.usefixtures("quick_compiles")
def test_every_block_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    assert blocks
    for package in OPTIONAL_PACKAGES:
        if any(package in block for block in blocks):
            pytest.importorskip(package)
    names = {}
    for block in blocks:
        exec(block, names)
