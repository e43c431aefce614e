"""Traced functions as graphs, in which each value has the dtype that NumPy would give it."""

import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._elements import ELEMENTS, complex_of, computed_as, is_inexact, part_of
from .ufuncs import expression_for

# A Python number has one of these in place of a dtype, until it meets another value.
PYTHON_KINDS: dict[str, type] = {"int": int, "float": float, "complex": complex}
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_LONGEST_PRODUCT = 16
_LOOSE_DTYPES = ("int64", "float32")


@dataclass(frozen=True, eq=False)
class Node:
    """The result of a ufunc, of "where", "cast", "complex", "real", "imag" or "or_nan", or a leaf.

    | leaf    | is                                     | `detail`                          |
    | literal | a constant                             | its value                         |
    | number  | a Python number that each call gives   | its place in the call's list      |
    | line    | the same on all of a line              | its C++ name                      |
    | point   | different at each point                | its C++ name                      |
    | field   | a sweep's value, or one of its tuple   | its place in the tuple            |
    | read    | one of a map's old values              | a field or a C++ name, and offset |

    A read at a computed offset has that as its argument, beside the constant offset.
    """

    op: str
    dtype: str
    args: tuple["Node", ...] = ()
    detail: Any = None
    # It comes from Python's numbers and conditions alone. Such an integer promotes no float, and
    # such a float is computed again if it meets a wider one.
    loose: bool = False

    def __repr__(self) -> str:
        return f"Node({self.op}, {self.dtype})"

    @property
    def is_python_number(self) -> bool:
        return self.dtype in PYTHON_KINDS


def literal(value: Any, dtype: str) -> Node:
    return Node("literal", dtype, detail=value)


def cast(node: Node, dtype: str) -> Node:
    if node.dtype == dtype:
        return node
    if node.op == "complex" and node.is_python_number:
        parts = tuple(cast(each, part_of(dtype)) for each in node.args)
        return Node("complex", dtype, parts)
    if node.is_python_number and (ELEMENTS[dtype].kind == "c") == (node.dtype == "complex"):
        return replace(node, dtype=dtype)
    if node.loose and (node.dtype, dtype) == ("float32", "float64"):
        return _in_float64(node)
    if ELEMENTS[dtype].kind == "c" and not node.dtype.startswith("complex"):
        return Node("complex", dtype, (cast(node, part_of(dtype)), literal(0, part_of(dtype))))
    if node.dtype.startswith("complex") and ELEMENTS[dtype].kind not in "cb":
        raise TypeError(f"a complex value cannot become {dtype}; take its .real, .imag or abs")
    return Node("cast", dtype, (node,))


def _in_float64(loose: Node) -> Node:
    wider: dict[Node, Node] = {}
    for node in ordered([loose], lambda each: each.dtype != "float32"):
        if node.dtype == "float32":
            wider[node] = replace(
                node, dtype="float64", args=tuple(wider.get(each, each) for each in node.args)
            )
    return wider[loose]


def ordered(outputs: Iterable[Node], known: Callable[[Node], bool] = lambda _: False) -> list[Node]:
    """The nodes that the outputs need, each after its arguments, as far back as the known ones."""
    done: dict[Node, None] = {}
    # A loop of the user's can make a chain that is too long for recursion.
    pending = list(outputs)[::-1]
    while pending:
        node = pending[-1]
        waits = [] if known(node) else [each for each in node.args if each not in done]
        if waits:
            pending += waits[::-1]
        else:
            done[pending.pop()] = None
    return list(done)


