"""The census as JSON. bkma-operator-census prints the same form."""

from collections import defaultdict
from typing import Any, TypedDict

import numpy as np

PERCENTILES = {"worst": 0, "tenth": 10, "median": 50}


class Row(TypedDict):
    draw: int
    family: str
    # The operator's options, in words.
    what: str
    dtype: str
    # Slabs, length and columns.
    shape: list[int]
    halo: int
    # The call's limit over its time.
    score: float
    right: bool


def percentiles(rows: list[Row]) -> dict[str, float]:
    scores = [row["score"] for row in rows]
    return {name: float(np.percentile(scores, rank).round(3)) for name, rank in PERCENTILES.items()}


def summarise(rows: list[Row], conditions: dict[str, Any]) -> dict[str, Any]:
    by_family = defaultdict(list)
    for row in rows:
        by_family[row["family"]].append(row)
    return {
        "wrong": [row["right"] for row in rows].count(False),
        **percentiles(rows),
        **conditions,
        "families": {name: percentiles(members) for name, members in by_family.items()},
        "rows": rows,
    }
