"""The array of each call: its element type, its shape and its halo.

The order in which random numbers are taken, here and in families.py, decides which calls a seed
gives. Keep it, or a new census cannot be compared with an earlier one row by row.
"""

import math
from dataclasses import dataclass
from random import Random
from typing import Any

import torch

# Short, middling and long lines: the bounds of each range, and how often it is drawn.
LENGTH_RANGES = {(16, 128): 2, (128, 4096): 5, (4096, 2**21): 3}
POWER_OF_TWO_CHANCE = 0.3
HALO_CHANCE = 1 / 6
# So few columns are the components of a vector, and have no halo beside them.
FEW_COLUMNS = 8


@dataclass(frozen=True)
class Layout:
    """An array whose lines lie along axis 1, inside an allocation that may also hold a halo."""

    slabs: int
    length: int
    columns: int
    halo: int

    def allocate(self, dtype: Any, device: str) -> Any:
        column_halo = self.halo if self.columns > FEW_COLUMNS else 0
        shape = (self.slabs, self.length + 2 * self.halo, self.columns + 2 * column_halo)
        allocation = torch.empty(shape, dtype=dtype, device=device)
        return allocation.narrow(1, self.halo, self.length).narrow(2, column_halo, self.columns)


def draw_dtype(random: Random, with_bfloat16: bool) -> Any:
    if with_bfloat16:
        return random.choice([torch.float64, torch.float32, torch.float32, torch.bfloat16])
    return random.choice([torch.float64, torch.float32])


def draw_extent(random: Random, low: int, high: int) -> int:
    """Uniform in its logarithm, and sometimes rounded to a power of two."""
    logarithm = random.uniform(math.log(low), math.log(high))
    extent = round(math.exp(logarithm))
    if random.random() < POWER_OF_TWO_CHANCE:
        return 1 << round(math.log2(extent))
    return extent


def draw_layout(random: Random, elements: int) -> Layout:
    """An array of at most so many elements, not counting its halo."""
    [(shortest, longest)] = random.choices(list(LENGTH_RANGES), list(LENGTH_RANGES.values()))
    length = min(draw_extent(random, shortest, longest), elements)
    lines = elements // length
    few = random.randint(2, FEW_COLUMNS)
    many = draw_extent(random, 16, 65536)
    [columns] = random.choices([1, few, many], weights=[4, 1, 5])
    columns = min(columns, lines)
    has_halo = random.random() < HALO_CHANCE
    return Layout(lines // columns, length, columns, random.randint(1, 3) if has_halo else 0)
