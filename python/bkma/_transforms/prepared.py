"""Calls that are traced once, since tracing would take longer than all else in a backward pass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._jit.pending import Chain, Pending
from .._jit.running import submit


@dataclass(frozen=True)
class StandIn:
    """Takes the place of ``arrays[key]`` until a prepared call is given its arrays."""

    key: int


class Prepared:
    """A call of `map`, `sweep` or `reduce`, without its arrays and its axis."""

    def __init__(self, call: Callable[[Any], Any]) -> None:
        """``call(x)`` makes the call, with a `StandIn` for each array but x."""
        # A chain notes its steps, and does not yet look at their arrays.
        self._noted = Chain(1)
        call(Pending(self._noted, 0, False))

    def __call__(
        self, x: Any, arrays: Sequence[Any] | Mapping[int, Any], axis: int
    ) -> Sequence[Any]:
        """Gives the results, and then the final states."""
        (step,) = self._noted.steps
        step = step._replace(arrays=[arrays[each.key] for each in step.arrays])
        return submit(step, x, None, axis, self._noted.results, self._noted.finals)
