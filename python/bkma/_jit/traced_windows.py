"""The traced functions of `reduce_windows`, as the C++ operator of a map."""

from collections.abc import Sequence
from typing import NamedTuple

from .._elements import computed_as
from .graph import Builder, Node, cast
from .step import OwnStep, Written
from .storage import WorkingType, result_dtype
from .writer import Function, Operator, cpp_type, packer


class WindowTrace(NamedTuple):
    """The `Step.code` of such a step. Its integers are lines of the tape."""

    origin: str
    tape: str
    # The field that counts as x, of those that an earlier step of a chain gives.
    lead: int
    inits: tuple[int, ...]
    summarised: tuple[int, ...]
    combined: tuple[int, ...]
    finished: tuple[int, ...]
    # The result has the dtype of x, whatever it is computed in.
    keeps_dtype: bool


class TracedWindows(OwnStep):
    pattern = "map"
    reverse = False
    operands = ()

    def __init__(self, trace: WindowTrace, fields: Sequence[str]) -> None:
        x_dtype = fields[trace.lead]
        build = Builder(x_dtype)
        leaves = {"field": [Node("field", computed_as(f), detail=k) for k, f in enumerate(fields)]}

        def nodes(lines: Sequence[int]) -> list[Node]:
            return build.from_tape(trace.tape, lines, lambda at, _: leaves[at[0]][int(at[1])])

        def as_summary(lines: Sequence[int]) -> list[Node]:
            return list(map(cast, nodes(lines), [each.dtype for each in self._summarised]))

        self._summarised = [build.settled(each) for each in nodes(trace.summarised)]
        for name in "first", "second":
            leaves[name] = [
                Node("point", each.dtype, detail=f"{name}.s{k}")
                for k, each in enumerate(self._summarised)
            ]
        self._inits, self._combined = as_summary(trace.inits), as_summary(trace.combined)
        self._finished = build.settled(nodes(trace.finished)[0])
        self.results = [x_dtype if trace.keeps_dtype else self._finished.dtype]
        self.stored = [result_dtype(self.results[0], x_dtype)]

    def written(
        self,
        working: WorkingType,
        before: Sequence[str],
        after: Sequence[str],
        extras: Sequence[str],
    ) -> Written:
        def returning(names: list[str]) -> list[str]:
            return [f"return {{{', '.join(names)}}};"]

        members = " ".join(f"{cpp_type(each)} s{k};" for k, each in enumerate(self._summarised))
        op = Operator(
            [
                Function("summary start()", self._inits, returning),
                Function(f"summary summarise({working.cpp} x)", self._summarised, returning),
                Function(
                    "summary combine(summary first, summary second)", self._combined, returning
                ),
                Function(
                    f"{working.cpp} finish(summary first)",
                    [cast(self._finished, computed_as(after[0]))],
                    lambda names: working.give(names, after),
                ),
            ],
            [],
            lambda field, _: working.take("x", before, field.detail),
            per_line=[f"struct summary {{ {members} }};"],
            base="window_at_run_time",
        )
        return Written(op.lines(), packer(op.numbers()))
