"""Times the functions for signals and windows on calls drawn at random, beside their peers.

Usage: python3 -m benchmarks.signals cpu|cuda [--seed N] [--draws N] [--only NAME...] [--widths]
The CPU's peers are SciPy, bottleneck and numbagg; set NUMBA_NUM_THREADS=1. A card's is CuPy.

A score is a call's physical limit over its time, as in the census. The limit is the longer of two
times: a copy that moves the call's bytes once, and its textbook arithmetic at the device's rate. On
the CPU all run on one thread. It prints a Markdown table of medians, and each call to stderr.
"""

import argparse
import functools
import importlib
import math
import statistics
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import bkma
import numpy as np
import scipy.signal
import torch

from .census.timing import Device
from .markdown import table


class Call(NamedTuple):
    """`ours` takes x and the axis. Each peer takes a module first, and has the module's name."""

    ours: Callable[[Any, int], Any]
    peers: dict[str, Callable[[Any, Any, int], Any]]
    # For each point of x and each filtered axis, by the textbook.
    flops: float = 0
    filters_all_axes: bool = False


def _mirrored(
    module: str, name: str, *before: Any, after: tuple[Any, ...] = (), flops: float = 0
) -> Call:
    def call(library: Any, x: Any, axis: int) -> Any:
        # With coefficients of the dtype of x, the result has that too.
        given = [each.astype(x.dtype) for each in before]
        given = (
            given if library is bkma or type(x) is np.ndarray else list(map(_cupy().asarray, given))
        )
        return getattr(library, name)(*given, x, *after, axis=axis)

    return Call(lambda x, axis: call(bkma, x, axis), {f"scipy.{module}": call}, flops)


def _rolling(statistic: str, window: int) -> Call:
    # numbagg's variances always have one degree of freedom less.
    ddof = {"ddof": 1} if statistic == "std" else {}

    def call(library: Any, x: Any, axis: int, **more: int) -> Any:
        function = getattr(library, f"move_{statistic}")
        return function(x, window=window, min_count=1, axis=axis, **more)

    return Call(
        lambda x, axis: bkma.rolling(x, window, statistic, axis, min_count=1, ddof=1),  # type: ignore[arg-type]
        {"bottleneck": functools.partial(call, **ddof)}
        | ({"numbagg": call} if statistic in ("mean", "std") else {}),
    )


def _draw_calls(random: np.random.Generator) -> dict[str, Call]:
    order, cutoff = int(random.integers(2, 7)), random.uniform(0.1, 0.5)
    window, sigma = int(3 * 70 ** random.random()), 0.8 * 6 ** random.random()
    rates = [(1, 2), (1, 5), (2, 1), (3, 2), (2, 3), (160, 147)][random.integers(6)]
    q, taps = int(random.integers(2, 9)), 2 * int(4 * sigma + 0.5) + 1
    return {
        "sosfiltfilt": _mirrored(
            "signal",
            "sosfiltfilt",
            scipy.signal.butter(order, cutoff, output="sos"),
            flops=9 * order,
        ),
        "lfilter": _mirrored(
            "signal", "lfilter", *scipy.signal.butter(order, cutoff), flops=4 * order + 1
        ),
        "resample_poly": _mirrored(
            "signal", "resample_poly", after=rates, flops=2 * (20 * max(rates) + 1) / rates[1]
        ),
        "decimate": _mirrored("signal", "decimate", after=(q,), flops=72),
        "gaussian_filter1d": _mirrored(
            "ndimage", "gaussian_filter1d", after=(sigma,), flops=2 * taps
        ),
        "gaussian_filter": Call(
            lambda x, _: bkma.gaussian_filter(x, sigma),
            {"scipy.ndimage": lambda library, x, _: library.gaussian_filter(x, sigma)},
            2 * taps,
            True,
        ),
        **{
            name: _mirrored("ndimage", name, after=(window,))
            for name in ("uniform_filter1d", "minimum_filter1d", "maximum_filter1d")
        },
        **{f"rolling {each}": _rolling(each, window) for each in ("mean", "std", "max", "median")},
        "ffill": Call(
            bkma.ffill,
            {
                "bottleneck": lambda library, x, axis: library.push(x, axis=axis),
                "numbagg": lambda library, x, axis: library.ffill(x, axis=axis),
            },
        ),
    }


def _cupy() -> Any:
    return importlib.import_module("cupy")


