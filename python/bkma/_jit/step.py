"""A step of a call, as it passes through the stages of compiling."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._elements import ELEMENTS
from .storage import WorkingType

_LINE_INPUTS = ("line_value", "whole_line")
WRITTEN_ROLES = ("line_output", "point_output", "point_update")
# The members of `OperandRole` for the roles that are variants of one.
PLAIN_ROLES = {"neighbours": "point_value", "nearby": "point_value", "result": "point_output"}


class Step(NamedTuple):
    """What a call of a pattern has been given. It is made at every call, and so is plain data."""

    # Tuples of numbers and strings, which decide the step's code. The first is one of "traced",
    # "windows", "text" and "built_in".
    code: tuple[Any, ...]
    # What a plan depends on, beside the code and the arrays. A map's start with `mode` and `cval`.
    # C++ text always has those two, and then the further arguments of each of its operands.
    options: tuple[Any, ...]
    arrays: Sequence[Any]
    # The numbers that a traced function has met. They may change with no new plan.
    numbers: Sequence[Any] = ()
    # For a built-in operator: calls it with a `Call` in place of its lines.
    replay: Callable[[Any], Any] | None = None
    # Those of `arrays` that the step writes.
    written: Sequence[Any] = ()
    # It is a for_each over numbers, which lines with no points stand for.
    on_items: bool = False
    # The offset and the width of a map's window, if its operator is a `window_at_run_time`.
    window: tuple[int, int] | None = None
    # The dtype that the step's lines are converted to as they load, and from as they are stored.
    working: str | None = None
    # The points after which a sweep has forgotten its state, if its operator has `fades`.
    fades: int | None = None


class Operand(NamedTuple):
    # A member of `OperandRole`, or a key of `PLAIN_ROLES`.
    role: str
    dtype: str
    # For "nearby": its first and last offset, as C++.
    offsets: str = ""

    def cpp(self) -> str:
        element = ELEMENTS[self.dtype].cpp
        if self.role == "scratch":
            return f"scratch_operand<{element}>"
        if self.role == "result":
            return f"result_operand<{element}>"
        if self.role == "nearby":
            return f"nearby_operand<{element}, {self.offsets}>"
        const = "" if self.role in WRITTEN_ROLES else "const "
        role = PLAIN_ROLES.get(self.role, self.role)
        array = f"array_operand<{const}{element}, role::{role}>"
        wrapper = {"neighbours": "neighbours", "point_update": "update"}.get(self.role)
        return f"{wrapper}_operand<{element}, {array}>" if wrapper else array


class Written(NamedTuple):
    """A step as C++."""

    # These are in the step's own namespace, and declare the operator `op`.
    lines: Sequence[str]
    # Makes the bytes that the operator starts with, from `Step.numbers`.
    pack: Callable[[Sequence[Any]], bytes] = lambda _: b""
    # What must come before that namespace.
    preamble: Sequence[str] = ()


class OwnStep(ABC):
    """A step of the user's own, once the dtypes of its lines and operands are known."""

    pattern: str
    reverse: bool
    # Those of `Step.arrays`.
    operands: Sequence[Operand]
    # The dtypes of its results for each point, as they are computed and as an array would store
    # them, and of those for each line that the call returns.
    results: Sequence[str]
    stored: Sequence[str]
    finals: Sequence[str] = ()
    # Of the numbers in a traced sweep's state.
    states: Sequence[str] = ()

    @abstractmethod
    def written(
        self,
        working: WorkingType,
        before: Sequence[str],
        after: Sequence[str],
        extras: Sequence[str],
    ) -> Written:
        """`before` and `after` are the dtypes of the lines' fields. Further results go to arrays
        whose dtypes are `extras`."""

    def groups(self, operands: Sequence[Operand]) -> list[list[int]]:
        """The numbers of the operands in each of the tuples that a work has."""
        if self.pattern == "for_each":
            return [list(range(len(operands)))]
        groups: list[list[int]] = [[], [], []]
        for k, (role, *_) in enumerate(operands):
            groups[0 if role in _LINE_INPUTS else 2 if role == "line_output" else 1].append(k)
        return groups[:2] if self.pattern == "map" else groups

    def checked_type(self, working: str, op: str, operands: Sequence[Operand]) -> str:
        """One of the structs of include/bkma/jit/outline.hpp."""
        tuples = [
            f"tuple<{', '.join(operands[k].cpp() for k in group)}>"
            for group in self.groups(operands)
        ]
        given = ",\n    ".join([f"{working}, {op}", *tuples])
        if self.pattern in ("map", "for_each"):
            return f"checked_{self.pattern}<{given}{', any_team' * (self.pattern != 'map')}>"
        flags = [str(flag).lower() for flag in (self.reverse, self.pattern == "reduce")]
        return f"checked_sweep<{given}, {', '.join(flags)}>"
