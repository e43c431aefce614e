"""The gradients of a traced map.

Point j was read by the points j - d, for each offset d. So its gradient is a map too, which runs
the function backwards at each of those. Beyond the ends it runs on padding, which is folded back.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._elements import computed_as
from .._jit.running import boundary
from .._jit.values import Window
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
from .prepared import Prepared, StandIn
from .replay import Leaf, Read, Replay, add_to, dry_run
from .spread import Spread

if TYPE_CHECKING:
    from .traced import Traced


def map_gradients(operation: "Traced", given: Backward) -> dict[int, Any]:
    axis = operation.options["axis"]
    varies = tuple(bool(each.shape[axis] != 1) for each in given.layouts)
    adjoint = _adjoint_for(operation, varies, tuple(given.wanted), given.cotangent_sources())
    return adjoint.gradients([*given.arrays, *given.cotangents]) if adjoint.keys else {}


@functools.lru_cache(maxsize=256)
def _adjoint_for(operation: "Traced", *call: Any) -> "_Adjoint":
    is_computed = any(leaf.base is not None for leaf in operation.recording.leaves.values())
    return (_Scattering if is_computed else _Gathering)(operation, *call)


class _Adjoint(ABC):
    """A map over those sources that it reads: the operation's arrays, and then the cotangents."""

    def __init__(
        self,
        operation: "Traced",
        varies: Sequence[bool],
        wanted: Sequence[bool],
        cotangents: Sequence[int | None],
    ) -> None:
        """`varies` says which arrays have more than one point on the axis."""
        self._operation, self._recording, self._wanted = operation, operation.recording, wanted
        self._axis = operation.options["axis"]
        self._mode, self._cval = boundary(*operation.options["boundary"])
        self._fields = {0, *(k + 1 for k, use in enumerate(operation.trace.uses) if use == "field")}
        # The line of each result that has a cotangent, and the source that this is.
        pairs = zip(operation.trace.results, cotangents, strict=True)
        self._seeds = [(line, source) for line, source in pairs if source is not None]

        used, self.keys = dry_run(self._body, [self._seeds[0][1]])
        operands = [k for k in used if 0 <= k < len(wanted) and k not in self._fields]
        self._plain = [k for k in operands if not (varies[k] and self._reads_operands_away())]
        self._windowed = [k for k in used if k not in self._plain]

    @abstractmethod
    def gradients(self, arrays: Sequence[Any]) -> dict[int, Any]: ...

    @abstractmethod
    def _body(self, read: Read, tape: Any) -> dict[Any, Any]:
        """The map's results, each under a key."""

    @abstractmethod
    def _options(self) -> dict[str, Any]:
        """The map's keyword arguments."""

    def _reads_operands_away(self) -> bool:
        """Whether the body reads the operands at other points than its own."""
        return False

    @functools.cached_property
    def _map(self) -> Prepared:
        sources = [*self._windowed, *self._plain]

        def function(windows: Sequence[Window], *values: Any) -> tuple[Any, ...]:
            given = dict(zip(sources, [*windows, *values], strict=True))

            def read(source: int, offset: Any) -> Any:
                return given[source] if source in self._plain else given[source][offset]

            return tuple(self._body(read, windows[0]._tape).values())

        lines, values = map(StandIn, self._windowed[1:]), map(StandIn, self._plain)
        return Prepared(lambda x: map_lines(function, (x, *lines), *values, **self._options()))

    def _run(self, arrays: Sequence[Any], lines_of: Callable[[int], Any]) -> dict[Any, Any]:
        given = {k: arrays[k] for k in self._plain} | {k: lines_of(k) for k in self._windowed}
        results = self._map(given[self._windowed[0]], given, self._axis)
        return dict(zip(self.keys, results, strict=True))


class _Gathering(_Adjoint):
    # One more source, which is true within the line and false in its margins.
    _MASK = -1

    def gradients(self, arrays: Sequence[Any]) -> dict[int, Any]:
        axis, margin, length = self._axis, self._margin, arrays[0].shape[self._axis]

        def with_margins(source: int) -> Any:
            if source == self._MASK:
                g = arrays[self._seeds[-1][1]]
                ones = framework(g).filled(g, with_length([1] * g.ndim, axis, length), 1)
                return padded(ones != 0, axis, margin, margin)
            outside = (self._mode, self._cval) if source in self._fields else ()
            return padded(stretched(arrays[source], axis, length), axis, margin, margin, *outside)

        return {
            k: folded(
                each, axis, margin, margin, self._mode if k in self._fields else Mode.constant
            )
            for k, each in self._run(arrays, with_margins).items()
        }

    @functools.cached_property
    def _offsets(self) -> list[int]:
        return sorted({leaf.offset for leaf in self._recording.leaves.values()})

    @functools.cached_property
    def _margin(self) -> int:
        return 0 if self._mode is Mode.periodic else max(map(abs, self._offsets), default=0)

    def _reads_operands_away(self) -> bool:
        return self._offsets != [0]

    def _options(self) -> dict[str, Any]:
        return {"mode": "nearest" if self._margin else "wrap"}

    def _body(self, read: Read, tape: Any) -> dict[Any, Any]:
        totals: dict[int, Any] = {}
        for offset in self._offsets:
            for leaf, part in self._pulled_back(read, tape, offset).items():
                inside = np.where(read(self._MASK, -offset), part, 0) if self._margin else part
                add_to(totals, leaf.source, inside)
        return totals

    def _pulled_back(self, read: Read, tape: Any, away: int) -> dict[Leaf, Any]:
        """What the point that reads this one at the offset `away` adds to its gradients."""
        replay = Replay(self._recording, tape, lambda k, offset: read(k, offset - away))
        return replay.pull_back(
            [(line, read(source, -away)) for line, source in self._seeds],
            lambda leaf: self._wanted[leaf.source] and leaf.offset == away,
        )


class _Scattering(_Adjoint):
    """With computed offsets, a point cannot know its readers. Each sends its part instead."""

    def gradients(self, arrays: Sequence[Any]) -> dict[int, Any]:
        found, mode = self._run(arrays, arrays.__getitem__), self._options()["mode"]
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

    def _options(self) -> dict[str, Any]:
        mode, cval = self._operation.options["boundary"]
        return {"mode": mode, "cval": cval, "reach": self._operation.trace.reach}

    def _body(self, read: Read, tape: Any) -> dict[Any, Any]:
        replay = Replay(self._recording, tape, read)
        seeds = [(line, read(source, 0)) for line, source in self._seeds]
        parts: dict[Any, Any] = replay.pull_back(seeds, lambda leaf: self._wanted[leaf.source])
        return parts | {leaf.base: replay[leaf.base] for leaf in parts if leaf.base is not None}
