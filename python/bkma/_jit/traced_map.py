"""A traced function as the C++ operator of a map."""

from collections.abc import Sequence

from .._elements import ELEMENTS, computed_as
from .graph import Node, ordered
from .step import Operand, Written
from .storage import WorkingType
from .traced import Trace, TracedStep
from .writer import Operator, packer, varying_among

# The largest that `bkma.map` takes. It stands for no bound at all, with any boundary.
ANY_REACH = 2**31 - 1


class TracedMap(TracedStep):
    def __init__(self, trace: Trace, operands: Sequence[Operand], fields: Sequence[str]) -> None:
        super().__init__(trace, operands, fields)
        self._settle_results(self._build.from_tape(trace.tape, trace.results, self._leaf))
        nodes = ordered(self._results)
        reads = [each for each in nodes if each.op == "read" and isinstance(each.detail[0], int)]
        self._offsets = [each.detail[1] for each in reads]
        self._reach = max((abs(each.detail[1]) for each in reads if not each.args), default=0)
        bases = {each.args[0] if each.args else None for each in reads}
        self._is_computed = bool(bases - {None})
        # If a line's reads are all at one computed offset plus constants, they are a window that
        # slides along it, which is as fast as constant offsets are.
        slides = len(bases) == 1 and not bases & varying_among(nodes) and trace.reach != ANY_REACH
        self._window_base = bases.pop() if slides else None
        if self._is_computed and trace.reach is None:
            raise TypeError(
                "an offset is computed, so bkma cannot tell how far it goes; give its largest "
                "size as reach=..."
            )
        if trace.reach is not None and self._reach > trace.reach:
            raise ValueError(f"fn reads {self._reach} points away, but reach is {trace.reach}")

    def written(
        self,
        working: WorkingType,
        before: Sequence[str],
        after: Sequence[str],
        extras: Sequence[str],
    ) -> Written:
        first = min(self._offsets, default=0)

        def load(read: Node, args: list[str]) -> str:
            source, offset = read.detail
            if self._window_base and isinstance(source, int):
                return working.take(f"old[{offset - first}]", before, source)
            terms = ["i", *(f"+ as_offset({each})" for each in args)]
            if offset:
                terms.append(f"{'-' if offset < 0 else '+'} {abs(offset)}")
            if isinstance(source, int):
                return working.take(f"old[{' '.join(terms)}]", before, source)
            return f"static_cast<{ELEMENTS[read.dtype].cpp}>({source}[{' '.join(terms)}])"

        parameters = ", ".join(["const auto& old", "index i", *self._point_parameters(extras)])
        call = self._giving_results(
            f"{working.cpp} operator()({parameters})", working, after, extras
        )
        op = Operator([call], self._parameters("line_value"), load, self._sizes())
        if self._window_base:
            op.offset = Node("offset", "int64", (self._window_base,), first)
        return Written(op.lines(), packer(op.numbers()))

    def _sizes(self) -> list[str]:
        if not self._is_computed:
            return [f"static constexpr index reach = {self._reach};"]
        # A constant reach would put the window in registers, which a GPU cannot index.
        sizes = [f"index reach = {self._trace.reach};"] * (self._trace.reach != ANY_REACH)
        if self._window_base:
            width = max(self._offsets) - min(self._offsets) + 1
            sizes.append(f"static constexpr index width = {width};")
        return sizes

    def _leaf(self, words: list[str], args: list[Node]) -> Node:
        if words[0] == "operand":
            return self._operands[int(words[1])]
        source, k, offset = words[1], int(words[2]), int(words[3])
        if args and ELEMENTS[args[0].dtype].kind not in "biu":
            raise TypeError(
                f"an offset has dtype {args[0].dtype}, but must be an integer; "
                "use np.floor(offset).astype(int)"
            )
        if source == "field":
            return Node("read", self._fields[k].dtype, tuple(args), (k, offset))
        dtype = computed_as(self.operands[k].dtype)
        return Node("read", dtype, tuple(args), (f"operand{k}", offset))
