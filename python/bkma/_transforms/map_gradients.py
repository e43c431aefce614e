"""The gradients of a traced map.

Point j was read by the points j - d, for each offset d. So its gradient is a map too, which runs
the function backwards at each of those. Beyond the ends it runs on padding, which is folded back.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._elements import computed_as
from .._jit.running import boundary
from .._jit.values import Window, new_tape
from .._native import Mode
from .._patterns import map as map_lines
from .arrays import (
    converted,
    dtype_of,
    folded,
    framework,
    padded,
    sent_back,
    stretched,
    with_length,
)
from .operation import Backward
from .replay import Leaf, Replay, add_to
from .spread import Spread

if TYPE_CHECKING:
    from .traced import Traced

# Is given ``read(source, offset)``, and a tape. It returns some values, each under a key.
_Body = Callable[[Callable[[int, Any], Any], Any], dict[Any, Any]]


def map_gradients(operation: "Traced", given: Backward) -> dict[int, Any]:
    is_computed = any(leaf.base is not None for leaf in operation.recording.leaves.values())
    adjoint = _Adjoint(operation, given)
    return adjoint.scattered() if is_computed else adjoint.gathered()


class _Adjoint:
    """Its sources are the operation's arrays, then the cotangents, and then a mask."""

    def __init__(self, operation: "Traced", given: Backward) -> None:
        self._operation = operation
        self._wanted = given.wanted
        self._axis = operation.options["axis"]
        self._mode, self._cval = boundary(*operation.options["boundary"])
        self._arrays = list(given.arrays)
        self._length = given.arrays[0].shape[self._axis]
        self._fields = {0, *(k + 1 for k, use in enumerate(operation.trace.uses) if use == "field")}
        # The line of each result that has a cotangent, and the source that this is.
        self._seeds = []
        for line, cotangent in zip(operation.trace.results, given.cotangents, strict=True):
            if cotangent is not None:
                self._seeds.append((line, len(self._arrays)))
                self._arrays.append(cotangent)

    def gathered(self) -> dict[int, Any]:
        recording, axis, mask = self._operation.recording, self._axis, len(self._arrays)
        offsets = {leaf.offset for leaf in recording.leaves.values()}
        margin = 0 if self._mode is Mode.periodic else max(map(abs, offsets), default=0)

        def body(read: Callable[[int, Any], Any], tape: Any) -> dict[Any, Any]:
            totals: dict[int, Any] = {}
            for offset in sorted(offsets):
                for leaf, part in self._pulled_back(read, tape, offset).items():
                    inside = np.where(read(mask, -offset), part, 0) if margin else part
                    add_to(totals, leaf.source, inside)
            return totals

        def with_margins(source: int) -> Any:
            if source == mask:
                g = self._arrays[-1]
                ones = framework(g).filled(g, with_length([1] * g.ndim, axis, self._length), 1)
                return padded(ones != 0, axis, margin, margin)
            whole = stretched(self._arrays[source], axis, self._length)
            outside = (self._mode, self._cval) if source in self._fields else ()
            return padded(whole, axis, margin, margin, *outside)

        totals = self._run(body, with_margins, offsets != {0}, mode="nearest" if margin else "wrap")
        return {
            k: folded(
                each, axis, margin, margin, self._mode if k in self._fields else Mode.constant
            )
            for k, each in totals.items()
        }

    def scattered(self) -> dict[int, Any]:
        """With computed offsets, a point cannot know its readers. Each sends its part instead."""
        recording, options = self._operation.recording, self._operation.options
        mode, cval = options["boundary"]

        def body(read: Callable[[int, Any], Any], tape: Any) -> dict[Any, Any]:
            replay = Replay(recording, tape, read)
            seeds = [(line, read(source, 0)) for line, source in self._seeds]
            parts: dict[Any, Any] = replay.pull_back(seeds, lambda leaf: self._wanted[leaf.source])
            return parts | {leaf.base: replay[leaf.base] for leaf in parts if leaf.base is not None}

        reach = self._operation.trace.reach
        found = self._run(body, self._arrays.__getitem__, False, mode=mode, cval=cval, reach=reach)
        totals: dict[int, Any] = {}
        for leaf, part in found.items():
            if not isinstance(leaf, Leaf):
                continue
            part = converted(part, computed_as(dtype_of(part)))
            total = totals.get(leaf.source)
            if leaf.base is None:
                add_to(totals, leaf.source, sent_back(part, self._axis, leaf.offset, self._mode))
            else:
                total = framework(part).filled(part, part.shape) if total is None else total
                spread = Spread.made(axis=self._axis, mode=mode, offset=leaf.offset)
                (totals[leaf.source],) = spread(total, part, found[leaf.base])
        return totals

    def _pulled_back(
        self, read: Callable[[int, Any], Any], tape: Any, away: int
    ) -> dict[Leaf, Any]:
        """What the point that reads this one at the offset `away` adds to its gradients."""
        replay = Replay(self._operation.recording, tape, lambda k, offset: read(k, offset - away))
        return replay.pull_back(
            [(line, read(source, -away)) for line, source in self._seeds],
            lambda leaf: self._wanted[leaf.source] and leaf.offset == away,
        )

    def _run(
        self, body: _Body, array_for: Callable[[int], Any], reads_away: bool, **options: Any
    ) -> dict[Any, Any]:
        """Runs the body as a map over only those sources that it reads.

        `reads_away` says whether it reads the operands at other points than its own.
        """
        tape = new_tape()
        used: dict[int, None] = {self._seeds[0][1]: None}

        def note(source: int, _: Any) -> Any:
            used[source] = None
            return tape.leaf("operand", 0)

        keys = list(body(note, tape))
        if not keys:
            return {}
        operands = [k for k in used if k < len(self._wanted) and k not in self._fields]
        of_lines = [k for k in operands if self._arrays[k].shape[self._axis] == 1]
        plain = of_lines if reads_away else operands
        windowed = [k for k in used if k not in plain]

        def function(windows: Sequence[Window], *values: Any) -> tuple[Any, ...]:
            given = dict(zip([*windowed, *plain], [*windows, *values], strict=True))

            def read(source: int, offset: Any) -> Any:
                return given[source] if source in plain else given[source][offset]

            return tuple(body(read, windows[0]._tape).values())

        lines = tuple(map(array_for, windowed))
        values = [self._arrays[k] for k in plain]
        results = map_lines(function, lines, *values, axis=self._axis, **options)
        return dict(zip(keys, results, strict=True))
