"""Finds whether a step is affine in its state, and if so, how pieces of a line combine.

A step is affine if it takes the state s to A s + b, where A and b do not depend on s. A piece of a
line then does the same, and its A and b are its summary. To extend a piece by a point, b goes
through the step itself, and each column of A through the step's linear part.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from .._elements import ELEMENTS, is_inexact
from .graph import Builder, Node, cast, literal, ordered

# With more numbers in a state, a summary would not fit a GPU thread's registers.
_MOST_COUPLED = 4
_WIDER = {"float32": "float64", "complex64": "complex128"}

# A value for each number of the state. None is a value that is always 0.
_Column = list[Node | None]
_Rule = Callable[[Node, _Column], Node | None]


@dataclass
class Summary:
    """Its members are leaves, which `named` makes for a C++ variable."""

    shifts: list[Node]
    # By (row, column): the entries of A that are not always 0. None is one that is always 1.
    factors: dict[tuple[int, int], Node | None]
    # Whether an entry links its two numbers, if some pieces do not: `where` may cut it, or the
    # step may replace a number. A factor of 0 would not do, since it lets a NaN through.
    links: dict[tuple[int, int], Node]

    def members(self) -> list[Node]:
        factors = [each for each in self.factors.values() if each is not None]
        return [*factors, *self.shifts, *self.links.values()]

    def named(self, variable: str) -> "Summary":
        def rename(member: Node) -> Node:
            return replace(member, detail=f"{variable}.{member.detail}")

        return Summary(
            [rename(each) for each in self.shifts],
            {at: each and rename(each) for at, each in self.factors.items()},
            {at: rename(each) for at, each in self.links.items()},
        )


class AffineStep:
    def __init__(self, build: Builder, states: Sequence[Node], after: Sequence[Node]) -> None:
        """`after` is the state that follows `states`. Use `find`, unless the step is affine."""
        self._build = build
        self._states = states
        self._after = after
        self._dependent = _dependent_on(states, after)
        self.summary = self._lay_out()

    @classmethod
    def find(
        cls, build: Builder, states: Sequence[Node], after: Sequence[Node]
    ) -> "AffineStep | None":
        dependent = _dependent_on(states, after)
        if not all(_is_affine(node, dependent) for node in dependent if node not in states):
            return None
        step = cls(build, states, after)
        factors = [each for each in step.summary.factors.values() if each is not None]
        has_bools = any(each.dtype == "bool" and each in dependent for each in after)
        return None if has_bools or len(factors) > _MOST_COUPLED**2 else step

    def as_recurrence(self) -> tuple[Node, Node] | None:
        """A and b, if the state is one real number which the step uses once."""
        dtype = self._states[0].dtype
        is_simple = all(
            node.dtype == dtype and sum(each in self._dependent for each in node.args) < 2
            for node in self._dependent
        )
        if len(self._states) > 1 or ELEMENTS[dtype].kind != "f" or not is_simple:
            return None
        if self.summary.links or self.summary.factors[0, 0] is None:
            return None
        (scale,) = self._through([literal(1, dtype)], self._linear)
        (shift,) = self._through([None], self._linear, keeps_constants=True)
        return scale or literal(0, dtype), shift or literal(0, dtype)

    def of_one_point(self) -> list[Node]:
        """The members of a summary."""
        shifts = self._through([None] * len(self._states), self._linear, keeps_constants=True)
        summary = self.summary
        identity = Summary(
            [],
            {
                at: each and literal(int(at[0] == at[1]), each.dtype)
                for at, each in summary.factors.items()
            },
            {at: literal(at[0] == at[1], "bool") for at in summary.links},
        )
        return self._with_columns_extended(identity, shifts)

    def extended(self, piece: Summary) -> list[Node]:
        """The members after one more point."""
        shifts = self._through(list(piece.shifts), self._linear, keeps_constants=True)
        return self._with_columns_extended(piece, shifts)

    def advanced(self, states: Sequence[Node], piece: Summary) -> list[Node]:
        """The state after a piece."""
        return [
            cast(self._row(piece, row, list(states), shift), shift.dtype)
            for row, shift in enumerate(piece.shifts)
        ]

    def combined(self, first: Summary, second: Summary) -> list[Node]:
        """The members for one piece and then another."""
        both = Summary(self.advanced(first.shifts, second), {}, {})
        for (row, k), factor in self.summary.factors.items():
            zero = literal(0, factor.dtype) if factor else None
            both.factors[row, k] = zero and self._row(second, row, self._column(first, k), zero)
        for row, k in self.summary.links:
            both.links[row, k] = literal(False, "bool")
            for middle in range(len(self._states)):
                if (row, middle) in second.links and (middle, k) in first.links:
                    via = self._apply(
                        "bitwise_and", second.links[row, middle], first.links[middle, k]
                    )
                    both.links[row, k] = self._apply("bitwise_or", both.links[row, k], via)
        return both.members()

    def _lay_out(self) -> Summary:
        shifts = [Node("point", each.dtype, detail=f"b{k}") for k, each in enumerate(self._states)]
        summary = Summary(shifts, {}, {})
        linked_by_one_point = set()
        for k in range(len(shifts)):
            column: _Column = [None] * len(shifts)
            after: _Column = [each if row == k else None for row, each in enumerate(shifts)]
            direct = self._through(after, self._linear)
            linked_by_one_point |= {(row, k) for row, each in enumerate(direct) if each}
            while any(new and not old for old, new in zip(column, after, strict=True)):
                for row, shift in enumerate(shifts):
                    if after[row] and not column[row]:
                        # Products of factors near 1 need more digits than the state has.
                        dtype = _WIDER.get(shift.dtype, shift.dtype)
                        column[row] = Node("point", dtype, detail=f"a{row}_{k}")
                after = self._through(column, self._linear)
            for row, factor in enumerate(column):
                if factor:
                    summary.factors[row, k] = None if row == k and after[k] is factor else factor
        chooses = any(node.op == "where" for node in self._dependent)
        if chooses or linked_by_one_point != set(summary.factors):
            for row, k in summary.factors:
                summary.links[row, k] = Node("point", "bool", detail=f"links{row}_{k}")
        return summary

    def _column(self, piece: Summary, k: int) -> _Column:
        return [
            piece.factors[row, k] or literal(1, _WIDER.get(state.dtype, state.dtype))
            if (row, k) in piece.factors
            else None
            for row, state in enumerate(self._states)
        ]

    def _with_columns_extended(self, piece: Summary, shifts: _Column) -> list[Node]:
        def settled(value: Node | None, like: Node) -> Node:
            return cast(value, like.dtype) if value else literal(0, like.dtype)

        rows = range(len(self._states))
        columns = [self._through(self._column(piece, k), self._linear) for k in rows]
        links = [
            self._through([piece.links.get((row, k)) for row in rows], self._link) for k in rows
        ]
        return Summary(
            list(map(settled, shifts, self._states)),
            {
                (row, k): each and settled(columns[k][row], each)
                for (row, k), each in piece.factors.items()
            },
            {(row, k): settled(links[k][row], each) for (row, k), each in piece.links.items()},
        ).members()

    def _row(self, piece: Summary, row: int, column: _Column, total: Node) -> Node:
        """Adds to `total` a row of the piece's A times the column."""
        for k, value in enumerate(column):
            if value is None or (row, k) not in piece.factors:
                continue
            term = value
            if factor := piece.factors[row, k]:
                term = self._apply("multiply", factor, value)
                # A factor may overflow although the state never does, as when it multiplies zeros.
                counts = self._apply("not_equal", value, literal(0, value.dtype))
                if (row, k) in piece.links:
                    counts = self._apply("bitwise_and", counts, piece.links[row, k])
                term = self._apply("where", counts, term, literal(0, term.dtype))
            total = term if total.op == "literal" else self._apply("add", total, term)
        return total

    def _through(self, column: _Column, rule: _Rule, keeps_constants: bool = False) -> _Column:
        """Runs the step on the column. Terms that do not depend on the state count as 0."""
        values: dict[Node, Node | None] = dict(zip(self._states, column, strict=True))

        def term(node: Node) -> Node | None:
            return values.get(node, node if keeps_constants else None)

        for node in self._dependent:
            if node not in values:
                values[node] = rule(node, [term(each) for each in node.args])
        return [term(each) for each in self._after]

    def _linear(self, node: Node, terms: _Column) -> Node | None:
        if node.op in ("multiply", "divide"):
            args = [t if a in self._dependent else a for a, t in zip(node.args, terms, strict=True)]
            return self._apply(node.op, args[0], args[1]) if args[0] and args[1] else None
        if node.op == "where":
            return self._chosen(node, terms)
        if node.op in ("cast", "complex"):
            # A column is wider than the step's own values, and stays so.
            value = terms[0]
            return value and cast(value, self._build.common(value, literal(0, node.dtype))[0])
        if terms[-1] is None:
            return terms[0]
        if terms[0] is None or node.op == "negative":
            return terms[-1] if node.op == "add" else self._apply("negative", terms[-1])
        return self._apply(node.op, terms[0], terms[-1])

    def _link(self, node: Node, terms: _Column) -> Node | None:
        if node.op == "where":
            return self._chosen(node, terms)
        linked = [each for each in terms if each]
        return self._apply("bitwise_or", *linked) if len(linked) == 2 else next(iter(linked), None)

    def _chosen(self, node: Node, terms: _Column) -> Node | None:
        if some := terms[1] or terms[2]:
            zero = literal(0, some.dtype)
            return self._apply("where", node.args[0], terms[1] or zero, terms[2] or zero)
        return None

    def _apply(self, op: str, *args: Node) -> Node:
        return self._build.apply(op, *args)


def _dependent_on(states: Sequence[Node], after: Sequence[Node]) -> Mapping[Node, None]:
    """The nodes that depend on the state, each after its arguments."""
    found = dict.fromkeys(states)
    for node in ordered(after):
        if any(each in found for each in node.args):
            found[node] = None
    return found


def _is_affine(node: Node, dependent: Mapping[Node, None]) -> bool:
    varies = [each in dependent for each in node.args]
    if node.op in ("cast", "complex"):
        # A narrow integer wraps round, which a wider type would not undo.
        source = node.args[0].dtype
        return source == node.dtype or (is_inexact(node.dtype) and is_inexact(source))
    if node.op == "multiply":
        return not all(varies)
    if node.op == "divide":
        return not varies[1]
    if node.op == "where":
        return not varies[0]
    return node.op in ("add", "subtract", "negative")
