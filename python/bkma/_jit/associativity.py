"""Tests a user's `combine` on random points, since a wrong one gives wrong results silently."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._elements import ELEMENTS
from .graph import Node, ordered

_SAMPLES = 384
# Samples are in double precision, so this is far above rounding.
_TOLERANCE = 1e-7

_Values = list[np.ndarray]


@dataclass
class Combine:
    """`combined` is made of the leaves `first` and `second`, and `after` of `states` and points."""

    inits: Sequence[Node]
    states: Sequence[Node]
    after: Sequence[Node]
    first: Sequence[Node]
    second: Sequence[Node]
    combined: Sequence[Node]

    def check(self, numbers: Mapping[int, Any], *, against_step: bool) -> None:
        """Raises ValueError unless it is associative, and if asked, does what the step does."""
        trial = _Trial(self, numbers)
        pieces = [[trial.draw("point", "field") for _ in range(length)] for length in (2, 1, 3)]
        with np.errstate(all="ignore"):
            start = trial.evaluate(self.inits, {})
            a, b, c = (trial.sweep(start, piece) for piece in pieces)
            ab, bc = trial.combine(a, b), trial.combine(b, c)
            if found := _difference(trial.combine(ab, c), trial.combine(a, bc), [*a, *b, *c]):
                raise ValueError(
                    f"combine is not associative: for a = {found(a)}, b = {found(b)} and "
                    f"c = {found(c)}, combine(combine(a, b), c) is {found(trial.combine(ab, c))}, "
                    f"but combine(a, combine(b, c)) is {found(trial.combine(a, bc))}"
                )
            if not against_step:
                return
            for before, piece, alone in (start, pieces[0], a), (a, pieces[1], b), (b, pieces[2], c):
                stepped, joined = trial.sweep(before, piece), trial.combine(before, alone)
                if found := _difference(stepped, joined, [*before, *alone], one_is_right=True):
                    raise ValueError(
                        f"combine does not agree with step: some points take the state "
                        f"{found(before)} to {found(stepped)}, and init to {found(alone)}, but "
                        f"combine makes {found(joined)} of those two; init must be neutral for "
                        "combine, as 0 is for a sum, also when a piece leaves it as it is"
                    )


class _Trial:
    def __init__(self, combine: Combine, numbers: Mapping[int, Any]) -> None:
        self._combine = combine
        self._numbers = numbers
        self._random = np.random.default_rng(0)
        self._leaves = ordered([*combine.inits, *combine.after])
        self._of_lines = self.draw("line")

    def draw(self, *kinds: str) -> dict[Node, np.ndarray]:
        leaves = (each for each in self._leaves if each not in self._combine.states)
        return {each: self._sample(each.dtype) for each in leaves if each.op in kinds}

    def sweep(self, state: _Values, points: Sequence[Mapping[Node, np.ndarray]]) -> _Values:
        for point in points:
            given = dict(zip(self._combine.states, state, strict=True))
            state = self.evaluate(self._combine.after, {**point, **given})
        return state

    def combine(self, first: _Values, second: _Values) -> _Values:
        leaves = [*self._combine.first, *self._combine.second]
        return self.evaluate(self._combine.combined, dict(zip(leaves, first + second, strict=True)))

    def evaluate(self, outputs: Sequence[Node], given: Mapping[Node, np.ndarray]) -> _Values:
        values: dict[Node, Any] = {**self._of_lines, **given}
        for node in ordered(outputs):
            if node not in values:
                value = self._value(node, [values[each] for each in node.args])
                values[node] = np.broadcast_to(value, _SAMPLES).astype(_widened(node.dtype))
        return [values[each] for each in outputs]

    def _value(self, node: Node, args: _Values) -> Any:
        if node.op in ("literal", "number"):
            return node.detail if node.op == "literal" else self._numbers[node.detail]
        if node.op in ("cast", "complex", "or_nan"):
            return args[0] + 1j * args[1] if node.op == "complex" else args[0]
        if node.op == "logistic":
            return 1 / (1 + np.exp(-args[0]))
        if node.op == "power" and args[1].dtype.kind == "i":
            # NumPy refuses negative ones.
            return np.power(args[0], np.abs(args[1]))
        return getattr(np, node.op)(*args)

    def _sample(self, dtype: str) -> Any:
        """Samples differ in size and sign. Some are small whole numbers, for ties and flags."""
        sample = np.arange(_SAMPLES)
        values = self._random.normal(size=_SAMPLES) * 10.0 ** (sample % 6 - 2)
        values = np.where(sample // 6 % 4 == 0, np.abs(values), values)
        values = np.where(sample // 6 % 4 == 1, self._random.integers(0, 3, _SAMPLES), values)
        kind = ELEMENTS[dtype].kind
        if kind == "c":
            return values * np.exp(1j * self._random.uniform(0, 7, _SAMPLES))
        if kind == "b":
            return self._random.random(_SAMPLES) < 0.5
        return values if kind == "f" else values.astype(np.int64).astype(dtype)


def _widened(dtype: str) -> str:
    return {"f": "float64", "c": "complex128"}.get(ELEMENTS[dtype].kind, dtype)


def _difference(one: _Values, other: _Values, sources: _Values, one_is_right: bool = False) -> Any:
    """None if the states agree. Else a function that shows a state, at a sample that differs.

    Samples that are outside the function's domain, or overflow, are passed over. If `one_is_right`,
    only that one can show them to be so.
    """
    sizes = np.abs(np.array([*one, *other, *sources], dtype=complex))
    scale = np.where(np.isfinite(sizes), sizes, 0).max(axis=0)
    differs = np.zeros(_SAMPLES, bool)
    for a, b in zip(one, other, strict=True):
        if a.dtype.kind in "fc":
            differs |= np.isfinite(a) & np.isfinite(b) & (abs(a - b) > _TOLERANCE * scale)
            differs |= np.isfinite(a) & ~np.isfinite(b) & one_is_right
        else:
            differs |= a != b
    if not differs.any():
        return None
    at = np.argmax(differs)

    def show(state: _Values) -> str:
        numbers = [
            format(each[at].item(), ".6g" if each.dtype.kind in "fc" else "") for each in state
        ]
        return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"

    return show
