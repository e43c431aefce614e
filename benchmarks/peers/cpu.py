"""The rows of the CPU: layers on every thread, and the rest on one, as SciPy has."""

from collections.abc import Iterator
from typing import Any

import bkma
import numpy as np
import torch
from scipy import linalg, ndimage, signal
from threadpoolctl import threadpool_limits

from . import layers
from .layers import random
from .onednn import OneDnn
from .rows import Row, Work


def layer_rows(onednn: OneDnn) -> Iterator[Row]:
    def with_onednn(made: tuple[Row, Any], padding: tuple[int, int]) -> Row:
        row, weight = made
        row.peers += [("oneDNN", run) for run in onednn.convolutions(row.x, weight, padding)]
        return row

    x, either = random(2**16, 1, 1024), "2 times, or 0.85"
    for taps in (3, 11, 31):
        yield with_onednn(layers.dense(x, taps, 0, either), (0, 0))
    yield with_onednn(layers.depthwise(x.view(16, 2048, 2048), either), (3, 0))
    for channels, taps in [(4, 3), (16, 5), (64, 3)]:
        made = layers.dense(
            x.view(-1, channels, 1024), taps, taps // 2, "level" if channels <= 16 else ""
        )
        yield with_onednn(made, (taps // 2, taps // 2))


def scipy_rows(axis: int) -> Iterator[Row]:
    tensor = random(256, 256, 256, dtype=torch.float64)
    x, out, other = tensor.numpy(), np.empty(tensor.shape), np.empty(tensor.shape)
    n, weights, sos = x.shape[axis], x[0, 0, :7].copy(), signal.butter(4, 0.2, output="sos")
    bands = [random(*x.shape, dtype=tensor.dtype).numpy() + middle for middle in (0, 4, 0)]
    shared = [band[0, 0].copy() for band in bands]

    def lines(array: Any) -> Any:
        return np.moveaxis(array, axis, -1).reshape(-1, n)

    def as_x(found: Any) -> Any:
        return np.moveaxis(found.reshape(np.moveaxis(x, axis, -1).shape), -1, axis)

    # SciPy's solvers get their own layout for nothing. Lines that are not coupled make one system.
    right, (lower, diag, upper) = lines(x).copy(), (lines(band).copy() for band in bands)
    lower[:, 0] = upper[:, -1] = 0

    def shift_each_line() -> Any:
        return as_x(np.array([ndimage.shift(line, 0.3, mode="grid-wrap") for line in right]))

    def gtsv(lower: Any, diag: Any, upper: Any, right: Any) -> Any:
        return as_x(linalg.lapack.dgtsv(lower[1:], diag, upper[:-1], right)[3].T)

    work: list[tuple[str, Work, Work]] = [
        (
            "correlate1d, 7 taps",
            lambda: bkma.correlate1d(x, weights, axis, out=out),
            lambda: ndimage.correlate1d(x, weights, axis, other),
        ),
        (
            "spline_filter1d",
            lambda: bkma.spline_filter1d(x, 3, axis, out=out),
            lambda: ndimage.spline_filter1d(x, 3, axis, other),
        ),
        ("shift, cubic spline", lambda: bkma.shift(x, 0.3, axis, out=out), shift_each_line),
        (
            "solve_tridiagonal, shared",
            lambda: bkma.solve_tridiagonal(shared[0], shared[1], shared[2], x, axis, out=out),
            lambda: gtsv(shared[0], shared[1], shared[2], right.T),
        ),
        (
            "solve_tridiagonal, per line",
            lambda: bkma.solve_tridiagonal(bands[0], bands[1], bands[2], x, axis, out=out),
            lambda: gtsv(lower.ravel(), diag.ravel(), upper.ravel(), right.ravel()),
        ),
        (
            "linear_recurrence",
            lambda: bkma.linear_recurrence(0.9, x, axis, out=out),
            lambda: signal.lfilter([1], [1, -0.9], x, axis),
        ),
        (
            "sosfilt, 2 sections",
            lambda: bkma.sosfilt(sos, x, axis, out=out),
            lambda: signal.sosfilt(sos, x, axis),
        ),
    ]
    for name, ours, theirs in work:
        yield Row(
            f"{name}, one thread", tensor, ours, [("SciPy", theirs)], target="4 times", axis=axis
        )
    yield Row(
        "cumsum, one thread",
        tensor,
        lambda: bkma.cumsum(x, axis, out=out),
        [("NumPy", lambda: np.cumsum(x, axis, out=other))],
        target="4 times",
        axis=axis,
    )


def rows(onednn_path: str) -> Iterator[Row]:
    yield from layer_rows(OneDnn(onednn_path))
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for axis in (0, 2):
            yield from scipy_rows(axis)
