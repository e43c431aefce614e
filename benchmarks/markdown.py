"""Writes measured tables into a page of the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *rows]
    )


def fill_in(page: Path, marker: str, text: str) -> None:
    """Replaces what stands between <!-- marker --> and <!-- end of marker -->."""
    between = re.compile(rf"(?<=<!-- {marker} -->\n).*(?=<!-- end of {marker} -->)", re.DOTALL)
    filled, count = between.subn(lambda _: f"\n{text}\n\n", page.read_text(encoding="utf-8"))
    if count != 1:
        raise ValueError(f"{page} has no part marked '{marker}'")
    page.write_text(filled, encoding="utf-8")
