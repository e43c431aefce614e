"""The tasks as Numba's parallel loops, and as its CUDA kernels."""

# mypy: disable-error-code="misc"
import functools
from typing import Any

import numba
import numpy as np
import torch
from numba import cuda

from ..peers.rows import Work
from .mathematics import MAPS, Function, function_of

# Of a slab's columns, which then fill the SIMD lanes.
COLUMNS_TOGETHER = 128


def cpu_stencil(fn: Function, wraps: bool) -> Function:
    def run(x: Any, y: Any) -> None:
        slabs, n, columns = x.shape
        for s in numba.prange(slabs):
            u, v = x[s].ravel(), y[s].ravel()
            a, b, c, d, e = u, u[columns:], u[2 * columns :], u[3 * columns :], u[4 * columns :]
            inner = v[2 * columns :]
            for k in range(len(e)):
                inner[k] = fn(a[k], b[k], c[k], d[k], e[k])
            for i in 0, 1, n - 2, n - 1:
                at = [(i + k) % n if wraps else min(max(i + k, 0), n - 1) for k in range(-2, 3)]
                for k in range(columns):
                    y[s, i, k] = fn(
                        x[s, at[0], k], x[s, at[1], k], x[s, i, k], x[s, at[3], k], x[s, at[4], k]
                    )

    return run


def cpu_sweep(fn: Function, reverse: bool) -> Function:
    def run(x: Any, y: Any) -> None:
        slabs, n, columns = x.shape
        width = min(columns, COLUMNS_TOGETHER)
        for block in numba.prange(slabs * columns // width):
            s, first = divmod(np.int64(block) * width, columns)
            result, other = np.zeros(width, np.float32), np.ones(width, np.float32)
            one, two = np.float32(0), np.float32(1)
            for i in range(n - 1, -1, -1) if reverse else range(n):
                if width == 1:
                    one, two = fn(one, two, x[s, i, 0])
                    y[s, i, 0] = one
                    continue
                old, new = x[s, i, first:], y[s, i, first:]
                for k in range(width):
                    result[k], other[k] = fn(result[k], other[k], old[k])
                    new[k] = result[k]

    return run


def cpu_thomas(fn: Function) -> Function:
    def run(x: Any, lower: Any, diag: Any, upper: Any, y: Any, _: Any) -> None:
        slabs, n, columns = x.shape
        width = min(columns, COLUMNS_TOGETHER)
        for block in numba.prange(slabs * columns // width):
            s, first = divmod(np.int64(block) * width, columns)
            values, ratios = (
                np.zeros((n + 2, width), np.float32),
                np.zeros((n + 1, width), np.float32),
            )
            for i in range(n):
                d, a, b, c = (
                    x[s, i, first:],
                    lower[s, i, first:],
                    diag[s, i, first:],
                    upper[s, i, first:],
                )
                for k in range(width):
                    values[i + 1, k], ratios[i + 1, k] = fn(
                        values[i, k], ratios[i, k], d[k], a[k], b[k], c[k]
                    )
            for i in range(n, 0, -1):
                new = y[s, i - 1, first:]
                for k in range(width):
                    new[k] = values[i, k] = values[i, k] - ratios[i, k] * values[i + 1, k]

    return run


def gpu_stencil(fn: Function, wraps: bool, n: int, columns: int) -> Function:
    def run(x: Any, y: Any) -> None:
        at = cuda.grid(1)
        i = at // columns % n

        def near(k: int) -> Any:
            return x[at + (((i + k) % n if wraps else min(max(i + k, 0), n - 1)) - i) * columns]

        y[at] = fn(near(-2), near(-1), x[at], near(1), near(2))

    return run


def gpu_sweep(fn: Function, reverse: bool, n: int, columns: int) -> Function:
    def run(x: Any, y: Any) -> None:
        first = cuda.grid(1) // columns * n * columns + cuda.grid(1) % columns
        result, other = np.float32(0), np.float32(1)
        for k in range(n):
            at = first + (n - 1 - k if reverse else k) * columns
            result, other = fn(result, other, x[at])
            y[at] = result

    return run


def gpu_thomas(fn: Function, n: int, columns: int) -> Function:
    def run(x: Any, lower: Any, diag: Any, upper: Any, y: Any, ratios: Any) -> None:
        first = cuda.grid(1) // columns * n * columns + cuda.grid(1) % columns
        value, ratio = np.float32(0), np.float32(0)
        for at in range(first, first + n * columns, columns):
            value, ratio = fn(value, ratio, x[at], lower[at], diag[at], upper[at])
            y[at], ratios[at] = value, ratio
        value = np.float32(0)
        for at in range(first + (n - 1) * columns, first - 1, -columns):
            y[at] = value = y[at] - ratios[at] * value

    return run


def code_of(task: str, on_gpu: bool) -> list[Function]:
    name = "stencil" if task in MAPS else "thomas" if task == "thomas" else "sweep"
    return [globals()[f"{'gpu' if on_gpu else 'cpu'}_{name}"]]


def in_float32(fn: Function) -> Function:
    """Numba would compute in FP64 wherever the mathematics has a literal."""
    literals = [
        np.float32(each) if type(each) in (int, float) else each for each in fn.__code__.co_consts
    ]
    fn.__code__ = fn.__code__.replace(co_consts=tuple(literals))
    return fn


def prepare(task: str, x: Any, *matrix: Any) -> list[Work]:
    jit = (
        cuda.jit(device=True)
        if x.is_cuda
        else numba.njit(error_model="numpy", fastmath={"contract"})
    )
    where = jit(lambda condition, a, b: a if condition else b)
    fn = jit(in_float32(function_of(task, minimum=min, maximum=max, where=where)))
    (make,) = code_of(task, x.is_cuda)
    options = [MAPS[task] == "wrap"] if task in MAPS else [task == "returns"] * (task != "thomas")
    tensors = [x, *matrix, *(torch.empty_like(x) for _ in range(2 if matrix else 1))]
    y = tensors[1 + len(matrix)]
    if not x.is_cuda:
        loop = numba.njit(parallel=True, error_model="numpy", fastmath={"contract"})(
            make(fn, *options)
        )
        return [lambda: (loop(*(each.numpy() for each in tensors)), y)[1]]
    kernel = cuda.jit(make(fn, *options, *x.shape[1:]))
    flat = [cuda.as_cuda_array(each.view(-1), sync=False) for each in tensors]
    threads = x.numel() if task in MAPS else x.numel() // x.shape[1]

    def launch(block: int) -> Any:
        kernel[threads // block, block](*flat)
        return y

    return [functools.partial(launch, block) for block in (64, 256)]
