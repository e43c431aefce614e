"""The gradients of a traced sweep or reduce.

The gradient of the state is swept the other way. That sweep is affine whatever the step is, so it
runs in parallel. The states that it needs are computed again, and never saved.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._elements import ELEMENTS, is_inexact
from .._jit.values import Nearby
from .._native import Mode, most_operands
from .._patterns import sweep
from .arrays import along, sent_back
from .operation import Backward, Operation
from .prepared import Prepared, StandIn
from .replay import Leaf, Read, Replay, add_to, dry_run

if TYPE_CHECKING:
    from .traced import Traced


def sweep_gradients(operation: "Traced", given: Backward) -> dict[int, Any]:
    states = tuple(operation.typed(given.layouts).states)
    adjoint = _adjoint_for(operation, states, tuple(given.wanted), given.cotangent_sources())
    return adjoint.gradients(given)


class _Adjoint:
    """Its sources are the states, the operation's arrays, and then the cotangents."""

    def __init__(
        self,
        operation: "Traced",
        states: Sequence[str],
        wanted: Sequence[bool],
        cotangents: Sequence[int | None],
    ) -> None:
        """`states` has the dtype of each number of the state."""
        self._operation, self._wanted = operation, wanted
        self._trace = trace = operation.trace
        pairs = zip(trace.results, cotangents, strict=False)
        self._seeds = [(line, source) for line, source in pairs if source is not None]
        # The numbers of the state that have a gradient, with their dtypes.
        self._carried = {k: dtype for k, dtype in enumerate(states) if is_inexact(dtype)}
        last = cotangents[len(trace.results) :]
        self._entering = tuple(
            StandIn(source) if last and (source := last[k]) else np.dtype(dtype).type(0)
            for k, dtype in self._carried.items()
        )
        # The place of the array that each number of the state starts from, if that is wanted.
        inits = {k: operation.recording.leaves.get(trace.inits[k]) for k in self._carried}
        self._inits = {k: leaf.source for k, leaf in inits.items() if leaf and wanted[leaf.source]}

        sources, leaves = dry_run(
            lambda read, tape: self._step(tape.like("state", self._entering), read, tape)[1],
            [source for _, source in self._seeds],
        )
        self._lead = sources[0] if self._seeds else 0
        self._states = [source for source in sources if source < 0]
        # A step takes only so many arrays, so many gradients need several sweeps.
        entering = sum(isinstance(each, StandIn) for each in self._entering)
        finals = len(self._carried) * bool(self._inits)
        at_once = max(most_operands - len(sources) - entering - finals, 1)
        firsts = range(0, max(len(leaves), bool(self._inits)), at_once)
        groups = [leaves[first : first + at_once] for first in firsts]
        self._sweeps = [(group, self._sweep(sources, group)) for group in groups]

    def gradients(self, given: Backward) -> dict[int, Any]:
        axis = self._operation.options["axis"]
        arrays = dict(enumerate([*given.arrays, *given.cotangents]))
        if self._states:
            arrays |= zip(self._states, self._forward(*given.arrays), strict=True)
        totals: dict[int, Any] = {}
        for leaves, backward in self._sweeps:
            found = backward(arrays[self._lead], arrays, axis)
            for leaf, part in zip(leaves, found, strict=False):
                add_to(totals, leaf.source, sent_back(part, axis, leaf.offset, Mode.constant))
        for k, source in self._inits.items():
            leaving = found[-len(self._carried) :]
            totals[source] = leaving[list(self._carried).index(k)][along(axis, None)]
        return totals

    def _step(
        self, carried: Sequence[Any], read: Read, tape: Any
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

    @functools.cached_property
    def _forward(self) -> Operation:
        """The same sweep, whose results are the states before each point."""
        lines = {leaf.source: line for line, leaf in self._operation.recording.leaves.items()}
        results = [lines[source] for source in self._states]
        changes = {"pattern": "sweep", "returns_final": False, "is_unrounded": True}
        return self._operation.with_trace(results=results, **changes)

    def _sweep(self, sources: Sequence[int], leaves: Sequence[Leaf]) -> Prepared:
        uses = dict(enumerate(self._trace.uses, 1))
        nearby = {
            k: uses[k].partition(":")[2] for k in sources if uses.get(k, "").startswith("nearby")
        }
        others = [source for source in sources if source != self._lead]

        def step(carried: Sequence[Any], value: Any, *operands: Any) -> tuple[Any, Any]:
            given = {self._lead: value} | dict(zip(others, operands, strict=True))

            def read(source: int, offset: int) -> Any:
                return given[source][offset] if source in nearby else given[source]

            before, parts = self._step(carried, read, value._tape)
            return before or carried, tuple(parts[leaf] for leaf in leaves) or value

        operands = [
            Nearby(StandIn(k), *map(int, nearby[k].split(","))) if k in nearby else StandIn(k)
            for k in others
        ]
        return Prepared(
            lambda lead: sweep(
                step,
                self._entering or (0.0,),
                lead,
                *operands,
                reverse=not self._trace.reverse,
                combine=False if self._trace.combined == () else None,
                return_final=bool(self._inits),
            )
        )


_adjoint_for = functools.lru_cache(maxsize=256)(_Adjoint)
