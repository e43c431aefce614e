"""What a call would do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import cpp
from ._call import EXPLAINING, Explained
from ._chain import chain
from ._patterns import map, reduce, sweep
from ._reduce_windows import reduce_windows

_PATTERNS = (
    map,
    sweep,
    reduce,
    reduce_windows,
    chain,
    cpp.map,
    cpp.sweep,
    cpp.reduce,
    cpp.for_each,
)


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `explain` returns. Printing it shows both its parts.

    >>> explanation = bkma.explain(bkma.cumsum, np.zeros((4, 100)))
    >>> print(explanation.plan)
    Schedule: ...
    >>> explanation.source
    ''
    """

    #: The schedule, its sizes, and the passes through memory, in words.
    plan: str
    #: The C++ of the call's own operators. It is empty if all are built in.
    source: str

    def __repr__(self) -> str:
        return f"{self.plan}\n{self.source}".rstrip()


def explain(operator: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Explanation:
    """The plan and the generated source of ``operator(*args, **kwargs)``, which is not run.

    >>> print(bkma.explain(bkma.map, lambda u: u[1] - u[0], np.zeros((100, 4)), axis=0))
    Schedule: ...

    `operator` is `map`, `sweep`, `reduce`, `reduce_windows`, `chain`, a built-in operator or a
    pattern of `bkma.cpp`.
    """
    if operator not in _PATTERNS and not hasattr(operator, "_plans"):
        raise TypeError(
            "explain takes one of bkma's operators and then its arguments, as in "
            "explain(bkma.map, fn, x)"
        )
    outer = EXPLAINING.set(True)
    try:
        # A built-in operator itself would run a kept plan.
        getattr(operator, "_plan_anew", operator)(*args, **kwargs)
    except Explained as explained:
        return Explanation(*explained.args)
    finally:
        EXPLAINING.reset(outer)
    raise TypeError("a step of a chain has no plan of its own; use explain(bkma.chain, ...)")
