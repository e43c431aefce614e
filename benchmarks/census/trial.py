"""Draws one call, checks its result, and scores its time."""

from random import Random
from typing import Any

import numpy as np
import torch

from .draws import draw_dtype, draw_layout
from .families import Call, Family, line_of, uniform
from .report import Row
from .timing import Device

TOLERANCES = {torch.float64: 1e-9, torch.float32: 1e-3, torch.bfloat16: 3e-2}
# The values before a call lie within this of 0.
AMPLITUDE = 0.5


def is_right(call: Call, before: Any, after: Any) -> bool:
    """Checks the first, middle and last lines. A NaN is never right."""
    slabs, _, columns = after.shape
    for place in [(0, 0), (slabs // 2, columns // 2), (slabs - 1, columns - 1)]:
        expected = call.expected(line_of(before, place), place)
        allowed = TOLERANCES[after.dtype] * max(np.abs(expected).max(), AMPLITUDE)
        if not np.all(np.abs(line_of(after, place) - expected) < allowed):
            return False
    return True


def run_trial(device: Device, family: Family, seed: int, draw: int) -> Row:
    """The call does not depend on which other draws are run."""
    random = Random(f"{seed}/{draw}")
    torch.manual_seed(draw)
    dtype = draw_dtype(random, with_bfloat16=device.is_gpu and family.has_bfloat16_on_gpu)
    layout = draw_layout(random, device.array_bytes // dtype.itemsize)
    x = layout.allocate(dtype, device.kind)
    call = family.draw_call(random, x)
    original = uniform(x, x.shape, -AMPLITUDE, AMPLITUDE)

    def restore() -> None:
        x.copy_(original)

    # The run that is checked is also the warm-up.
    restore()
    call.run()
    right = is_right(call, original, x)
    seconds = device.median_seconds(call.run, restore)
    bytes_moved = call.arrays_moved * original.nbytes
    limit = device.limit_seconds(bytes_moved, call.flops_per_point * x.numel(), dtype)
    return Row(
        draw=draw,
        family=family.name,
        what=call.options,
        dtype=str(dtype).removeprefix("torch."),
        shape=list(x.shape),
        halo=layout.halo,
        score=round(limit / seconds, 3),
        right=right,
    )
