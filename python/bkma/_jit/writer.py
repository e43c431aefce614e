"""Writes graphs as the members of a C++ operator.

Nothing that a user has named is written: values are numbered, and literals are printed from their
bits.
"""

import math
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._elements import ELEMENTS, packed, part_of
from .graph import Node, ordered
from .ufuncs import expression_for


@dataclass
class Function:
    signature: str
    values: Sequence[Node] = ()
    # Gives the last statements, from the values' names.
    ending: Callable[[list[str]], list[str]] = lambda _: []


@dataclass
class Operator:
    """A struct. Those of its members that are `per_line` go into `on_line`, if it has `prepare`."""

    functions: Sequence[Function]
    line_parameters: Sequence[str]
    # Gives the C++ of a "field" or a "read", from the names of its arguments.
    load: Callable[[Node, list[str]], str]
    members: Sequence[str] = ()
    per_line: Sequence[str] = ()
    base: str = ""
    # Where a line's windows start, if that is computed for each line.
    offset: Node | None = None

    def numbers(self) -> list[Node]:
        """The struct starts with these. The largest come first, so that there are no gaps."""
        found = {(each.detail, each.dtype): each for each in self._nodes() if each.op == "number"}
        return sorted(found.values(), key=lambda each: -ELEMENTS[each.dtype].bytes)

    def lines(self) -> list[str]:
        numbers = [f"{cpp_type(each)} {_name_of_number(each)};" for each in self.numbers()]
        if not self.line_parameters:
            return _struct("op", self.base, [*numbers, *self.members], self._line_members({}))
        prepared = {node: f"held{k}" for k, node in enumerate(self._the_same_on_a_line())}
        held = [f"{cpp_type(node)} {name};" for node, name in prepared.items()]
        prepare = Function(
            f"on_line prepare({', '.join(['line_info', *self.line_parameters])})",
            [*([self.offset] if self.offset else []), *prepared],
            lambda names: [f"return {{{', '.join(['{}'] * bool(self.base) + names)}}};"],
        )
        offset = ["index offset;"] if self.offset else []
        on_line = _struct("on_line", self.base, offset + held, self._line_members(prepared))
        return _struct("op", "", [*numbers, *self.members], [on_line, self._written(prepare, {})])

    def _outputs(self) -> list[Node]:
        return [value for function in self.functions for value in function.values]

    def _nodes(self) -> list[Node]:
        return ordered([*self._outputs(), *([self.offset] if self.offset else [])])

    def _the_same_on_a_line(self) -> list[Node]:
        """The values that `prepare` can work out, and that the other functions then use."""
        nodes = ordered(self._outputs())
        varying = varying_among(nodes)
        used = [each for node in nodes if node in varying for each in node.args] + self._outputs()
        return [
            each for each in dict.fromkeys(used) if each not in varying and each.op != "literal"
        ]

    def _line_members(self, known: dict[Node, str]) -> list[list[str]]:
        functions = [self._written(each, known) for each in self.functions]
        return [list(self.per_line), *functions]

    def _written(self, function: Function, known: dict[Node, str]) -> list[str]:
        names = dict(known)
        variables: dict[tuple[str, str], str] = {}
        for node in ordered(function.values, known.__contains__):
            if node in known:
                continue
            expression = self._expression(node, [names[each] for each in node.args])
            # A "point" is always copied, as it may be the state that the function then changes.
            is_named = node.op != "point" and expression.isidentifier()
            if is_named or node.op in ("literal", "number", "line"):
                names[node] = expression
            else:
                declared = (cpp_type(node), expression)
                names[node] = variables.setdefault(declared, f"v{len(variables)}")
        body = [f"const {cpp} {name} = {value};" for (cpp, value), name in variables.items()]
        body += function.ending([names[each] for each in function.values])
        return [f"BKMA_FN {function.signature} const {{", *_indented(body), "}"]

    def _expression(self, node: Node, args: list[str]) -> str:
        if node.op == "literal":
            return _literal(node.detail, node.dtype)
        if node.op == "number":
            return _name_of_number(node)
        if node.op in ("line", "point"):
            return str(node.detail)
        if node.op in ("field", "read"):
            return self.load(node, args)
        return _operation(node, args)


