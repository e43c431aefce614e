"""Rewrites the manual's tables from the JSON of `python -m benchmarks.training`."""

import json
import sys
from pathlib import Path
from typing import Any

from ..markdown import DOCS, fill_in, table


def cells_of(row: dict[str, Any]) -> list[str]:
    both = row["forward_ms"] + row["backward_ms"]
    peers = sorted(row["peers_ms"].items(), key=lambda each: each[1])
    return [
        *(row[key] for key in ("work", "dtype", "channels")),
        f"**{row['backward_share']:.2f}**",
        f"{both:.3g}",
        ", ".join(f"{name} {ms / both:.2f}" for name, ms in peers),
    ]


def table_of(path: str) -> str:
    run = json.loads(Path(path).read_text(encoding="utf-8"))
    title = f"{run['device']}, {tuple(run['shape'])}"
    header = [title, "dtype", "channels", "backward: share of copy", "forward and backward, ms"]
    header += ["each peer's time over bkma's"]
    return table(header, [cells_of(row) for row in run["rows"]])


if __name__ == "__main__":
    fill_in(DOCS / "performance.md", "training", "\n\n".join(map(table_of, sys.argv[1:])))
