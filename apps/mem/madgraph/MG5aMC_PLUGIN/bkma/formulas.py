"""The model's parameters and couplings, as arithmetic on the entries of a card."""

import ast
import math

from .process import CardEntry, Coupling, Refusal
from .scalars import IMAGINARY_UNIT, ZERO, Complex, Graph, Op, Real, total


class Parameters:
    def __init__(self, graph: Graph, sources: dict[str, CardEntry | str]) -> None:
        self._graph = graph
        self._sources = sources
        self._known: dict[str, Complex] = {}

    def real(self, name: str | None) -> Real:
        return self._named(name).re if name else ZERO

    def coupling(self, terms: Coupling) -> Complex:
        return total(Complex.of(weight) * self._named(name) for weight, name in terms)

    def _named(self, name: str) -> Complex:
        if name not in self._known:
            source = self._sources[name]
            if isinstance(source, CardEntry):
                self._known[name] = Complex(self._graph.make(Op.CARD, label=name))
            else:
                self._known[name] = self._evaluate(ast.parse(source.strip(), mode="eval").body)
        return self._known[name]

    def _evaluate(self, formula: ast.expr) -> Complex:
        value = self._evaluate
        match formula:
            case ast.Constant(int() | float() | complex() as number):
                return Complex.of(complex(number))
            case ast.Name(name):
                return self._named(name)
            case ast.Attribute(ast.Name("cmath"), "pi"):
                return Complex.of(math.pi)
            case ast.UnaryOp(ast.USub(), a):
                return -value(a)
            case ast.BinOp(a, ast.Add(), b):
                return value(a) + value(b)
            case ast.BinOp(a, ast.Sub(), b):
                return value(a) - value(b)
            case ast.BinOp(a, ast.Mult(), b):
                return value(a) * value(b)
            case ast.BinOp(a, ast.Div(), b):
                return value(a) * value(b).reciprocal()
            case ast.BinOp(a, ast.Pow(), ast.Constant(int() as power)):
                return math.prod([value(a)] * power, start=Complex.of(1))
            case ast.Call(ast.Name("complex"), [a, b]):
                return value(a) + IMAGINARY_UNIT * value(b)
            case ast.Call(ast.Name("complexconjugate"), [a]):
                return value(a).conjugate()
            case ast.Call(ast.Attribute(ast.Name("cmath"), "sqrt"), [a]) if not value(a).im:
                return Complex(value(a).re.sqrt())
        raise Refusal(f"the model's formula {ast.unparse(formula)} is not supported")