def cpp_type(node: Node) -> str:
    return ELEMENTS[node.dtype].cpp


def varying_among(nodes: Iterable[Node]) -> set[Node]:
    """Those of the ordered nodes that may differ from point to point."""
    varying = set()
    for node in nodes:
        if node.op in ("point", "field", "read") or any(each in varying for each in node.args):
            varying.add(node)
    return varying


def packer(numbers: Sequence[Node]) -> Callable[[Sequence[Any]], bytes]:
    """Makes the bytes of `Operator.numbers`, from the list of a call's numbers."""
    pack = struct.Struct("=" + "".join(ELEMENTS[each.dtype].format for each in numbers)).pack
    places = [each.detail for each in numbers]

    def pack_numbers(given: Sequence[Any]) -> bytes:
        try:
            return pack(*[given[k] for k in places])
        except (struct.error, OverflowError):
            # This finds the number that is at fault, and says why.
            name = "a number of the function"
            return b"".join(packed(name, given[each.detail], each.dtype) for each in numbers)

    return pack_numbers


def _operation(node: Node, args: list[str]) -> str:
    is_complex = ELEMENTS[node.dtype].kind == "c"
    if node.op == "where":
        return ("where({}, {}, {})" if is_complex else "{} ? {} : {}").format(*args)
    if node.op == "complex":
        return f"{cpp_type(node)}({args[0]}, {args[1]})"
    if node.op in ("real", "imag"):
        return f"{args[0]}.{node.op}"
    if node.op == "or_nan":
        return f"or_nan({', '.join(dict.fromkeys(args))})"
    if node.op == "offset":
        return f"as_offset({args[0]}) + {node.detail}"
    if node.op == "cast" and node.dtype == "bool":
        return f"{args[0]} != {_literal(0, node.args[0].dtype)}"
    if node.op == "cast" and node.args[0].dtype == "bool" and ELEMENTS[node.dtype].kind == "f":
        # GCC does not vectorise this conversion if it is written as one.
        return f"{args[0]} ? {_literal(1, node.dtype)} : {_literal(0, node.dtype)}"
    if node.op == "cast":
        return f"static_cast<{cpp_type(node)}>({args[0]})"
    computed = node if node.op == "multiply" else node.args[0]
    return expression_for(node.op, computed.dtype).format(*args, type=cpp_type(computed))


def _literal(value: Any, dtype: str) -> str:
    kind, _, cpp, code, _ = ELEMENTS[dtype]
    if kind == "c":
        return f"{cpp}({_literal(value, part_of(dtype))})"
    if kind == "b":
        return "true" if value else "false"
    (held,) = struct.unpack("=" + code, packed("a number of the function", value, dtype))
    if kind != "f":
        # C++ has no literal for the lowest integer of 64 bits.
        return f"{cpp}({held % 2**64}U)" if abs(held) >= 2**63 else f"{cpp}({held})"
    if not math.isfinite(held):
        return f"{cpp}({'NAN' if math.isnan(held) else '-INFINITY' if held < 0 else 'INFINITY'})"
    text = f"{np.float32(held)!s}F" if dtype == "float32" else repr(held)
    return f"({text})" if text.startswith("-") else text


def _name_of_number(node: Node) -> str:
    """One number may be needed in two precisions."""
    return f"number{node.detail}_{node.dtype}"


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" if line else "" for line in lines]


def _struct(name: str, base: str, data: list[str], parts: Iterable[list[str]]) -> list[str]:
    body = [line for part in (data, *parts) if part for line in ("", *part)][1:]
    return [f"struct {name}{f' : {base}' if base else ''} {{", *_indented(body), "};"]
