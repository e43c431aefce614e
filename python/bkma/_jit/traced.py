"""What the steps that come from traced functions share."""

from collections.abc import Sequence
from typing import NamedTuple

from .._elements import ELEMENTS, computed_as
from .graph import Builder, Node, cast
from .step import Operand, OwnStep
from .storage import WorkingType, result_dtype
from .writer import Function


class Trace(NamedTuple):
    """The `Step.code` of a traced step. Its integers are lines of the tape."""

    origin: str
    pattern: str
    tape: str
    # What each of `Step.arrays` is: "operand", "field" of the lines, or "init".
    uses: tuple[str, ...]
    # The field that counts as x, of those that an earlier step of a chain gives.
    lead: int
    results: tuple[int, ...]
    reach: int | None = None
    inits: tuple[int, ...] = ()
    states: tuple[int, ...] = ()
    # It is empty if lines must not be cut.
    combined: tuple[int, ...] | None = None
    reverse: bool = False
    returns_final: bool = False


class TracedStep(OwnStep):
    def __init__(self, trace: Trace, operands: Sequence[Operand], fields: Sequence[str]) -> None:
        self.pattern = trace.pattern
        self.reverse = trace.reverse
        self.operands = operands
        self._trace = trace
        self._x_dtype = fields[trace.lead]
        self._build = Builder(self._x_dtype)
        self._fields = [
            Node("field", computed_as(dtype), detail=k) for k, dtype in enumerate(fields)
        ]
        self._operands = list(map(_leaf_for, range(len(operands)), operands))
        self._results: list[Node] = []

    def _settle_results(self, results: Sequence[Node]) -> None:
        self._results = [self._build.settled(each) for each in results]
        self.results = [each.dtype for each in self._results]
        self.stored = [result_dtype(each, self._x_dtype) for each in self.results]

    def _parameters(self, *roles: str) -> list[str]:
        return [
            f"{f'line<{ELEMENTS[dtype].cpp}>' if role == 'neighbours' else ELEMENTS[dtype].cpp} "
            f"operand{k}"
            for k, (role, dtype) in enumerate(self.operands)
            if role in roles
        ]

    def _point_parameters(self, extras: Sequence[str]) -> list[str]:
        outputs = [f"{ELEMENTS[dtype].cpp}& extra{k}" for k, dtype in enumerate(extras)]
        return [*self._parameters("point_value", "neighbours"), *outputs]

    def _giving_results(
        self, signature: str, working: WorkingType, after: Sequence[str], extras: Sequence[str]
    ) -> Function:
        def ending(names: list[str]) -> list[str]:
            stores = [
                f"extra{k} = {ELEMENTS[dtype].cpp}({name});"
                for k, (dtype, name) in enumerate(zip(extras, names[len(after) :], strict=True))
            ]
            return [*stores, *working.give(names[: len(after)], after)]

        dtypes = map(computed_as, [*after, *extras])
        return Function(signature, list(map(cast, self._results, dtypes)), ending)


def _leaf_for(k: int, operand: Operand) -> Node:
    dtype = computed_as(operand.dtype)
    name = f"operand{k}" if dtype == operand.dtype else f"static_cast<float>(operand{k})"
    return Node("line" if operand.role == "line_value" else "point", dtype, detail=name)
