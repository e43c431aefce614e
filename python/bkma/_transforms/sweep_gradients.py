"""The gradients of a traced sweep or reduce.

The gradient of the state is swept the other way. That sweep is affine whatever the step is, so it
runs in parallel. The states that it needs are computed again, and never saved.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._elements import ELEMENTS, is_inexact
from .._jit.values import Nearby, new_tape
from .._native import Mode, most_operands
from .._patterns import sweep
from .arrays import along, sent_back
from .operation import Backward
from .replay import Leaf, Replay, add_to

if TYPE_CHECKING:
    from .traced import Traced


def sweep_gradients(operation: "Traced", given: Backward) -> dict[int, Any]:
    return _Adjoint(operation, given).gradients()


class _Adjoint:
    """Its sources are the states, the operation's arrays, and then the results' cotangents."""

    def __init__(self, operation: "Traced", given: Backward) -> None:
        self._operation, self._wanted = operation, given.wanted
        self._trace = trace = operation.trace
        self._axis = operation.options["axis"]
        self._arrays = dict(enumerate(given.arrays))
        self._seeds = []
        for line, cotangent in zip(trace.results, given.cotangents, strict=False):
            if cotangent is not None:
                self._seeds.append((line, len(self._arrays)))
                self._arrays[len(self._arrays)] = cotangent
        # The numbers of the state that have a gradient, with their dtypes.
        states = operation.typed(given.layouts).states
        self._carried = {k: dtype for k, dtype in enumerate(states) if is_inexact(dtype)}
        last = given.cotangents[len(trace.results) :]
        self._entering = tuple(
            np.dtype(dtype).type(0) if not last or last[k] is None else last[k]
            for k, dtype in self._carried.items()
        )
        # The place of the array that each number of the state starts from, if that is wanted.
        inits = {k: operation.recording.leaves.get(trace.inits[k]) for k in self._carried}
        self._inits = {
            k: leaf.source for k, leaf in inits.items() if leaf and given.wanted[leaf.source]
        }

    def gradients(self) -> dict[int, Any]:
        tape, axis = new_tape(), self._axis
        used = dict.fromkeys(source for _, source in self._seeds)

        def note(source: int, _: Any) -> Any:
            used[source] = None
            return tape.leaf("operand", 0)

        leaves = list(self._step(tape.like("state", self._entering), note, tape)[1])
        self._compute_states([source for source in used if source < 0])
        totals: dict[int, Any] = {}
        inits = sum(not isinstance(each, np.generic) for each in self._entering)
        finals = len(self._carried) * bool(self._inits)
        at_once = max(most_operands - len(used) - inits - finals, 1)
        for first in range(0, max(len(leaves), bool(self._inits)), at_once):
            some = leaves[first : first + at_once]
            parts, leaving = self._sweep(list(used), some)
            for leaf, part in zip(some, parts, strict=False):
                add_to(totals, leaf.source, sent_back(part, axis, leaf.offset, Mode.constant))
        for k, source in self._inits.items():
            totals[source] = leaving[list(self._carried).index(k)][along(axis, None)]
        return totals

    def _step(
        self, carried: Sequence[Any], read: Callable[[int, Any], Any], tape: Any
    ) -> tuple[tuple[Any, ...], dict[Leaf, Any]]:
        """From the gradient of the state after a point: that of the one before, and the leaves'."""
        seeds = [(line, read(source, 0)) for line, source in self._seeds]
        seeds += zip([self._trace.states[k] for k in self._carried], carried, strict=False)
        parts = Replay(self._operation.recording, tape, read).pull_back(seeds, self._is_wanted)
        before = []
        for k, dtype in self._carried.items():
            part = parts.pop(Leaf(-1 - k), tape.apply("literal:int:0"))
            before.append(part if ELEMENTS[dtype].kind == "c" else part.real)
        return tuple(before), parts

    def _is_wanted(self, leaf: Leaf) -> bool:
        return -1 - leaf.source in self._carried if leaf.source < 0 else self._wanted[leaf.source]

    def _compute_states(self, sources: Sequence[int]) -> None:
        """Those before each point, by the same sweep with other results."""
        if not sources:
            return
        lines = {leaf.source: line for line, leaf in self._operation.recording.leaves.items()}
        results = [lines[source] for source in sources]
        changes = {"pattern": "sweep", "returns_final": False, "is_unrounded": True}
        forward = self._operation.with_trace(results=results, **changes)
        states = forward(*[self._arrays[k] for k in range(len(self._wanted))])
        self._arrays |= zip(sources, states, strict=True)

    def _sweep(self, sources: Sequence[int], leaves: Sequence[Leaf]) -> tuple[Any, Any]:
        uses = dict(enumerate(self._trace.uses, 1))
        nearby = {
            k: uses[k].partition(":")[2] for k in sources if uses.get(k, "").startswith("nearby")
        }
        lead = sources[0] if self._seeds else 0
        others = [source for source in sources if source != lead]

        def step(carried: Sequence[Any], value: Any, *operands: Any) -> tuple[Any, Any]:
            given = {lead: value} | dict(zip(others, operands, strict=True))

            def read(source: int, offset: int) -> Any:
                return given[source][offset] if source in nearby else given[source]

            before, parts = self._step(carried, read, value._tape)
            return before or carried, tuple(parts[leaf] for leaf in leaves) or value

        operands = [
            Nearby(self._arrays[k], *map(int, nearby[k].split(",")))
            if k in nearby
            else self._arrays[k]
            for k in others
        ]
        found = sweep(
            step,
            self._entering or (0.0,),
            self._arrays[lead],
            *operands,
            axis=self._axis,
            reverse=not self._trace.reverse,
            combine=False if self._trace.combined == () else None,
            return_final=bool(self._inits),
        )
        return found if self._inits else (found, None)
