"""Orders the graph's arithmetic as statements in a nest of loops, each as far out as it can go."""

import math
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .scalars import Node, Op, Real
from .square import Square

HOST = -1
"""The depth of what depends on the card alone."""

Products = list[tuple[float, tuple[Node, ...]]]
"""A sum of constants times up to two nodes."""


@dataclass(frozen=True)
class Statement:
    """Defines `node`, or adds to the result if that is None. Arithmetic has `products`."""

    node: Node | None
    products: Products

    def reads(self) -> list[Node]:
        if self.products or self.node is None:
            return [node for _, nodes in self.products for node in nodes]
        return [each.node for each in self.node.operands if each.node]

    def operations(self) -> int:
        """About as many as a processor with a fused multiply-add takes."""
        magnitudes = {f"{abs(factor):.12g}" for factor, nodes in self.products if len(nodes) == 2}
        return max(1, len(self.products) + len(magnitudes - {"1"}))


def _reachable(results: list[Real]) -> Counter[Node]:
    """How often each node is used."""
    uses: Counter[Node] = Counter()
    waiting = list(results)
    while waiting:
        if node := waiting.pop().node:
            uses[node] += 1
            if uses[node] == 1:
                waiting += node.operands
    return uses


def _loop_order(legs: list[int], nodes: Counter[Node]) -> list[int]:
    """Outermost first. The innermost is the leg that the least arithmetic depends on."""
    work = Counter(node.inputs for node in nodes)
    order: list[int] = []
    while rest := [leg for leg in legs if leg not in order]:
        _, inner = min((sum(n for bits, n in work.items() if bits & 2 << k), k) for k in rest)
        work = Counter({bits: n for bits, n in work.items() if not bits & 2 << inner})
        order.insert(0, inner)
    return order


class Program:
    def __init__(self, square: Square, nested: int) -> None:
        """The `nested` innermost legs have a loop each, and the others share one. A loop of its
        own saves arithmetic, but what is hoisted out of it must be held all the while."""
        self._uses = _reachable([*square.parts, square.factor])
        order = _loop_order(list(square.loops), self._uses)
        shared = max(0, len(order) - nested)
        groups = [group for group in (order[:shared], *[[leg] for leg in order[shared:]]) if group]
        self.loops = [{leg: square.loops[leg] for leg in group} for group in groups]
        masks = [sum(2 << leg for leg in group) for group in groups]
        self.factor = square.factor
        self._depths = {
            bits: max([k + 1 for k, mask in enumerate(masks) if bits & mask], default=0)
            for bits in {node.inputs for node in self._uses}
        } | {0: HOST}

        # The graph was built depth first, so its own order keeps few values alive.
        placed = [
            (part.node.number, len(groups), Statement(None, list(self._flat(part, len(groups)))))
            for part in square.parts
            if part.node
        ]
        waiting = [node for _, _, statement in placed for node in statement.reads()]
        waiting += [square.factor.node] if square.factor.node else []
        defined = set()
        while waiting:
            if (node := waiting.pop()) not in defined:
                defined.add(node)
                statement = self._definition(node)
                placed.append((node.number, self.depth(node), statement))
                waiting += statement.reads()
        self.statements: dict[int, list[Statement]] = defaultdict(list)
        for _, depth, statement in sorted(placed, key=lambda s: (s[0], s[2].node is None)):
            self.statements[depth].append(statement)

    def depth(self, node: Node) -> int:
        return self._depths[node.inputs]

    def _definition(self, node: Node) -> Statement:
        depth = self.depth(node)
        if node.op is Op.ADD:
            return Statement(node, [p for each in node.operands for p in self._flat(each, depth)])
        if node.op is Op.MULTIPLY:
            return Statement(node, list(self._flat(Real(1.0, node), depth)))
        return Statement(node, [])

    def _flat(self, value: Real, depth: int) -> Iterator[tuple[float, tuple[Node, ...]]]:
        """Opens sums that nothing else uses, so that they become one chain of multiply-adds."""
        waiting = [value]
        while waiting:
            each = waiting.pop()
            node = each.node
            if node is None:
                yield each.factor, ()
            elif node.op is Op.MULTIPLY and (node.inputs or depth == HOST):
                yield each.factor, tuple(x.node for x in node.operands if x.node)
            elif node.op is Op.ADD and self._uses[node] == 1 and self.depth(node) == depth:
                waiting += [Real(each.factor) * x for x in reversed(node.operands)]
            else:
                yield each.factor, (node,)

    def _rounds(self) -> Iterator[tuple[int, list[Statement]]]:
        """The statements at each depth, and how often they run for one point."""
        for depth in range(len(self.loops) + 1):
            states = [count for loop in self.loops[:depth] for count in loop.values()]
            yield math.prod(states), self.statements[depth]

    def size(self) -> int:
        """The operations in the text."""
        return sum(each.operations() for _, block in self._rounds() for each in block)

    def operations(self) -> int:
        """The operations that one point takes."""
        return sum(times * each.operations() for times, block in self._rounds() for each in block)

    def misses(self, capacity: int) -> int:
        """One point's reads that miss a store of so many of the most recently used live values."""
        last_reader = {
            node: statement if self.depth(node) == depth else None
            for depth, (_, block) in enumerate(self._rounds())
            for statement in block
            for node in statement.reads()
        }
        recent: OrderedDict[Node, None] = OrderedDict()
        count = 0
        for times, block in self._rounds():
            # The first pass leaves what a loop's next round would find.
            for weight in (0, times) if times > 1 else (1,):
                for statement in block:
                    for node in dict.fromkeys(each for each in statement.reads() if each.inputs):
                        count += 0 if node in recent else weight
                        recent.pop(node, None)
                        if last_reader[node] is not statement:
                            recent[node] = None
                    if statement.node:
                        recent[statement.node] = None
                    while len(recent) > capacity:
                        recent.popitem(last=False)
        return count
