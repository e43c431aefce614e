"""Turns sums of diagrams into a recursion over off-shell currents.

Every diagram is hung from the same external leg, and the sum for each colour flow is factorised
from that root down. For all diagrams of a process this finds the Berends-Giele recursion, and it
stays exact for any subset of them, such as a decay chain.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .process import Chiral, Contact, Line, Process, Rule, TripleGauge, Vertex

_NEGLIGIBLE = 1e-9
"""Weights are ratios of small integers, so anything below this is a rounded zero."""


@dataclass(frozen=True)
class Junction:
    """A rule with one slot open. The other slots hold `lines`, in order."""

    rule: Rule
    open_slot: int
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Term:
    weight: complex
    junction: Junction
    inputs: tuple[Current, ...]


@dataclass(frozen=True, eq=False)
class Current:
    """The sum of its terms, or an external leg if it has none."""

    line: Line
    terms: tuple[Term, ...]


TreeSum = dict[int, complex]
Tensor = dict[tuple[int, ...], complex]


def _junction(rule: Rule, lines: tuple[Line, ...], open_slot: int) -> tuple[int, Junction]:
    """A sign, and a form that does not depend on the order in which MadGraph gave the bosons."""
    others = [slot for slot in range(len(lines)) if slot != open_slot]
    if isinstance(rule, Chiral):
        return 1, Junction(rule, open_slot, tuple(lines[slot] for slot in others))
    order = [open_slot, *sorted(others, key=lambda slot: lines[slot].legs)]
    sign = 1
    if isinstance(rule, TripleGauge):
        sign = 1 if (order[1] - order[0]) % 3 == 1 else -1
    else:
        moved = [(order.index(a), order.index(b)) for a, b in rule.pairs]
        rule = Contact(rule.coupling, tuple(sorted((min(pair), max(pair)) for pair in moved)))
    return sign, Junction(rule, 0, tuple(lines[slot] for slot in order[1:]))


def _products(tensor: Tensor) -> Iterator[list[TreeSum]]:
    """Writes a tensor as a sum of outer products, by Gaussian elimination on its first index."""
    while tensor:
        pivot = min(tensor)
        first = {key[0]: value for key, value in tensor.items() if key[1:] == pivot[1:]}
        if len(pivot) == 1:
            yield [first]
            return
        rest = {k[1:]: value / tensor[pivot] for k, value in tensor.items() if k[0] == pivot[0]}
        for factors in _products(rest):
            yield [first, *factors]
        left = dict(tensor)
        for (a, x), (b, y) in itertools.product(first.items(), rest.items()):
            left[(a, *b)] = left.get((a, *b), 0) - x * y
        tensor = {key: value for key, value in left.items() if abs(value) > _NEGLIGIBLE}


class _Factoriser:
    def __init__(self, all_legs: int) -> None:
        self._all_legs = all_legs
        # A tree is a number: 0 for an external leg, else a junction and the trees on its lines.
        self._trees: list[tuple[Junction, tuple[int, ...]]] = []
        self._numbers: dict[tuple[Junction, tuple[int, ...]], int] = {}
        self._currents: dict[tuple[object, ...], Current] = {}

    def trees(self, ends: dict[int, tuple[Vertex, int]], legs: int) -> TreeSum:
        """The part of a diagram that holds `legs`. `ends` finds a slot by the legs beyond it."""
        if legs.bit_count() == 1:
            return {0: 1}
        vertex, open_slot = ends[self._all_legs ^ legs]
        result: TreeSum = defaultdict(complex)
        for weight, rule in vertex.rules:
            sign, junction = _junction(rule, vertex.lines, open_slot)
            below = [self.trees(ends, line.legs).items() for line in junction.lines]
            for choice in itertools.product(*below):
                tree = (junction, tuple(number for number, _ in choice))
                if tree not in self._numbers:
                    self._trees.append(tree)
                    self._numbers[tree] = len(self._trees)
                result[self._numbers[tree]] += sign * weight * math.prod(w for _, w in choice)
        return result

    def current(self, line: Line, trees: TreeSum) -> tuple[complex, Current]:
        """A weight and a current. Sums that are proportional share their current."""
        weight = trees[min(trees)]
        trees = {tree: trees[tree] / weight for tree in sorted(trees)}
        key = (line, *[(tree, round(w.real, 9), round(w.imag, 9)) for tree, w in trees.items()])
        if key not in self._currents:
            self._currents[key] = Current(line, () if 0 in trees else tuple(self._terms(trees)))
        return weight, self._currents[key]

    def _terms(self, trees: TreeSum) -> Iterator[Term]:
        tensors: dict[Junction, Tensor] = defaultdict(dict)
        for tree, weight in trees.items():
            junction, below = self._trees[tree - 1]
            tensors[junction][below] = weight
        for junction, tensor in tensors.items():
            for factors in _products(tensor):
                inputs = list(map(self.current, junction.lines, factors))
                yield Term(math.prod(w for w, _ in inputs), junction, tuple(c for _, c in inputs))


def flow_currents(process: Process, root: int) -> list[tuple[complex, Current] | None]:
    """For each colour flow, the weighted current that meets the leg `root`, unless it cancels."""
    all_legs = (1 << len(process.legs)) - 1
    top = Line(all_legs ^ 1 << root, process.legs[root].field)
    factoriser = _Factoriser(all_legs)
    diagrams = []
    for diagram in process.diagrams:
        ends = {line.legs: (v, slot) for v in diagram for slot, line in enumerate(v.lines)}
        diagrams.append(factoriser.trees(ends, top.legs))

    result = []
    for flow in process.flows:
        trees: TreeSum = defaultdict(complex)
        for number, colour in flow.items():
            for tree, weight in diagrams[number].items():
                trees[tree] += colour * weight
        trees = {tree: weight for tree, weight in trees.items() if abs(weight) > _NEGLIGIBLE}
        result.append(factoriser.current(top, trees) if trees else None)
    return result
