"""What the steps that come from traced functions share."""

from collections.abc import Sequence
from typing import NamedTuple

from .._arguments import check_broadcasts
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
    # What each of `Step.arrays` is: "operand", "field" of the lines, "init", or
    # "nearby:FIRST, LAST".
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
    # Its results keep the dtype that they are computed in, whatever that of x is.
    is_unrounded: bool = False
    # Its operator has `fades`, for `Step.fades` to fill.
    may_fade: bool = False


def name_of(use: str) -> str:
    return {"field": "a later array of x", "init": "init"}.get(use, "an operand")


def check_shape(use: str, own: Sequence[int], of_x: Sequence[int], axis: int) -> None:
    if use != "init":
        return check_broadcasts(name_of(use), own, of_x, "x")
    kept = [1] * (len(own) >= len(of_x))
    check_broadcasts("init", own, [*of_x[:axis], *kept, *of_x[axis + 1 :]], "the lines")


def operand_for(pattern: str, use: str, dtype: str, varies_on_axis: bool) -> Operand:
    if use.startswith("nearby"):
        return Operand("nearby", dtype, use.partition(":")[2])
    if use == "field" and pattern == "map":
        return Operand("neighbours", dtype)
    return Operand("point_value" if varies_on_axis else "line_value", dtype)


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
        self._operands = [leaf_for(f"operand{k}", each) for k, each in enumerate(operands)]
        self._results: list[Node] = []

    def _settle_results(self, results: Sequence[Node]) -> None:
        self._results = [self._build.settled(each) for each in results]
        self.results = [each.dtype for each in self._results]
        rounded = [result_dtype(each, self._x_dtype) for each in self.results]
        self.stored = self.results if self._trace.is_unrounded else rounded

    def _parameters(self, *roles: str) -> list[str]:
        forms = {"neighbours": "line<{}>", "nearby": "nearby_values<{}, {}>"}
        return [
            f"{forms.get(role, '{}').format(ELEMENTS[dtype].cpp, offsets)} operand{k}"
            for k, (role, dtype, offsets) in enumerate(self.operands)
            if role in roles
        ]

    def _point_parameters(self, extras: Sequence[str]) -> list[str]:
        outputs = [f"{ELEMENTS[dtype].cpp}& extra{k}" for k, dtype in enumerate(extras)]
        return [*self._parameters("point_value", "neighbours", "nearby"), *outputs]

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


def leaf_for(name: str, operand: Operand) -> Node:
    dtype = computed_as(operand.dtype)
    if dtype != operand.dtype:
        name = f"static_cast<float>({name})"
    return Node("line" if operand.role == "line_value" else "point", dtype, detail=name)
