"""The operators that people train with, by bkma and by each peer, on the same arrays."""

import functools
import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import bkma
import torch
from torch.nn import functional

Function = Callable[..., Any]


@dataclass
class Case:
    work: str
    # The first is x. Gradients are taken of all.
    inputs: list[Any]
    ours: Function
    # The arrays of the size of x that the backward pass must read or write.
    arrays: int
    # Each is given its own inputs, in the form that it takes.
    peers: dict[str, tuple[Function, list[Any]]] = field(default_factory=dict)


def peer(module: str, name: str) -> Any:
    """None if its package is not installed."""
    try:
        return getattr(importlib.import_module(module), name)
    except ImportError:
        return None


@dataclass
class Arrays:
    """Of shape (batch, channels, length), with either of the last two contiguous."""

    device: str
    dtype: Any
    shape: tuple[int, int, int]
    channels_last: bool

    def small(self, *shape: int) -> Any:
        return torch.rand(shape, device=self.device, dtype=self.dtype)

    def whole(self) -> Any:
        batch, channels, length = self.shape
        if self.channels_last:
            return self.small(batch, length, channels).mT
        return self.small(*self.shape)


def convolutions(arrays: Arrays) -> Iterator[Case]:
    channels = arrays.shape[1]
    inputs = [arrays.whole() - 0.5, arrays.small(channels, 1, 4), arrays.small(channels)]

    def by_pytorch(x: Any, weight: Any, bias: Any) -> Any:
        y = functional.conv1d(x, weight, bias, padding=3, groups=channels)
        return functional.silu(y[..., :-3])

    case = Case(
        "causal convolution, 4 taps, SiLU",
        inputs,
        lambda x, w, b: bkma.conv1d(x, w, b, padding="causal", groups=channels, activation="silu"),
        3,
        {"PyTorch": (by_pytorch, inputs)},
    )
    if arrays.device == "cuda" and (fla := peer("fla.modules.causal_conv1d", "causal_conv1d")):
        case.peers["fla"] = lambda x, w, b: fla(x.mT, w[:, 0], b, activation="silu")[0].mT, inputs
    if arrays.device == "cuda" and (dao := peer("causal_conv1d", "causal_conv1d_fn")):
        case.peers["causal-conv1d"] = lambda x, w, b: dao(x, w[:, 0], b, activation="silu"), inputs
    yield case
    inputs = [inputs[0], arrays.small(channels, 1, 7), inputs[2]]
    yield Case(
        "depthwise convolution, 7 taps",
        inputs,
        lambda x, w, b: bkma.conv1d(x, w, b, padding=3, groups=channels),
        3,
        {"PyTorch": (lambda *each: functional.conv1d(*each, padding=3, groups=channels), inputs)},
    )


def recurrences(arrays: Arrays) -> Iterator[Case]:
    x, a = inputs = [arrays.whole() - 0.5, arrays.whole() * 0.5 + 0.5]
    case = Case("recurrence", inputs, lambda x, a: bkma.linear_recurrence(a, x), 5)
    if arrays.device == "cuda" and arrays.channels_last:
        for name in "chunk_hgrn", "fused_recurrent_hgrn":
            if hgrn := peer("fla.ops.hgrn", name):
                case.peers[f"fla {name}"] = lambda x, g, f=hgrn: f(x.mT, g.mT)[0].mT, [x, a.log()]
    elif arrays.device == "cuda" and (scan := peer("accelerated_scan.scalar", "scan")):
        case.peers["accelerated-scan"] = lambda x, a: scan(a, x), inputs
    yield case


def shifts_and_solves(arrays: Arrays) -> Iterator[Case]:
    """No peer has the gradients of these two."""
    x, by = arrays.whole(), arrays.small(*arrays.shape[:2], 1) * 6 - 3
    for words, bound in ("bounded", 3), ("unbounded", None):
        shift = functools.partial(bkma.shift, max_shift=bound)
        yield Case(f"{words} spline shift, of x", [x], functools.partial(shift, by=by), 2)
        yield Case(f"{words} spline shift, of x and the shifts", [x, by], shift, 3)
    shared = [arrays.small(arrays.shape[2]) + k for k in (0, 4, 0)]

    def solve(rhs: Any, lower: Any, diag: Any, upper: Any) -> Any:
        return bkma.solve_tridiagonal(lower, diag, upper, rhs, check=False)

    yield Case("shared solve, of the right side", [x], lambda x: solve(x, *shared), 2)
    matrices = [arrays.whole(), arrays.whole() + 4, arrays.whole()]
    yield Case("solve, of all four arrays", [x, *matrices], solve, 9)


FAMILIES = convolutions, recurrences, shifts_and_solves
