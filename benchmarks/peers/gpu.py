"""The rows of a CUDA card."""

from collections.abc import Iterator
from typing import Any

import bkma
import cupy
import cupyx.scipy.ndimage as ndimage
import cupyx.scipy.signal as signal
import scipy.signal
import torch

from . import cusparse, layers
from .layers import random
from .rows import Row


def correlation(x: Any, axis: int, taps: int) -> Row:
    weights, out = random(taps, dtype=x.dtype), torch.empty_like(x)
    theirs = [cupy.from_dlpack(each) for each in (x, weights, torch.empty_like(x))]
    return Row(
        f"correlate1d, {taps} taps",
        x,
        lambda: bkma.correlate1d(x, weights, axis, out=out),
        [("CuPy", lambda: ndimage.correlate1d(theirs[0], theirs[1], axis, theirs[2]))],
        target="0.88" if taps <= 11 else "0.55",
        axis=axis,
    )


def spline_shift(x: Any, axis: int) -> Row:
    out, theirs = torch.empty_like(x), cupy.from_dlpack(x)
    by = 4 * random(*(1 if k == axis else 512 for k in range(3)), dtype=x.dtype)

    def prefilter() -> Any:
        return ndimage.spline_filter1d(theirs, 3, axis, mode="grid-wrap")

    def expected() -> Any:
        spline, whole = torch.from_dlpack(prefilter()), torch.floor(-by)
        i = torch.arange(512).reshape([-1 if k == axis else 1 for k in range(3)]) + whole.long()
        distances = {node: (by + whole + node).abs() for node in (-1, 0, 1, 2)}
        return sum(
            ((2 - far) ** 3 - 4 * (1 - far).clamp(min=0) ** 3)
            / 6
            * spline.gather(axis, (i + node) % 512)
            for node, far in distances.items()
        )

    return Row(
        "shift, cubic spline",
        x,
        lambda: bkma.shift(x, by, axis, out=out),
        [("CuPy's prefilter alone", prefilter)],
        expected,
        "0.75",
        axis=axis,
    )


def solve(x: Any, axis: int, shared: bool) -> Row:
    shape = [512 if k == axis or not shared else 1 for k in range(3)]
    bands = [random(*shape, dtype=x.dtype) + middle for middle in (0, 4, 0)]
    # cuSPARSE cannot take a middle axis, so it is given the same systems along the first.
    moved = 0 if axis == 1 else axis
    solvers, reset = cusparse.solvers(
        [band.swapaxes(axis, moved) for band in bands], x.swapaxes(axis, moved).contiguous(), moved
    )
    peers = [("cuSPARSE", lambda run=run: run().swapaxes(axis, moved)) for run in solvers]
    out = torch.empty_like(x)
    reset()
    return Row(
        f"solve_tridiagonal, {'shared' if shared else 'per line'}",
        x,
        lambda: bkma.solve_tridiagonal(bands[0], bands[1], bands[2], x, axis, check=False, out=out),
        list(peers),
        target="0.75" if shared else "1.3 times",
        reset=reset,
        axis=axis,
    )


def running_sum(x: Any, axis: int, target: str) -> Row:
    out, other, theirs = torch.empty_like(x), torch.empty_like(x), cupy.from_dlpack(x)
    row = Row(
        "cumsum",
        x,
        lambda: bkma.cumsum(x, axis, out=out),
        [("CuPy", lambda: cupy.cumsum(theirs, axis, out=cupy.from_dlpack(other)))],
        target=target,
        axis=axis,
    )
    # Down two long lines, PyTorch takes many seconds.
    if x.ndim != 2:
        row.peers.append(
            (
                "PyTorch" if x.ndim == 3 else "PyTorch, by CUB",
                lambda: torch.cumsum(x, axis, out=other),
            )
        )
    return row


def sections(x: Any, axis: int) -> Row:
    sos = cupy.asarray(scipy.signal.butter(4, 0.2, output="sos"))
    ours, out, theirs = torch.from_dlpack(sos), torch.empty_like(x), cupy.from_dlpack(x)
    return Row(
        "sosfilt, 2 sections",
        x,
        lambda: bkma.sosfilt(ours, x, axis, out=out),
        [("CuPy", lambda: signal.sosfilt(sos, theirs, axis))],
        target="0.70" if x.ndim == 3 else "",
        axis=axis,
    )


def rows() -> Iterator[Row]:
    torch.set_default_device("cuda")
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    double = torch.float64
    cube, floats = random(512, 512, 512, dtype=double), random(512, 512, 1024)
    for x, taps in [(cube, 3), (cube, 11), (floats, 3), (floats, 11), (floats, 31)]:
        yield from (correlation(x, axis, taps) for axis in range(3))
        yield layers.dense(x.view(-1, 1, 1024), taps, 0, "0.88" if taps <= 11 else "0.55")[0]
    yield from (correlation(floats.view(16384, -1), 0, taps) for taps in (3, 11, 31))
    yield layers.depthwise(random(16, 4096, 2048), "0.90")[0]
    yield layers.depthwise(random(16, 4096, 2048, dtype=torch.bfloat16), "0.80")[0]
    for channels, taps, target in [(4, 3, "0.75"), (16, 5, "0.35"), (64, 3, "level")]:
        yield layers.dense(floats.view(-1, channels, 1024), taps, taps // 2, target)[0]
    for batch, length, taps, channels in [
        (16384, 512, 3, 1),
        (1024, 512, 3, 1),
        (32768, 128, 3, 9),
        (16384, 256, 5, 6),
        (16384, 512, 5, 3),
        (16384, 1024, 11, 1),
    ]:
        yield layers.dense(random(batch, channels, length, dtype=double), taps, 0, "2 times")[0]
    yield from (spline_shift(cube, axis) for axis in range(3))
    yield from (solve(cube, axis, shared) for shared in (True, False) for axis in range(3))
    yield from (running_sum(cube, axis, "0.93") for axis in range(3))
    yield running_sum(floats.view(-1, 2), 0, "0.60")
    yield running_sum(floats.view(-1), 0, "0.75")
    yield from (sections(cube, axis) for axis in range(3))
    yield sections(random(441000, dtype=double), 0)
