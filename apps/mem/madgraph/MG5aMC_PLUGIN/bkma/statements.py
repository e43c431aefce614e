"""Writes a program's statements in the subset that C++ and OpenCL C share."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .process import CardEntry, Process
from .program import HOST, Products, Program, Statement
from .scalars import ROUNDING, Node, Op, Real

STATEMENTS_BETWEEN_FENCES = 64


@dataclass(frozen=True)
class Dialect:
    maths: str
    """What goes before `sqrt`."""
    no_unroll: str
    fence: str
    """Keeps the compiler from moving arithmetic far, if there is a way."""


def _wrapped(text: str, depth: int) -> str:
    indent = "  " * depth
    return textwrap.fill(
        text, 100, initial_indent=indent, subsequent_indent=indent + "    ", break_on_hyphens=False
    )


def _signed_sum(terms: list[tuple[float, str]]) -> str:
    text = "".join(f" {'-' if sign < 0 else '+'} {term}" for sign, term in terms)
    return text[3:] if text[1] == "+" else "-" + text[3:]


class Writer:
    """The code reads the momenta from `p`, and what the host has computed from `k`."""

    def __init__(self, process: Process, program: Program) -> None:
        self._process = process
        self._program = program
        on_device = [s for d in range(len(program.loops) + 1) for s in program.statements[d]]
        read = {node for each in on_device for node in each.reads()} | {program.factor.node}
        on_host = [each.node for each in program.statements[HOST] if each.node]
        self.constants = [node for node in on_host if node in read]
        self._host_names = {
            node: node.label.removeprefix("mdl_") or f"c{k}" for k, node in enumerate(on_host)
        }
        self._names = {node: f"k[{k}]" for k, node in enumerate(self.constants)}
        for k, node in enumerate(each.node for each in on_device if each.node):
            self._names[node] = f"v{k}"

    def constructor(self) -> str:
        lines = [
            self._statement(s, self._host_names, "std::") for s in self._program.statements[HOST]
        ]
        lines += [
            f"k[{k}] = card.finite({self._host_names[node]});"
            for k, node in enumerate(self.constants)
        ]
        return "\n".join(_wrapped(line, 1) for line in lines)

    def body(self, dialect: Dialect, indent: int) -> str:
        lines = self._body_lines(dialect)
        return "\n".join(_wrapped(text, indent + depth) for text, depth in lines if text)

    def _body_lines(self, dialect: Dialect) -> Iterator[tuple[str, int]]:
        program = self._program
        yield "double sum = 0;", 1
        for depth in range(len(program.loops) + 1):
            if depth:
                loop, counter = program.loops[depth - 1], f"round{depth}"
                rounds = math.prod(loop.values())
                yield dialect.no_unroll, depth
                yield f"for (int {counter} = 0; {counter} < {rounds}; ++{counter}) {{", depth
                for leg, states in loop.items():
                    rounds //= states
                    digit = f"{counter} / {rounds} % {states}" if len(loop) > 1 else counter
                    yield f"const int spin{leg} = {digit};", depth + 1
            for k, statement in enumerate(program.statements[depth], 1):
                if k % STATEMENTS_BETWEEN_FENCES == 0:
                    yield dialect.fence, depth + 1
                yield self._statement(statement, self._names, dialect.maths), depth + 1
        for depth in range(len(program.loops), 0, -1):
            yield "}", depth
        yield f"return {self._value(program.factor, self._names)} * sum;", 1

    def _statement(self, statement: Statement, names: dict[Node, str], maths: str) -> str:
        node = statement.node
        if node is None:
            return f"sum += {self._sum(statement.products, names)};"
        if statement.products:
            return f"const double {names[node]} = {self._sum(statement.products, names)};"
        return f"const double {names[node]} = {self._operation(node, names, maths)};"

    def _operation(self, node: Node, names: dict[Node, str], maths: str) -> str:
        values = [self._value(each, names) for each in node.operands]
        match node.op:
            case Op.CARD:
                entry = self._process.parameters[node.label]
                assert isinstance(entry, CardEntry)
                method = "positive" if entry.block == "mass" else "get"
                return f'card.{method}("{entry.block}", {entry.code})'
            case Op.MOMENTUM:
                return f"p{node.label}"
            case Op.RECIPROCAL:
                return f"1 / {values[0]}"
            case Op.SQRT:
                return f"{maths}sqrt({values[0]})"
            case Op.IF_POSITIVE:
                return f"{values[0]} > 0 ? {values[1]} : {values[2]}"
            case _:
                tests = [f"spin{node.label} == {k} ? {each} : " for k, each in enumerate(values)]
                return "".join(tests[:-1]) + values[-1]

    def _value(self, value: Real, names: dict[Node, str]) -> str:
        return self._sum([(value.factor, (value.node,) if value.node else ())], names)

    def _sum(self, products: Products, names: dict[Node, str]) -> str:
        """Terms with the same constant share one multiplication by it."""
        groups: dict[float, list[tuple[float, str]]] = defaultdict(list)
        terms = []
        # A chain of multiply-adds is shortest if it starts with what is no product.
        for factor, nodes in sorted(products, key=lambda product: len(product[1])):
            size = abs(factor)
            if nodes:
                size = next((x for x in (1.0, *groups) if abs(x - size) < ROUNDING * size), size)
                groups[size].append((factor, "*".join(names[node] for node in nodes)))
            else:
                terms.append((factor, repr(float(size))))
        terms += groups.pop(1.0, [])
        for size, group in groups.items():
            if len(group) == 1:
                terms.append((group[0][0], f"{size!r}*{group[0][1]}"))
            else:
                terms.append((1, f"{size!r}*({_signed_sum(group)})"))
        return _signed_sum(terms)
