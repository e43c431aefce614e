"""The tasks under torch.compile. A sweep is a loop over compiled runs of points."""

from typing import Any

import torch
from torch._higher_order_ops.associative_scan import associative_scan

from ..peers.rows import Work
from .mathematics import INIT, MAPS, Function, function_of

# The compiler for the CPU takes many minutes over a Kalman filter of 16.
POINTS_IN_A_RUN = {"cuda": 16, "cpu": 4}


def stencil(fn: Function, mode: str, x: Any) -> Any:
    length = x.shape[1]
    places = [torch.arange(k, length + k, device=x.device) for k in range(-2, 3)]
    return fn(*(x[:, i % length if mode == "wrap" else i.clamp(0, length - 1)] for i in places))


def scanner(step: Function, results: int, reverse: bool) -> Function:
    way = -1 if reverse else 1

    @torch.compile(dynamic=False)  # type: ignore[misc]
    def run(state: Any, *parts: Any) -> Any:
        states = [
            state := step(*state, *(each[k] for each in parts)) for k in range(len(parts[0]))[::way]
        ]
        return state, [torch.stack([each[k] for each in states[::way]]) for k in range(results)]

    def scan(init: Any, *arrays: Any) -> Any:
        state, runs = tuple(torch.full_like(arrays[0][0], each) for each in init), []
        for parts in list(
            zip(*(each.split(POINTS_IN_A_RUN[each.device.type]) for each in arrays), strict=True)
        )[::way]:
            state, made = run(state, *parts)
            runs.append(made)
        return [torch.cat(each) for each in zip(*runs[::way], strict=True)]

    return scan


def by_points(x: Any) -> Any:
    return x.swapaxes(0, 1).contiguous()


def returns_in_parallel(x: Any) -> Any:
    def combine(first: Any, second: Any) -> Any:
        return first[0] * second[0], second[0] * first[1] + second[1]

    return associative_scan(combine, (torch.full_like(x, 0.99), x), 1, reverse=True)[1]


def thomas(fn: Function, *arrays: Any) -> Work:
    forward, back = scanner(fn, 2, False), scanner(lambda s, y, ratio: (y - ratio * s,), 1, True)
    return lambda: back([0], *forward([0, 0], *map(by_points, arrays)))[0].swapaxes(0, 1)


def as_graph(work: Work, x: Any) -> Work:
    """Takes the host's time for each run of points out."""
    if not x.is_cuda:
        return work
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()
    return lambda: (graph.replay(), result)[1]


def code_of(task: str) -> list[Function]:
    return [stencil] if task in MAPS else [scanner, by_points, *[thomas] * (task == "thomas")]


def prepare(task: str, x: Any, *matrix: Any) -> list[Work]:
    torch.compiler.reset()
    fn = function_of(task, minimum=torch.minimum, maximum=torch.maximum, where=torch.where)
    if task in MAPS:
        compiled = torch.compile(stencil, dynamic=False)
        return [lambda: compiled(fn, MAPS[task], x)]
    if task == "thomas":
        return [as_graph(thomas(fn, x, *matrix), x)]
    scan = scanner(fn, 1, task == "returns")
    ways = [as_graph(lambda: scan(INIT, by_points(x))[0].swapaxes(0, 1), x)]
    # It generates code only for a card.
    if task == "returns" and x.is_cuda:
        parallel = torch.compile(returns_in_parallel, dynamic=False)
        ways.append(lambda: parallel(x))
    return ways