def _draw_array(random: np.random.Generator, size: int, on_card: bool) -> tuple[Any, int]:
    """Of about `size` bytes, with lines of 300 to 100,000 points along any axis."""
    dtype = np.dtype(random.choice(["float32", "float64"]))
    length = int(300 * (1000 / 3) ** random.random())
    lines = max(size // dtype.itemsize // length, 1)
    inner = [1, int(lines ** random.random()), lines][random.integers(3)]
    shape = [n for n in (lines // inner, length, inner) if n > 1]
    module = _cupy() if on_card else np
    x = module.random.default_rng(length).random(shape, dtype=dtype)
    return x, int(lines // inner > 1)


def _measure(device: Device, name: str, call: Call, x: Any, axis: int) -> dict[str, float]:
    """The score, and how many times as long each peer takes."""
    # Gaps make a peer's branches hard to predict, so only half of the arrays have any.
    if name == "ffill" or (name.startswith("rolling") and x.shape[axis] % 2 == 1):
        x = x.copy()
        x[x < 0.05] = math.nan
    on_card = device.is_gpu
    found = call.ours(x, axis)
    ours = device.median_seconds(lambda: call.ours(x, axis), device.copy)
    flops = call.flops * x.size * (x.ndim if call.filters_all_axes else 1)
    limit = device.limit_seconds(x.nbytes + found.nbytes, flops, getattr(torch, x.dtype.name))
    figures = {"score": limit / ours}
    for module, peer in call.peers.items():
        if on_card and not module.startswith("scipy"):
            continue
        library = importlib.import_module(f"cupyx.{module}" if on_card else module)
        difference = abs(peer(library, x, axis) - found)
        if on_card and not call.filters_all_axes:
            # CuPy's recursive filters can be far off in float32, so SciPy checks a few lines.
            few = tuple(slice(None) if k == axis else slice(-9, None) for k in range(x.ndim))
            right = peer(importlib.import_module(module), x[few].get(), axis)
            difference = abs(right - found[few].get())
        # The peers' running sums drift in float32.
        if (difference > 0.02).mean() > 1e-3:
            raise SystemExit(f"{name} differs from {module} on shape {x.shape}, axis {axis}")
        theirs = device.median_seconds(functools.partial(peer, library, x, axis), device.copy)
        figures[library.__name__.split(".")[0]] = theirs / ours
    print(name, x.dtype, x.shape, axis, figures, file=sys.stderr)
    return figures


def _table_of_widths(device: Device) -> str:
    """The scores of a rolling mean in FP32, with no gaps."""
    widths, length = (5, 50, 500, 5000), 100_000
    module, lines = _cupy() if device.is_gpu else np, device.array_bytes // 4 // length
    rows = []
    for name, shape, axis in ("contiguous", (lines, length), 1), ("strided", (length, lines), 0):
        x = module.random.default_rng(0).random(shape, dtype="float32")
        out = module.empty_like(x)
        runs = [functools.partial(bkma.rolling, x, width, axis=axis, out=out) for width in widths]
        for run in runs:
            run()
        limit = device.limit_seconds(2 * x.nbytes, 0, torch.float32)
        rows.append(
            [name] + [f"{limit / device.median_seconds(run, device.copy):.2f}" for run in runs]
        )
    return table(["axis", *(f"{width:,} points" for width in widths)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draws", type=int, default=9)
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--widths", action="store_true", help="time windows of several widths")
    given = parser.parse_args()
    bkma.set_num_threads(1)
    torch.set_num_threads(1)
    device = Device(given.device, 2**30 if given.device == "cuda" else 2**24)
    if given.widths:
        return print(_table_of_widths(device))
    random = np.random.default_rng(given.seed)
    measured: dict[str, list[dict[str, float]]] = {}
    for _ in range(given.draws):
        x, axis = _draw_array(random, device.array_bytes, device.is_gpu)
        for name, call in _draw_calls(random).items():
            if not given.only or name.split()[0] in given.only:
                measured.setdefault(name, []).append(_measure(device, name, call, x, axis))
    columns = list(dict.fromkeys(key for each in measured.values() for key in each[0]))
    rows = [
        [f"`{name}`"]
        + [
            f"{statistics.median(d[key] for d in draws):.2f}" if key in draws[0] else ""
            for key in columns
        ]
        for name, draws in measured.items()
    ]
    print(table(["function", *columns], rows))


if __name__ == "__main__":
    main()
