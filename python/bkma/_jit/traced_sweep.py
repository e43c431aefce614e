"""A traced step as the C++ operator of a sweep or a reduce."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .._elements import ELEMENTS
from .affine import AffineStep
from .associativity import Combine
from .graph import Node, cast, ordered
from .step import Operand, Written
from .storage import WorkingType
from .traced import Trace, TracedStep, leaf_for
from .writer import Function, Operator, cpp_type, packer


class TracedSweep(TracedStep):
    def __init__(self, trace: Trace, operands: Sequence[Operand], fields: Sequence[str]) -> None:
        super().__init__(trace, operands, fields)
        self._nearby: dict[tuple[int, int], Node] = {}
        inits = self._nodes(trace.inits)
        self._types = self._state_types(inits)
        self._inits = self._as_state(inits)
        self._states = self._leaves_in("carried")
        nodes = self._nodes(trace.states + trace.results, state=self._states)
        self._after = self._as_state(nodes[: len(inits)])
        self._settle_results(nodes[len(inits) :])
        self.states = [each.dtype for each in self._types]
        self.finals = self.states if trace.returns_final else []
        is_serial = trace.combined == ()
        self._affine = (
            None if is_serial else AffineStep.find(self._build, self._states, self._after)
        )
        self._combine = self._given_combine(trace.combined) if trace.combined else None

    def written(
        self,
        working: WorkingType,
        before: Sequence[str],
        after: Sequence[str],
        extras: Sequence[str],
    ) -> Written:
        point = ", ".join([f"{working.cpp} x", "index", *self._point_parameters(extras)])
        functions = [
            Function("state start()", self._inits, self._returning_state),
            self._step(f"step(state& carried, {point})", working, after, extras),
        ]
        op = Operator(
            functions,
            self._parameters("line_value"),
            lambda field, _: working.take("x", before, field.detail),
            per_line=[self._state_declaration()],
        )
        if self._affine and (recurrence := self._affine.as_recurrence()):
            op.base = f"wide_range_affine_algebra<{cpp_type(self._types[0])}>"
            functions.append(Function(f"piece summarise({point})", recurrence, _returning_all))
        elif self._affine:
            members = " ".join(f"{cpp_type(m)} {m.detail};" for m in self._affine.summary.members())
            op.per_line = [*op.per_line, f"struct summary {{ {members} }};"]
            functions += self._derived_functions(self._affine, point)
        elif self._combine:
            functions += self._given_functions(self._combine, point)
        if self.finals:
            functions.append(self._finish())
        if self._trace.may_fade:
            op.members = ["fading fades;"]
            functions.append(self._is_finite())
        preamble = ["#include <bkma/ops/wide_range_affine.hpp>"] if op.base else []
        return Written(op.lines(), self._checking(packer(op.numbers())), preamble)

    def _nodes(self, lines: Sequence[int], **states: Sequence[Node]) -> list[Node]:
        leaves = {"field": self._fields, "operand": self._operands, **states}

        def leaf(words: list[str], _: list[Node]) -> Node:
            if words[0] != "old":
                return leaves[words[0]][int(words[1])]
            k, offset = map(int, words[2:])
            made = leaf_for(f"operand{k}[{offset}]", self.operands[k])
            return self._nearby.setdefault((k, offset), made)

        return self._build.from_tape(self._trace.tape, lines, leaf)

    def _state_types(self, inits: Sequence[Node]) -> list[Node]:
        """Steps from `init` until no dtype of the state changes, as a Python loop would."""
        types = list(inits)
        # A Python number may meet a dtype only after it has passed through the state's others.
        for settles in False, True:
            before = None
            while before != (now := [(each.dtype, each.loose) for each in types]):
                after = self._nodes(self._trace.states, state=types)
                before = now
                types = [self._holding(*pair, settles) for pair in zip(types, after, strict=True)]
        return types

    def _holding(self, old: Node, new: Node, settles: bool) -> Node:
        if old.is_python_number and new.is_python_number and not settles:
            return self._build.apply("add", old, new)
        dtype, loose = self._build.common(old, new)
        return Node("point", dtype, loose=loose and dtype == "int64")

    def _as_state(self, nodes: Sequence[Node]) -> list[Node]:
        return [cast(node, like.dtype) for node, like in zip(nodes, self._types, strict=True)]

    def _leaves_in(self, variable: str) -> list[Node]:
        names = (
            [variable] if len(self._types) == 1 else [f"{variable}.s{k}" for k in self._places()]
        )
        return [
            Node("point", like.dtype, detail=name, loose=like.loose)
            for like, name in zip(self._types, names, strict=True)
        ]

    def _places(self) -> range:
        return range(len(self._types))

    def _state_declaration(self) -> str:
        if len(self._types) == 1:
            return f"using state = {cpp_type(self._types[0])};"
        members = " ".join(f"{cpp_type(self._types[k])} s{k};" for k in self._places())
        return f"struct state {{ {members} }};"

    def _state_of(self, names: Sequence[str]) -> str:
        return names[0] if len(self._types) == 1 else f"{{{', '.join(names)}}}"

    def _returning_state(self, names: list[str]) -> list[str]:
        return [f"return {self._state_of(names)};"]

    def _step(
        self, signature: str, working: WorkingType, after: Sequence[str], extras: Sequence[str]
    ) -> Function:
        count = len(self._types)
        results = Function(f"void {signature}")
        if self.pattern == "sweep":
            results = self._giving_results(f"{working.cpp} {signature}", working, after, extras)
        return Function(
            results.signature,
            [*self._after, *results.values],
            lambda names: [
                f"carried = {self._state_of(names[:count])};",
                *results.ending(names[count:]),
            ],
        )

    def _is_finite(self) -> Function:
        return Function(
            "bool is_finite(const state& carried)",
            [self._build.apply("isfinite", each) for each in self._states],
            lambda names: [f"return {' && '.join(names)};"],
        )

    def _finish(self) -> Function:
        outputs = [f"{ELEMENTS[dtype].cpp}& final{k}" for k, dtype in enumerate(self.finals)]
        return Function(
            f"void finish({', '.join(['const state& last', *outputs])})",
            self._leaves_in("last"),
            lambda names: [f"final{k} = {name};" for k, name in enumerate(names)],
        )

    def _derived_functions(self, affine: AffineStep, point: str) -> list[Function]:
        piece, first, second = map(affine.summary.named, ("piece", "first", "second"))
        return [
            Function(f"summary summarise({point})", affine.of_one_point(), _returning_all),
            Function(
                f"void extend(summary& piece, {point})",
                affine.extended(piece),
                lambda names: [f"piece = {{{', '.join(names)}}};"],
            ),
            Function(
                "summary combine(const summary& first, const summary& second)",
                affine.combined(first, second),
                _returning_all,
            ),
            Function(
                "state advance(const state& before, const summary& piece)",
                affine.advanced(self._leaves_in("before"), piece),
                self._returning_state,
            ),
        ]

    def _given_combine(self, lines: Sequence[int]) -> Combine:
        first, second = self._leaves_in("first"), self._leaves_in("second")
        combined = self._as_state(self._nodes(lines, first=first, second=second))
        return Combine(self._inits, self._states, self._after, first, second, combined)

    def _given_functions(self, combine: Combine, point: str) -> list[Function]:
        from_init = dict(zip(self._states, self._inits, strict=True))
        for node in ordered(self._after):
            if node not in from_init and any(each in from_init for each in node.args):
                args = tuple(from_init.get(each, each) for each in node.args)
                from_init[node] = replace(node, args=args)
        alone = [from_init.get(each, each) for each in self._after]
        return [
            Function(f"state summarise({point})", alone, self._returning_state),
            Function(
                f"void extend(state& carried, {point})",
                self._after,
                lambda names: [f"carried = {self._state_of(names)};"],
            ),
            Function(
                "state combine(const state& first, const state& second)",
                combine.combined,
                self._returning_state,
            ),
        ]

    def _checking(self, pack: Callable[[Sequence[Any]], bytes]) -> Callable[[Sequence[Any]], bytes]:
        """Whether a `combine` is right may depend on the numbers, so each new set is tested."""
        if (combine := self._combine) is None:
            return pack
        checked = ordered([*combine.inits, *combine.after, *combine.combined])
        places = [each.detail for each in checked if each.op == "number"]

        @functools.lru_cache(maxsize=256)
        def check(*values: Any) -> None:
            # An affine step runs by the `combine` that is derived from it, whatever its `init`.
            combine.check(dict(zip(places, values, strict=True)), against_step=not self._affine)

        def check_and_pack(numbers: Sequence[Any]) -> bytes:
            packed = pack(numbers)
            check(*[numbers[k] for k in places])
            return packed

        return check_and_pack


def _returning_all(names: list[str]) -> list[str]:
    return [f"return {{{', '.join(names)}}};"]
