"""The short causal convolution of sequence models, which has one filter for each channel.

All its gradients come from one backward sweep. `terms` are the weight of each tap, oldest first,
and then the bias if there is one. `ages` has each point's distance from the start of its sequence.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._jit.values import Nearby, logistic
from .._patterns import map as map_lines
from .._patterns import sweep
from .operation import Backward, Operation
from .prepared import Prepared, StandIn

# With more, the sweep's state would not fit in a GPU thread's registers.
MOST_TAPS = 5


def _inputs(x: Any, age: Any, taps: int) -> list[Any]:
    """What each tap multiplies. A mask that multiplied would let an infinity through."""
    return [
        x[-k] if age is None or k == 0 else np.where(age >= k, x[-k], 0) for k in range(taps)[::-1]
    ]


def _weighted(inputs: Sequence[Any], terms: Sequence[Any]) -> Any:
    first, *others = *terms[len(inputs) :], *map(np.multiply, inputs, terms)
    return sum(others, first)


def through_activation(activation: str | None, g: Any, y: Any) -> Any:
    """The gradient of y, from that of its activation."""
    if activation == "silu":
        gate = logistic(y)
        return g * gate * (1 + y - y * gate)
    return np.where(y > 0, g, 0) if activation else g


def causal_gradients(
    g: Any, x: Any, ages: Any, terms: Sequence[Any], taps: int, activation: str | None
) -> tuple[Any, Sequence[Any]]:
    """That of x, and for each line that of each term."""
    backward = _backward_sweep(len(terms), taps, ages is not None, activation)
    of_x, *finals = backward(g, [x, *terms, ages], -1)
    return of_x, finals[: len(terms)]


@functools.cache
def _backward_sweep(terms: int, taps: int, has_ages: bool, activation: str | None) -> Prepared:
    """The sweep that gives all the gradients, from that of the result.

    Its state has the sums for the terms, the gradients of the results that follow the point and
    also read it, nearest first, and the number of points that the piece has swept.
    """
    held = taps - 1

    def step(state: Any, g: Any, x: Any, *operands: Any) -> tuple[Any, Any]:
        sums, later, count = state
        own, age = operands[:terms], operands[-1] if has_ages else None
        inputs = _inputs(x, age, taps)
        g = through_activation(activation, g, _weighted(inputs, own))
        sums = tuple(map(np.add, sums, [*(g * each for each in inputs), g]))
        of_x = _weighted([g, *later], own[:taps][::-1])
        later, count = (g, *later)[:held], np.minimum(count + 1, held)
        if age is not None:
            later = tuple(np.where(age == 0, 0, each) for each in later)
            count = np.where(age == 0, held, count)
        return (sums, later, count), of_x

    def combine(first: Any, second: Any) -> Any:
        later = list(second[1])
        for k in range(held):
            for count in range(k + 1):
                later[k] = np.where(second[2] == count, first[1][k - count], later[k])
        count = np.minimum(first[2] + second[2], held)
        return tuple(map(np.add, first[0], second[0])), tuple(later), count

    start = ((0.0,) * terms, (0.0,) * held, np.int32(0))
    operands = Nearby(StandIn(0), -held, 0), *map(StandIn, range(1, 1 + terms + has_ages))
    return Prepared(
        lambda g: sweep(step, start, g, *operands, reverse=True, combine=combine, return_final=True)
    )


class PackedConvolution(Operation):
    """Its arrays are x, the ages and the terms."""

    def run(self, arrays: Sequence[Any], out: Any) -> Sequence[Any]:
        taps, activation = self.options["taps"], self.options["activation"]

        def point(x: Any, age: Any, *terms: Any) -> Any:
            y = _weighted(_inputs(x, age, taps), terms)
            if activation == "silu":
                return y * logistic(y)
            return np.maximum(y, 0) if activation else y

        return [map_lines(point, *arrays, mode="constant", out=out)]

    def gradients(self, given: Backward) -> dict[int, Any]:
        x, ages, *terms = given.arrays
        of_x, sums = causal_gradients(given.cotangents[0], x, ages, terms, **self.options)
        return {0: of_x, **{k: each[..., None] for k, each in enumerate(sums, 2)}}
