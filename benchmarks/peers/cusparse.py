"""cuSPARSE's batched solvers, each on its own layout and with its work space ready."""

from typing import Any

import cupy
import torch
from cupy_backends.cuda.libs import cusparse

from .rows import Work


def solvers(bands: list[Any], rhs: Any, axis: int) -> tuple[list[Work], Work]:
    """The routines that can take this axis as it lies, and what restores their inputs."""
    handle = cupy.cuda.device.get_cusparse_handle()
    copies = [torch.empty_like(rhs) for _ in range(4)]
    n = rhs.shape[axis]
    systems = rhs.numel() // n

    def reset() -> None:
        for copy, given in zip(copies, [*bands, rhs], strict=True):
            copy.copy_(given)
        copies[0].select(axis, 0).zero_()
        copies[2].select(axis, n - 1).zero_()

    def solver(routine: str, *arguments: int) -> Work:
        size = getattr(cusparse, f"{routine}_bufferSizeExt")(handle, *arguments)
        space = torch.empty(size, dtype=torch.uint8)

        def solve() -> Any:
            getattr(cusparse, routine)(handle, *arguments, space.data_ptr())
            return copies[3]

        return solve

    arrays = [copy.data_ptr() for copy in copies]
    if axis == 0:
        thomas, pivoting = 0, 1
        return [
            solver("dgtsvInterleavedBatch", way, n, *arrays, systems) for way in (thomas, pivoting)
        ], reset
    return [solver("dgtsv2StridedBatch", n, *arrays, systems, n)], reset


def pentadiagonal_solver(diagonals: list[Any], rhs: Any) -> tuple[Work, Work]:
    """For systems along the first axis, with their diagonals by rows and the lowest first."""
    handle = cupy.cuda.device.get_cusparse_handle()
    copies = [torch.empty_like(rhs) for _ in range(6)]
    by_qr = 0
    arguments = (by_qr, len(rhs), *(each.data_ptr() for each in copies), rhs[0].numel())
    size = cusparse.dgpsvInterleavedBatch_bufferSizeExt(handle, *arguments)
    space = rhs.new_empty(size, dtype=torch.uint8)

    def reset() -> None:
        for copy, given in zip(copies, [*diagonals, rhs], strict=True):
            copy.copy_(given)

    def solve() -> Any:
        cusparse.dgpsvInterleavedBatch(handle, *arguments, space.data_ptr())
        return copies[5]

    return solve, reset
