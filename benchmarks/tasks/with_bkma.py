"""The tasks in bkma.

Each tool's `prepare` takes a task and arrays of shape (slabs, length, columns): x, and for "thomas"
also its three diagonals. It gives some ways to do the work, of which the fastest counts.
"""

import ctypes
import os
from collections.abc import Sequence
from typing import Any

import bkma
import torch

from ..peers.rows import Work
from .mathematics import INIT, MAPS, TASKS, Function, function_of


def stencil(fn: Function, mode: str, x: Any, out: Any) -> Any:
    return bkma.map(lambda u: fn(*u[-2:3]), x, axis=1, mode=mode, out=out)  # type: ignore[arg-type]


def recurrence(fn: Function, reverse: bool, x: Any, out: Any) -> Any:
    return bkma.sweep(
        lambda s, v: (fn(s, None, v)[0],) * 2, 0.0, x, axis=1, reverse=reverse, out=out
    )


def filtered(fn: Function, x: Any, out: Any) -> Any:
    return bkma.sweep(lambda s, v: (new := fn(*s, v), new[0]), INIT, x, axis=1, out=out)


def thomas(fn: Function, x: Any, matrix: Sequence[Any], out: Any) -> Any:
    def solve(rhs: Any) -> Any:
        rows = bkma.sweep(lambda s, *row: (fn(*s, *row),) * 2, (0.0, 0.0), rhs, *matrix, axis=1)
        return bkma.sweep(lambda s, r: (r[0] - r[1] * s,) * 2, 0.0, rows, axis=1, reverse=True)

    return bkma.chain(solve, x, out=out)


def code_of(task: str) -> list[Function]:
    drivers: dict[str, Function] = {"kalman": filtered, "thomas": thomas}
    return [stencil if task in MAPS else drivers.get(task, recurrence)]


def prepare(task: str, x: Any, *matrix: Any) -> list[Work]:
    fn, out = function_of(task), torch.empty_like(x)
    if task in MAPS:
        return [lambda: stencil(fn, MAPS[task], x, out)]
    if task == "thomas":
        return [lambda: thomas(fn, x, matrix, out)]
    if task == "kalman":
        return [lambda: filtered(fn, x, out)]
    return [lambda: recurrence(fn, task == "returns", x, out)]


def prepare_in_cpp(task: str, x: Any, *matrix: Any) -> list[Work]:
    """The operators of in_cpp.cpp, compiled ahead of time."""
    library = ctypes.CDLL(os.environ["BKMA_TASKS_LIBRARY"])
    library.bkma_plan_task.restype = ctypes.c_void_p
    out = torch.empty_like(x)
    arrays = (ctypes.c_void_p * 5)(*(each.data_ptr() for each in (out, x, *matrix)))
    shape = (ctypes.c_int64 * 3)(*x.shape)
    plan = ctypes.c_void_p(library.bkma_plan_task(TASKS.index(task), x.is_cuda, arrays, shape))

    def run() -> Any:
        library.bkma_run_task(plan)
        return out

    return [run]