class Builder:
    """Makes nodes for lines of one dtype.

    Where NumPy would make float64 of Python's numbers and conditions alone, this takes the lines'
    own precision, so that no literal promotes float32.
    """

    def __init__(self, lines_dtype: str) -> None:
        precision = computed_as(part_of(lines_dtype)) if is_inexact(lines_dtype) else "float64"
        self._unpromoted = {"float64": precision, "complex128": complex_of(precision)}

    def from_tape(
        self, text: str, outputs: Sequence[int], leaf: Callable[[list[str], list[Node]], Node]
    ) -> list[Node]:
        """`leaf` is given the words of any line that names an argument of the traced function."""
        lines = [line.split() for line in text.splitlines()]
        needed = set(outputs)
        for k in reversed(range(len(lines))):
            if k in needed:
                needed.update(map(int, lines[k][1:]))
        nodes: dict[int, Node] = {}
        numbers = 0
        for k, (head, *given) in enumerate(lines):
            words = head.split(":")
            if words[0] == "number":
                nodes[k] = Node("number", words[1], detail=numbers)
                numbers += 1
            elif k in needed:
                nodes[k] = self._from_line(words, [nodes[int(each)] for each in given], leaf)
        return [nodes[k] for k in outputs]

    def apply(self, op: str, *args: Node) -> Node:
        if op == "where":
            dtype, loose = self.common(*args[1:])
            chosen = (cast(each, dtype) for each in args[1:])
            return Node(op, dtype, (cast(args[0], "bool"), *chosen), loose=loose)
        if op == "complex":
            return Node(op, "complex", args)
        if op in ("real", "imag"):
            return self._part(op, self.settled(args[0]))
        if op in _COMPARISONS and all(each.is_python_number for each in args):
            return Node("number", "bool")
        *inputs, result = self._loop(op, args)
        if all(each.is_python_number for each in args) and result != "bool":
            # A state that starts as a Python number stays one until it meets another value.
            return Node("number", {"f": "float", "c": "complex"}.get(ELEMENTS[result].kind, "int"))
        if op in _COMPARISONS:
            inputs = _compared_as(args, inputs)
        if op == "multiply" and ELEMENTS[result].kind == "c":
            # A real factor takes half the work.
            inputs = [result if "complex" in each.dtype else part_of(result) for each in args]
        loose = result in _LOOSE_DTYPES and all(map(_is_undecided, args))
        if op == "power" and args[1].op == "literal":
            if args[1].detail == 0.5:
                return self.apply("sqrt", cast(args[0], result))
            if args[1].detail in range(-_LONGEST_PRODUCT, _LONGEST_PRODUCT + 1):
                return self._product(cast(args[0], result), int(args[1].detail), loose)
        return self._ufunc(op, result, tuple(map(cast, args, inputs)), loose)

    def common(self, *nodes: Node) -> tuple[str, bool]:
        """The dtype that holds both, and whether it is loose."""
        dtype = self._loop("add", nodes)[-1]
        return dtype, dtype in _LOOSE_DTYPES and all(map(_is_undecided, nodes))

    def settled(self, node: Node) -> Node:
        """Gives a dtype to a Python number that meets no other value."""
        return cast(node, self.common(node, node)[0]) if node.is_python_number else node

    def _from_line(
        self, words: list[str], args: list[Node], leaf: Callable[[list[str], list[Node]], Node]
    ) -> Node:
        if words[0] == "literal":
            whole = int(words[2])
            is_float = words[1] == "float"
            value = struct.unpack("=d", struct.pack("=q", whole))[0] if is_float else whole
            return literal(value, words[1])
        if words[0] == "astype":
            converted = cast(args[0], words[1])
            return Node("cast", words[1], (converted,)) if converted.loose else converted
        if words[0] == "round":
            return self._rounded(args[0], int(words[1]))
        return leaf(words, args) if len(words) > 1 else self.apply(words[0], *args)

    def _rounded(self, node: Node, decimals: int) -> Node:
        if node.is_python_number or not is_inexact(node.dtype):
            return node
        if decimals == 0:
            return self.apply("rint", node)
        scale = literal(10.0**decimals, "float")
        return self.apply("divide", self.apply("rint", self.apply("multiply", node, scale)), scale)

    def _loop(self, op: str, args: Sequence[Node]) -> list[str]:
        """The dtypes that NumPy gives a ufunc's arguments, and then its result's."""
        meets_float = any(not each.is_python_number and is_inexact(each.dtype) for each in args)
        given = [
            int
            if each.loose and each.dtype == "int64" and meets_float
            else PYTHON_KINDS.get(each.dtype) or np.dtype(each.dtype)
            for each in args
        ]
        ufunc = np.exp if op == "logistic" else getattr(np, op)
        try:
            loop = [each.name for each in ufunc.resolve_dtypes((*given, None))]
        except TypeError:
            dtypes = " and ".join(each.dtype for each in args)
            raise TypeError(f"np.{op} does not take values of dtype {dtypes}") from None
        if all(map(_is_undecided, args)):
            loop = [self._unpromoted.get(each, each) for each in loop]
        return [computed_as(each) for each in loop]

    def _part(self, op: str, node: Node) -> Node:
        if ELEMENTS[node.dtype].kind == "c":
            return Node(op, part_of(node.dtype), (node,))
        return node if op == "real" else literal(0, node.dtype)

    def _ufunc(self, op: str, dtype: str, args: tuple[Node, ...], loose: bool) -> Node:
        base = args[0]
        if op == "positive":
            return base
        if op == "reciprocal":
            if not is_inexact(dtype):
                raise TypeError("np.reciprocal cannot be traced for integers; write 1 / value")
            return self._ufunc("divide", dtype, (literal(1, dtype), base), loose)
        if op == "square":
            return self._product(base, 2, loose)
        expression_for(op, dtype if op == "multiply" else base.dtype)
        if op in ("minimum", "maximum") and is_inexact(dtype):
            return _extreme(op, args)
        return Node(op, dtype, args, loose=loose)

    def _product(self, base: Node, exponent: int, loose: bool) -> Node:
        if exponent < 0 and not is_inexact(base.dtype):
            raise ValueError("an integer has no negative powers; make it a float first")
        if exponent < 0:
            return self.apply("reciprocal", self._product(base, -exponent, loose))
        if exponent < 2:
            return base if exponent else literal(1, base.dtype)
        half = self._product(base, exponent // 2, loose)
        even = Node("multiply", base.dtype, (half, half), loose=loose)
        return Node("multiply", base.dtype, (even, base), loose=loose) if exponent % 2 else even


def _extreme(op: str, args: Sequence[Node]) -> Node:
    """Its arguments are a nest of minima and maxima, then the values that may make it a NaN."""
    nests = [each.args if each.op == "or_nan" else (each, each) for each in args]
    values = dict.fromkeys(value for nest in nests for value in nest[1:])
    return Node(
        "or_nan", args[0].dtype, (Node(op, args[0].dtype, (nests[0][0], nests[1][0])), *values)
    )


def _is_undecided(node: Node) -> bool:
    return node.is_python_number or node.loose or node.dtype == "bool"


def _compared_as(args: Sequence[Node], inputs: list[str]) -> list[str]:
    if inputs[0] != inputs[1]:
        raise TypeError("int64 and uint64 cannot be compared when traced; convert one with astype")
    # NumPy compares a narrow integer with any Python integer, whether that fits it or not.
    if all(each.dtype != "int" for each in args):
        return inputs
    return [
        "int32" if ELEMENTS[each].bytes < 4 else each.replace("uint32", "int64") for each in inputs
    ]
