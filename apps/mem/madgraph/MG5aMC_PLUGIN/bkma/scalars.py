"""Symbolic arithmetic on real numbers, recorded as a graph in which no operation occurs twice.

Zeros, signs and factors of i cost nothing here. That alone removes vanishing helicities, and most
of the arithmetic on sparse spinors and real polarisations.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

ROUNDING = 1e-14
"""Constants that differ by less are the same number, reached by two routes."""

MOMENTA = 1
"""The bit of `Node.inputs` for the point. Bit `leg + 1` is for that leg's spin state."""


class Op(Enum):
    CARD = auto()
    MOMENTUM = auto()
    ADD = auto()
    MULTIPLY = auto()
    RECIPROCAL = auto()
    SQRT = auto()
    IF_POSITIVE = auto()
    BY_STATE = auto()


@dataclass(eq=False, slots=True)
class Node:
    graph: Graph
    number: int
    op: Op
    operands: tuple[Real, ...]
    label: str
    inputs: int


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[tuple[object, ...], Node] = {}

    def make(self, op: Op, *operands: Real, label: str = "", inputs: int = 0) -> Real:
        key = (op.value, label, *[(each.factor, each.node) for each in operands])
        node = self._nodes.get(key)
        if node is None:
            for each in operands:
                inputs |= each.node.inputs if each.node else 0
            node = self._nodes[key] = Node(self, len(self._nodes), op, operands, label, inputs)
        return Real(1.0, node)

    def by_state(self, leg: int, choices: Sequence[Real]) -> Real:
        """The choice that the loop over this leg's spin states has come to."""
        if all(each == choices[0] for each in choices):
            return choices[0]
        return self.make(Op.BY_STATE, *choices, label=str(leg), inputs=MOMENTA | 2 << leg)


@dataclass(slots=True)
class Real:
    """A constant times a node, or the constant alone."""

    factor: float
    node: Node | None = None

    def __bool__(self) -> bool:
        return self.factor != 0

    def __neg__(self) -> Real:
        return Real(-self.factor, self.node) if self else ZERO

    def __sub__(self, other: Real) -> Real:
        return self + -other

    def __add__(self, other: Real) -> Real:
        if not self or not other:
            return self or other
        if self.node is other.node:
            total = self.factor + other.factor
            return Real(total, self.node) if abs(total) > ROUNDING * abs(self.factor) else ZERO
        if self.node is None or (other.node and other.node.number < self.node.number):
            return other + self
        ratio = other.factor / self.factor
        if abs(abs(ratio) - 1) < ROUNDING:
            ratio = math.copysign(1, ratio)
        made = self.node.graph.make(Op.ADD, Real(1.0, self.node), Real(ratio, other.node))
        return Real(self.factor, made.node)

    def __mul__(self, other: Real) -> Real:
        factor = self.factor * other.factor
        if factor == 0:
            return ZERO
        a, b = self.node, other.node
        if a is None or b is None:
            return Real(factor, a or b)
        if b.number < a.number:
            a, b = b, a
        return Real(factor, a.graph.make(Op.MULTIPLY, Real(1.0, a), Real(1.0, b)).node)

    def reciprocal(self) -> Real:
        node = self.node and self.node.graph.make(Op.RECIPROCAL, Real(1.0, self.node)).node
        return Real(1 / self.factor, node)

    def sqrt(self) -> Real:
        return self.node.graph.make(Op.SQRT, self) if self.node else Real(math.sqrt(self.factor))

    def if_positive(self, then: Real, otherwise: Real) -> Real:
        if self.node is None or then == otherwise:
            return then if self.factor > 0 else otherwise
        return self.node.graph.make(Op.IF_POSITIVE, self, then, otherwise)


ZERO = Real(0.0)
ONE = Real(1.0)


class Complex:
    __slots__ = ("im", "re")

    def __init__(self, re: Real = ZERO, im: Real = ZERO) -> None:
        self.re = re
        self.im = im

    @staticmethod
    def of(number: complex) -> Complex:
        return Complex(Real(number.real), Real(number.imag))

    def __bool__(self) -> bool:
        return bool(self.re or self.im)

    def __neg__(self) -> Complex:
        return Complex(-self.re, -self.im)

    def __add__(self, other: Complex) -> Complex:
        return Complex(self.re + other.re, self.im + other.im)

    def __sub__(self, other: Complex) -> Complex:
        return Complex(self.re - other.re, self.im - other.im)

    def __mul__(self, other: Complex) -> Complex:
        return Complex(
            self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re
        )

    def conjugate(self) -> Complex:
        return Complex(self.re, -self.im)

    def norm(self) -> Real:
        return self.re * self.re + self.im * self.im

    def reciprocal(self) -> Complex:
        if not self.im:
            return Complex(self.re.reciprocal())
        return self.conjugate() * Complex(self.norm().reciprocal())


IMAGINARY_UNIT = Complex(ZERO, ONE)


def total(terms: Iterable[Complex]) -> Complex:
    return sum(terms, Complex())


def _factors(node: Node | None) -> Counter[Node]:
    if node is None:
        return Counter()
    if node.op is not Op.MULTIPLY:
        return Counter([node])
    return _factors(node.operands[0].node) + _factors(node.operands[1].node)


def _product(constant: float, factors: Counter[Node]) -> Real:
    result = Real(constant)
    for node in sorted(factors.elements(), key=lambda node: node.number):
        result *= Real(1.0, node)
    return result


def split_common_factor(values: Sequence[Complex]) -> tuple[Complex, list[Complex]]:
    """The factor that all values share, and what is left of each."""
    parts = [_factors(part.node) for value in values for part in (value.re, value.im) if part]
    common = parts[0] if parts else Counter()
    for part in parts:
        common = common & part

    def rest(part: Real) -> Real:
        return _product(part.factor, _factors(part.node) - common)

    return Complex(_product(1.0, common)), [Complex(rest(z.re), rest(z.im)) for z in values]
