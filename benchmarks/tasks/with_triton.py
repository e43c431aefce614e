"""The tasks as Triton kernels, each in several sizes."""

# mypy: disable-error-code="misc"
import functools
from typing import Any

import torch
import triton
import triton.language as tl

from ..peers.rows import Work
from .mathematics import MAPS, Function, function_of


@triton.jit
def neighbour(
    x: tl.tensor,
    at: tl.tensor,
    k: tl.constexpr,
    wraps: tl.constexpr,
    length: tl.constexpr,
    columns: tl.constexpr,
) -> tl.tensor:
    i = at // columns % length
    moved = (i + k + length) % length if wraps else tl.minimum(tl.maximum(i + k, 0), length - 1)
    return tl.load(x + at + (moved - i) * columns)


@triton.jit
def stencil(
    x: tl.tensor,
    y: tl.tensor,
    fn: tl.constexpr,
    wraps: tl.constexpr,
    length: tl.constexpr,
    columns: tl.constexpr,
    block: tl.constexpr,
) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    a, b = (
        neighbour(x, at, -2, wraps, length, columns),
        neighbour(x, at, -1, wraps, length, columns),
    )
    d, e = neighbour(x, at, 1, wraps, length, columns), neighbour(x, at, 2, wraps, length, columns)
    tl.store(y + at, fn(a, b, tl.load(x + at), d, e))


@triton.jit
def sweep(
    x: tl.tensor,
    y: tl.tensor,
    fn: tl.constexpr,
    reverse: tl.constexpr,
    length: tl.constexpr,
    columns: tl.constexpr,
    block: tl.constexpr,
) -> None:
    line = tl.program_id(0) * block + tl.arange(0, block)
    first = line // columns * (length * columns) + line % columns
    result, other = tl.zeros([block], tl.float32), tl.full([block], 1.0, tl.float32)
    for k in tl.range(0, length, num_stages=8):
        at = first + (length - 1 - k if reverse else k) * columns
        result, other = fn(result, other, tl.load(x + at))
        tl.store(y + at, result)


@triton.jit
def compose(
    scale: tl.tensor, shift: tl.tensor, next_scale: tl.tensor, next_shift: tl.tensor
) -> tl.tensor:
    return scale * next_scale, next_scale * shift + next_shift


@triton.jit
def returns_in_parallel(x: tl.tensor, y: tl.tensor, length: tl.constexpr) -> None:
    at = tl.program_id(0) * length + tl.arange(0, length)
    points = tl.full([length], 0.99, tl.float32), tl.load(x + at)
    tl.store(y + at, tl.associative_scan(points, 0, compose, reverse=True)[1])


@triton.jit
def thomas(
    x: tl.tensor,
    lower: tl.tensor,
    diag: tl.tensor,
    upper: tl.tensor,
    y: tl.tensor,
    ratios: tl.tensor,
    fn: tl.constexpr,
    length: tl.constexpr,
    columns: tl.constexpr,
    block: tl.constexpr,
) -> None:
    line = tl.program_id(0) * block + tl.arange(0, block)
    first = line // columns * (length * columns) + line % columns
    value, ratio = tl.zeros([block], tl.float32), tl.zeros([block], tl.float32)
    for k in tl.range(0, length, num_stages=8):
        at = first + k * columns
        a, b, c = tl.load(lower + at), tl.load(diag + at), tl.load(upper + at)
        value, ratio = fn(value, ratio, tl.load(x + at), a, b, c)
        tl.store(y + at, value)
        tl.store(ratios + at, ratio)
    value = tl.zeros([block], tl.float32)
    tl.debug_barrier()
    for k in tl.range(0, length, num_stages=8):
        at = first + (length - 1 - k) * columns
        value = tl.load(y + at) - tl.load(ratios + at) * value
        tl.store(y + at, value)


def code_of(task: str) -> list[Function]:
    kernels = [neighbour, stencil] if task in MAPS else [thomas if task == "thomas" else sweep]
    return [each.fn for each in kernels]


def prepare(task: str, *arrays: Any) -> list[Work]:
    names = {"minimum": tl.minimum, "maximum": tl.maximum, "where": tl.where, "Real": tl.tensor}
    fn = triton.jit(function_of(task, **names))
    y, ratios = torch.empty_like(arrays[0]), torch.empty_like(arrays[0])

    def launch(block: int, warps: int, *given: Any) -> Any:
        slabs, length, columns = given[0].shape
        sizes = {"length": length, "columns": columns, "block": block, "num_warps": warps}
        lines = (slabs * columns // block,)
        if task in MAPS:
            stencil[(y.numel() // block,)](*given, y, fn, MAPS[task] == "wrap", **sizes)
        elif task == "thomas":
            thomas[lines](*given, y, ratios, fn, **sizes)
        else:
            sweep[lines](*given, y, fn, task == "returns", **sizes)
        return y.view(given[0].shape)

    def transposed() -> Any:
        """Adjacent threads then read adjacent values."""
        return (
            launch(128, 4, *(each.swapaxes(0, 2).contiguous() for each in arrays))
            .swapaxes(0, 2)
            .contiguous()
        )

    def in_parallel(warps: int) -> Any:
        returns_in_parallel[(y.shape[0],)](*arrays, y, y.shape[1], num_warps=warps)
        return y

    sizes = [(512, 4), (1024, 4), (2048, 8)] if task in MAPS else [(32, 1), (128, 1), (128, 4)]
    ways: list[Work] = [functools.partial(launch, *each, *arrays) for each in sizes]
    if task not in MAPS and y.shape[2] == 1:
        ways.append(transposed)
        ways += [functools.partial(in_parallel, warps) for warps in (1, 4) if task == "returns"]
    return ways
