"""The manual's Python runs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/operators.md",
        "docs/signals.md",
        "docs/precision.md",
        "docs/splines.md",
        "docs/python-operators.md",
        "docs/python-tutorial.md",
        "docs/training.md",
    ],
)
@pytest.mark.usefixtures("quick_compiles")
def test_every_block_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    assert blocks
    names = {}
    for block in blocks:
        exec(block, names)
